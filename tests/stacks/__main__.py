"""./dev stacks: tries the named stacks, or all, one at a time."""

import sys

from stacks.catalogue import STACKS
from stacks.installation import installed
from stacks.trial import Trial


def main(names):
    if unknown := [name for name in names if name not in STACKS]:
        print(f"stacks: no stack {', '.join(unknown)}; there are {', '.join(STACKS)}", file=sys.stderr)
        return 2
    wrong = []
    for name in names or STACKS:
        with installed(STACKS[name]) as installation:
            trial = Trial(installation).run()
        removals = ", ".join(f"{count} {outcome}" for outcome, count in sorted(trial.removals.items()))
        print(f"{name}: {'WRONG' if trial.faults else 'right'}; wheels removed: {removals or 'none'}")
        print("".join(f"  {fault}\n" for fault in trial.faults), end="", flush=True)
        if trial.faults:
            wrong.append(name)
    print(f"wrong: {', '.join(wrong)}" if wrong else "every stack is right")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
