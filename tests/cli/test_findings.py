"""A finding's identity and files, and what --ignore and a more exact cause may take away."""

import json
import shutil

import pytest
from broken_projects import (
    every_fault,
    for_ampere_only,
    lacking_library,
    lacking_symbol,
    through_a_broken_library,
)
from output_schema import validated
from python_environments import Venv, calls
from support import BUILD, SCRIPTED_DRIVER, cudalink, report, scan

NOT_FOUND = "library-not-found"


def ids_of(result):
    return {(finding["rule"], finding["id"]) for finding in result.json["findings"]}


@pytest.mark.parametrize("rule, build", [(NOT_FOUND, lacking_library), ("symbol-not-found", lacking_symbol)])
@pytest.mark.parametrize("ignored, left", [("app1", "app2"), ("app2", "app1")])
def test_ignoring_one_file_keeps_the_others_error(shop, rule, build, ignored, left):
    build(shop, "app1", "app2")
    result = shop.scan("app1", "app2", "--ignore", f"{rule}:{ignored}")
    assert (result.code, result.alarms, result.json["summary"]["ignored"]) == (1, [(rule, "error")], 1)
    assert result.finding(rule)["files"] == [left] and ignored not in result.text_of(rule).split()
    assert shop.scan("app1", "app2").finding(rule)["files"] == ["app1", "app2"]
    assert shop.scan("app1", "app2", "--ignore", f"{rule}:app?").code == 0


def test_ignoring_the_newest_runtime_keeps_an_older_one_that_is_too_new_as_well(shop):
    for major in (12, 13):
        shop.library(f"libcudart.so.{major}")
    result = shop.scan(".", "--driver", "470", "--ignore", "driver-too-old:libcudart.so.13")
    assert result.code == 1 and "CUDA 12" in result.finding("driver-too-old")["message"]


def test_a_file_is_ignored_by_any_of_its_names(shop):
    needed = shop.library("made/libdeep.so")
    shop.library("libmiddle.so.1.2", "", needed, "-Wl,-soname,libmiddle.so.1")
    (shop / "libmiddle.so.1").symlink_to("libmiddle.so.1.2")
    shop.program("app", "int main(){}", "libmiddle.so.1", "-Wl,-rpath,$ORIGIN")
    needed.unlink()
    for name in ("libmiddle.so.1", "libmiddle.so.1.2"):
        assert shop.scan("app", "libmiddle.so.1.2", "--ignore", f"{NOT_FOUND}:{name}").code == 0


def test_files_are_those_at_fault_and_then_those_that_fail_for_it(shop):
    through_a_broken_library(shop, "app1", "app2")
    finding = validated(shop.scan("app1", "app2"), "report")["findings"][0]
    assert finding["files"] == [str(shop / "libmiddle.so"), "app1", "app2"]
    assert [(each["scanned"], each["library"]) for each in finding["subjects"]] == [
        (["app1", "app2"], "libdeep.so")
    ]
    assert "app1, app2" in cudalink("scan", "app1", "app2", cwd=shop.folder).out


def test_an_id_is_the_same_whatever_else_is_scanned_and_wherever(shop, tmp_path_factory):
    files = every_fault(shop)
    together = shop.scan(*files, "--gpu", "t4")
    ids = ids_of(together)
    assert len({id for _, id in ids}) == len(together.json["findings"]) == 4
    assert set().union(*[ids_of(shop.scan(file, "--gpu", "t4")) for file in files]) == ids
    assert ids_of(shop.scan(*reversed(files), "--gpu", "t4")) == ids
    assert ids_of(scan(shop.folder, "--gpu", "t4", cwd="/")) == ids
    moved = shutil.copytree(shop.folder, tmp_path_factory.mktemp("moved") / "checkout")
    assert ids_of(scan(".", "--gpu", "t4", cwd=moved)) == ids


def test_folders_of_one_name_are_different_causes(shop, tmp_path_factory):
    for name in "ab":
        shop.program(f"{name}/bin/app", "int main(){}", shop.library(f"{name}/lib/lib{name}.so"))
    ids = ids_of(shop.scan("a/bin/app", "b/bin/app"))
    moved = shutil.copytree(shop.folder, tmp_path_factory.mktemp("moved") / "checkout")
    assert len(ids) == 2 and ids_of(scan(".", cwd=moved)) == ids


def test_nvidias_library_has_one_id_whether_it_is_scanned_or_only_loaded(shop):
    for_ampere_only(shop, "libcublas.so.99")
    shop.program("app", "int main(){}", "libcublas.so.99", "-Wl,-rpath,$ORIGIN")
    ids = ids_of(shop.scan("app", "--gpu", "t4"))
    assert len(ids) == 1 and ids_of(shop.scan(".", "--gpu", "t4")) == ids


def test_ids_are_stored_so_they_never_change(shop):
    lacking_library(shop, "app")
    assert shop.scan("app").finding(NOT_FOUND)["id"] == "fce296469b88ee50"


