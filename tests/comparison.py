"""Records what another build of cudalink says of each test's inputs, and lists how this one differs.

`./dev compare COMMIT` runs it. Fields that only this build has are no difference, since they may be added.
"""

import json
import os
import sys
import uuid
from pathlib import Path


def record(run, other, program, arguments, options):
    """Asks both programs for JSON, before the test goes on to change the files."""
    test = os.environ["PYTEST_CURRENT_TEST"]
    # These runs cannot be repeated: they use up a stream, or have their input cut while it is read.
    if "stdin" in options or "shrinks" in test or arguments[:1] == ("completions",):
        return
    variables = {
        name: value for name, value in (options.get("env") or {}).items() if name != "TEST_DRIVER_LOG"
    }
    options = {**options, "env": variables}
    if not any(str(word).startswith("--format") for word in arguments):
        arguments = (*arguments, "--format=json")
    entry = {"test": test, "arguments": [str(word)[:200] for word in arguments]}
    for side, each in [("before", other), ("after", program)]:
        done = run(each, *arguments, check=False, **options)
        try:
            entry[side] = {"exit": done.returncode, "json": json.loads(done.stdout)}
        except ValueError:
            entry[side] = {"exit": done.returncode, "error": done.stderr}
    Path(os.environ["CUDALINK_RECORDS"], f"{uuid.uuid4()}.json").write_text(json.dumps(entry))


def differences(before, after, place=""):
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            yield from differences(value, after.get(key, "(absent)"), f"{place}.{key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif before != after:
        yield f"  {place}\n    before: {json.dumps(before)[:600]}\n    after:  {json.dumps(after)[:600]}"


def main():
    entries = [json.loads(file.read_text()) for file in Path(sys.argv[1]).iterdir()]
    differing = 0
    for entry in sorted(entries, key=lambda each: each["test"]):
        if found := list(differences(entry["before"], entry["after"])):
            differing += 1
            print(entry["test"], *entry["arguments"], "\n" + "\n".join(found))
    print(f"{differing} of {len(entries)} runs differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
