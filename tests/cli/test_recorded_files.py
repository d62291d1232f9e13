"""A package's files are not where or what its RECORD says: they are damaged, gone or in a source folder."""

import json
import os
import shutil

import pytest
from python_environments import TAG, Venv


@pytest.fixture(scope="module")
def kernels(module_shop):
    return module_shop.fatbin("k", "sm_80", "sm_90")


@pytest.fixture(scope="module")
def original(module_shop, kernels):
    venv = Venv.create(module_shop / "original")
    venv.install_torch(kernels=kernels)
    return venv


@pytest.fixture
def venv(original, tmp_path):
    return Venv(tmp_path / "env", copy_of=original)


@pytest.mark.parametrize(
    "damage, rule",
    [
        (lambda file: os.truncate(file, 3000), "damaged-file"),
        (lambda file: os.truncate(file, 0), "damaged-file"),
        (os.unlink, "library-not-found"),
    ],
    ids=["cut off", "empty", "gone"],
)
def test_a_broken_module_is_named(venv, kernels, damage, rule):
    module = venv.install_extension("ops", fatbins=[kernels], requires=["torch"])
    damage(module)
    result = venv.doctor()
    assert venv.run(venv.python, "-c", "import ops", check=False).returncode != 0
    assert (result.alarms, result.packages["ops"]) == ([(rule, "error")], "fails")
    assert result.finding(rule)["file"] == str(module)


def test_a_stripped_module_is_whole(venv, kernels):
    venv.run("strip", venv.install_extension("ops", fatbins=[kernels]))
    assert venv.error_of("import ops") == "" and venv.doctor().json["findings"] == []


def install_editable(venv, source, mapping):
    venv.write("__editable___ops_finder.py", f"MAPPING = {mapping!r}\ndef install(): pass\n")
    venv.write("__editable__.ops.pth", "import __editable___ops_finder; __editable___ops_finder.install()")
    venv.record("ops", "1.0")
    origin = {"url": f"file://{source}", "dir_info": {"editable": True}}
    venv.write("ops-1.0.dist-info/direct_url.json", json.dumps(origin))


def test_an_editable_module_that_is_in_no_package(venv, tmp_path):
    module = venv.module("ops", "", "torch/lib/libc10.so", fatbins=[venv.fatbin("a", "sm_80")])
    (tmp_path / "source").mkdir()
    shutil.move(module, tmp_path / "source")
    install_editable(venv, tmp_path / "source", {"ops": str(tmp_path / "source/ops")})
    assert venv.doctor().packages["ops"] == "runs"
    assert venv.doctor("--gpu", "h100").packages["ops"] == "fails"


def test_an_editable_package_whose_module_stays_in_site_packages(venv, shop):
    shop.write("source/ops/__init__.py", "")
    install_editable(venv, shop / "source", {"ops": str(shop / "source/ops")})
    venv.module("ops/_C", "", "torch/lib/libc10.so", fatbins=[venv.fatbin("a", "sm_80")])
    venv.record("ops", "1.0", "ops")
    result = venv.doctor("--gpu", "h100")
    assert (result.packages["ops"], result.statuses(f"_C.{TAG}.so")) == ("fails", ["none"])