def test_sarif_has_the_id_and_the_other_files(shop):
    lacking_library(shop, "app1", "app2")
    [result] = json.loads(cudalink("scan", "app1", "app2", "--format", "sarif", cwd=shop.folder).out)["runs"][
        0
    ]["results"]
    assert result["partialFingerprints"] == {"cudalink/v1": shop.scan("app2").finding(NOT_FOUND)["id"]}
    assert [each["physicalLocation"]["artifactLocation"]["uri"] for each in result["relatedLocations"]] == [
        "app2"
    ]


def test_a_finding_names_its_package(shop):
    venv = Venv.create(shop / "env")
    venv.install_torch(kernels=shop.fatbin("k", "sm_80"))
    venv.install_extension("my_ops", calls("int device_count(long)", "device_count(0)"), cxx=True)
    packages = {each["rule"]: each["package"] for each in venv.doctor("--gpu", "t4").json["findings"]}
    assert packages == {"framework-version-mismatch": "my-ops", "no-kernel-image": "torch"}
    for_ampere_only(shop, "libk.so")
    assert shop.scan("libk.so", "--gpu", "t4").finding("no-kernel-image")["package"] is None


@pytest.mark.parametrize(
    "library, is_of_cuda",
    [
        (name, False)
        for name in ["nvinfer", "nvinfer_plugin", "cutensor", "cudss", "nvshmem_host", "cusparseLt"]
    ]
    + [("nvjpeg", True), ("cusparse", True)],
)
def test_only_the_toolkits_libraries_go_by_cuda_release(shop, library, is_of_cuda):
    lacking_library(shop, "app", library=f"lib{library}.so.98")
    shop.library(f"lib{library}.so.99")
    text = shop.scan("app").text_of(NOT_FOUND)
    assert "major version is installed" in text
    assert ("CUDA release" in text, "CUDA major" in text) == (is_of_cuda, is_of_cuda)


def test_another_tensorrt_is_not_the_same_cause_as_another_cuda(shop):
    for program, library in [("app1", "libnvinfer"), ("app2", "libcudart")]:
        lacking_library(shop, program, library=f"{library}.so.98")
        shop.library(f"{library}.so.99")
    assert shop.scan("app1", "app2").alarms == [(NOT_FOUND, "error")] * 2


@pytest.mark.parametrize("option", ["--require-archs=80", "--build-dir=.", "--link-record=link.txt"])
def test_no_launch_says_that_it_leaves_this_machine_out(shop, option):
    shop.write("link.txt", "cc main.o -o sass_80\n")
    driver = {"LD_LIBRARY_PATH": SCRIPTED_DRIVER, "TEST_DRIVER_GPUS": "75"}
    arguments = ["scan", BUILD / "gpu-check/sass_80", "--no-launch"]
    alone = report(*arguments, env=driver)
    assert alone.alarms == [("no-kernel-image", "error")] and alone.json["unchecked"] == []

    result = report(*arguments, option, env=driver, cwd=shop.folder)
    assert (result.alarms, result.json["gpus"]) == ([], [])
    assert "--no-launch also leaves this machine's GPU out" in result.json["unchecked"][0]
    assert result.json["skipped"][0] == {"check": "kernels", "subjects": []}
    assert "leaves this machine's GPU and driver out" in result.json["launch"]["reason"]
    assert "leave this machine's GPU and driver out" in " ".join(cudalink("scan", "--help").out.split())


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_users_framework_gets_none_of_pytorchs_commands(shop, installer):
    framework = {"name": "Engine", "package": "engine", "distributions": ["engine"], "modules": ["engine/_c"]}
    framework |= {"parts": ["engine_core"], "build_info": ["version.py"], "imports_like_torch": True}
    build = {"name": "Engine 12", "framework": "Engine", "cuda": "12.6", "pip": "engine", "index": "gpu126"}
    shop.write("rules/python_frameworks.json", json.dumps({"rows": [framework]}))
    shop.write("rules/python_builds.json", json.dumps({"rows": [build]}))
    venv = Venv.create(shop / "env")
    core = venv.library("engine/libengine_core.so", "namespace engine { void run(int){} }", cxx=True)
    venv.module("engine/_C", "", core, "-Wl,-rpath,$ORIGIN")
    venv.write("engine/__init__.py", "")
    venv.record("engine", "1.0", "engine", installer=installer)
    venv.module("ops/_C", "namespace engine { void run(long); } void use(){engine::run(0);}", core, cxx=True)
    venv.write("ops/__init__.py", "")
    venv.record("ops", "1.0", "ops", installer=installer)

    for cuda, rule, wanted in [
        ("None", "cpu-only-build", "gpu126"),
        ("'12.6'", "framework-version-mismatch", "ops==1.0"),
    ]:
        venv.write("engine/version.py", f"__version__ = '1.0'\ncuda = {cuda}\n")
        fixes = json.dumps(venv.doctor("--rules", shop / "rules").finding(rule)["fixes"])
        fixes = fixes.replace(str(shop.folder), "")
        assert wanted in fixes and "torch" not in fixes.lower() and "FORCE_CUDA" not in fixes
