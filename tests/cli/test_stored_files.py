"""What users stored with an earlier release still opens. tests/format-1 holds files of commit dfb8251."""

import json
import shutil

import pytest
from broken_projects import every_fault, for_ampere_only, lacking_library, lacking_symbol
from jsonschema import Draft202012Validator
from output_schema import SCHEMA
from python_environments import Venv
from support import TOP, report

STORED = TOP / "tests/format-1"
REPORT = STORED / "reports/scan.json"


def test_the_configuration(shop):
    for_ampere_only(shop, "libk.so")
    shutil.copy(STORED / "cudalink.toml", shop.folder)
    shutil.copytree(STORED / "rules", shop / "rules")
    result = report("scan", cwd=shop.folder)
    assert (result.alarms, result.json["summary"]["ignored"]) == ([("required-arch-missing", "error")], 1)
    assert [(gpu["gpu"], gpu["driver"]["version"]) for gpu in result.json["gpus"]] == [
        ("7.5", "570"),
        ("8.0", "535"),
    ]


def test_every_table_as_a_users_own(shop):
    venv = Venv.create(shop / "env")
    venv.install_torch(kernels=shop.fatbin("k", "sm_80"))
    # Only the knowledge of where PyTorch keeps its libraries finds a copy for this one.
    venv.program("tools/bin/deep/tool", "int main(){}", "torch/lib/libc10.so")
    for command in [["doctor", venv.prefix], ["scan", venv / "tools"]]:
        built_in = report(*command, "--gpu", "t4")
        assert built_in.code == 1
        assert report(*command, "--gpu", "t4", "--rules", STORED / "rules").json == built_in.json


def test_the_report_fits_todays_schema():
    Draft202012Validator({"$ref": "#/$defs/report", "$defs": SCHEMA["$defs"]}).validate(
        json.loads(REPORT.read_text())
    )


@pytest.fixture
def scan_against_report(shop):
    files = every_fault(shop)
    return lambda *more, gpus="t4": shop.scan(*files, *more, "--gpu", gpus, "--baseline", REPORT)


def test_the_report_serves_as_a_baseline(scan_against_report):
    result = scan_against_report()
    assert (result.code, result.json["findings"], result.json["summary"]["baseline"]) == (0, [], 4)
    assert "save it again" in result.json["unchecked"][-1]


def test_against_the_report_a_new_file_library_or_gpu_is_new(shop, scan_against_report):
    assert scan_against_report(gpus="t4,v100").alarms == [("no-kernel-image", "error")]
    lacking_library(shop, "app7")
    result = scan_against_report("app7")
    assert result.code == 1 and ["app7"] in [finding["files"] for finding in result.json["findings"]]
    lacking_library(shop, "app1", library="libother.so")
    assert scan_against_report().finding("library-not-found")["files"] == ["app1"]


def test_against_the_report_a_namesake_or_another_symbol_is_new(shop, scan_against_report):
    lacking_library(shop, "other/app1")
    assert ["other/app1"] in [each["files"] for each in scan_against_report("other/app1").json["findings"]]
    lacking_symbol(shop, "app3", "app4", symbol="another")
    assert scan_against_report().alarms == [("symbol-not-found", "error")]
