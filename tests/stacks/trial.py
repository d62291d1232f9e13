"""Holds doctor and scan against the real import: of a whole stack, and with each NVIDIA wheel removed."""

import json
from collections import Counter

from support import CUDALINK

MOST_LINES = 60


def errors_in(report):
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def libraries_of(finding):
    return {subject["library"] for subject in finding["subjects"] if subject["library"]}


def is_left_to_doctor(failure, report):
    """Only Python code opens the library, and scan says that it does not read that."""
    return "DynamicLibNotFoundError" in failure and any(
        "run cudalink doctor" in line for line in report["unchecked"]
    )


class Trial:
    def __init__(self, installation):
        self.installation = installation
        self.stack = installation.stack
        self.faults = []
        # By what the removal of a wheel came to.
        self.removals = Counter()

    def cudalink(self, command, *arguments, gpu=None):
        target = self.installation.prefix if command == "doctor" else self.installation.site
        done = self.installation.run(CUDALINK, command, target, "--gpu", gpu or self.stack.gpu, *arguments)
        if done.returncode not in (0, 1):
            self.faults.append(f"{command} ended with {done.returncode}: {done.stderr}")
        return done.stdout

    def report(self, command, gpu=None):
        return json.loads(self.cudalink(command, "--format", "json", gpu=gpu))

    def is_beyond_dlopen(self, library):
        error = self.installation.error_of(f"{self.stack.use}\nimport ctypes; ctypes.CDLL({library!r})")
        return "cannot open shared object file" in error

    def is_confirmed(self, error):
        """By dlopen, or by importing the package that the error blames."""
        if error["rule"] == "unmet-requirement" and not libraries_of(error):
            imports = "import " + ", ".join(self.installation.modules_of(error["package"]))
            return "No module named" in self.installation.error_of(imports)
        return any(map(self.is_beyond_dlopen, libraries_of(error)))

    def run(self):
        if error := self.installation.error_of(self.stack.use):
            self.faults.append(f"the import fails as installed: {error}")
            return self
        reports = {command: self.report(command) for command in ("doctor", "scan")}
        self.check_whole(reports)
        self.check_known_findings()
        known = {finding["id"] for report in reports.values() for finding in errors_in(report)}
        for wheel, files in self.installation.nvidia_wheels().items():
            with self.installation.without(files):
                self.removals[self.check_removal(wheel, files, known)] += 1
        return self

    def check_whole(self, reports):
        for command, report in reports.items():
            for error in errors_in(report):
                if not libraries_of(error) or not libraries_of(error) <= set(self.stack.lacks):
                    self.faults.append(f"false error of {command}: {error['message']}")
        named = set().union(*map(libraries_of, errors_in(reports["doctor"])))
        for library in self.stack.lacks:
            if not self.is_beyond_dlopen(library):
                self.faults.append(f"{library} is listed as lacking, and loads")
            elif library not in named:
                self.faults.append(f"doctor passes over {library}")
        statuses = {row["name"]: row["status"] for row in reports["doctor"]["packages"]}
        for name, status in self.stack.packages.items():
            if statuses.get(name) != status:
                self.faults.append(f"{name} is {statuses.get(name)}, and should be {status}")
        if (lines := len(self.cudalink("doctor").splitlines())) > MOST_LINES:
            self.faults.append(f"doctor prints {lines} lines")

    def check_known_findings(self):
        for known in self.stack.findings:
            if not any(
                finding["rule"] == known["rule"]
                and finding["severity"] != "note"
                and any(known["file"] in file for file in finding["files"])
                for finding in self.report("doctor", known["gpu"])["findings"]
            ):
                self.faults.append(f"doctor does not find {known}")

    def check_removal(self, wheel, files, known):
        failure = self.installation.error_of(self.stack.use)
        # scan reads binaries, and so cannot miss a wheel of Python modules.
        has_library = any(file.name.startswith("lib") and ".so" in file.name for file in files)
        faults, has_error, refers_to_doctor = [], False, False
        for command in ("doctor", "scan"):
            report = self.report(command)
            found = [finding for finding in report["findings"] if finding["id"] not in known]
            errors = errors_in({"findings": found})
            has_error = has_error or bool(errors)
            is_warned_of = any(
                finding["severity"] == "warning" and wheel.replace("_", "-") in finding["message"]
                for finding in found
            )
            if command == "scan" and has_error and not errors and is_left_to_doctor(failure, report):
                refers_to_doctor = True
                continue
            if failure and not errors and (has_library or (command == "doctor" and not is_warned_of)):
                faults.append(f"silent pass of {command} without {wheel}: {failure}")
            for error in [] if failure else errors:
                if not self.is_confirmed(error):
                    faults.append(f"false error of {command} without {wheel}: {error['message']}")
        self.faults += faults
        if faults:
            return "wrong"
        if refers_to_doctor:
            return "import fails and scan only refers to doctor"
        if failure:
            return "import fails" if has_error else "import fails with only a warning"
        return "opened later" if has_error else "no error"
