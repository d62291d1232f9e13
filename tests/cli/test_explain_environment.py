"""explain --scan ENV, and doctor's formats. The real interpreter prints the loader's errors."""

import pytest
from output_schema import validated
from python_environments import Venv
from support import cudalink, report

NO_CUDA = "Torch not compiled with CUDA enabled"
AMP = "module 'torch.cuda' has no attribute 'amp'"
STORAGE = "module 'torch.cuda' has no attribute '_UntypedStorage'"


@pytest.fixture(scope="module")
def healthy(module_shop):
    venv = Venv.create(module_shop / "venv")
    venv.install_torch(kernels=module_shop.fatbin("k", "sm_80"))
    return venv


@pytest.fixture(scope="module")
def cpu_only(module_shop):
    venv = Venv.create(module_shop / "cpu")
    venv.install_torch()
    return venv


def weigh(text, path, **options):
    result = report("explain", text, "--scan", path, "--gpu", "a100", **options)
    assert result.code == 0, result
    return {cause["rule"]: cause["confirmed"] for cause in validated(result, "explain")["causes"]}


def test_a_cpu_only_wheel(healthy, cpu_only):
    assert weigh(NO_CUDA, cpu_only.prefix) == weigh(NO_CUDA, cpu_only.python) == {"cpu-only-build": True}
    assert weigh(NO_CUDA, healthy.prefix) == {"cpu-only-build": False}
    aten = "Cannot initialize CUDA without ATen_cuda library"
    assert weigh(aten, cpu_only.prefix) == {"cpu-only-build": True, "backend-not-linked": False}
    shown = cudalink("explain", aten, "--scan", cpu_only.prefix, "--gpu", "a100").out
    assert "pip" in shown and "as-needed" not in shown


@pytest.mark.parametrize(
    "text",
    [
        "Unknown encoder 'h264_nvenc'",
        "No module named 'mmcv._ext'",
        "Cannot load cudnn shared library",
        "libtorch_cuda.so: undefined symbol: ncclCommRegister",
    ],
)
def test_an_error_about_what_the_environment_lacks_stays_open(cpu_only, text):
    assert set(weigh(text, cpu_only.prefix).values()) == {None}


def test_a_deeper_cause_takes_the_place_of_the_expected_one(healthy, cpu_only):
    verdicts = weigh(NO_CUDA, healthy.prefix, env={"PYTHONPATH": cpu_only.folder})
    assert list(verdicts.items()) == [("package-conflict", True), ("cpu-only-build", None)]


@pytest.mark.parametrize(
    "version, amp, storage",
    [
        ("1.4.0", True, False),
        ("1.5.0", False, False),
        ("1.12.0", False, True),
        ("1.12.1", False, True),
        ("1.13.0", False, False),
    ],
)
def test_a_defect_belongs_to_its_releases(shop, cpu_only, version, amp, storage):
    venv = Venv(shop / "venv", copy_of=cpu_only)
    venv.remove("torch-*")
    venv.write("torch/version.py", f"__version__ = '{version}'\ncuda = None\n")
    venv.record("torch", version, "torch")
    assert weigh(AMP, venv.prefix) == {"framework-version-defect": amp}
    assert weigh(STORAGE, venv.prefix) == {"framework-version-defect": storage}


def test_an_extension_for_another_torch(shop, healthy):
    venv = Venv(shop / "venv", copy_of=healthy)
    source = "namespace c10 { int device_count(long); } int count = c10::device_count(0);"
    module = venv.install_extension("ops", source, cxx=True)
    error = venv.error_of("import ops")
    assert "undefined symbol: _ZN3c10" in error
    for path in [venv.prefix, module]:
        assert [rule for rule, verdict in weigh(error, path).items() if verdict] == [
            "framework-version-mismatch"
        ]
    assert True not in weigh("undefined symbol: _ZN3c105otherEv", venv.prefix).values()


def test_two_environments_are_refused(healthy, cpu_only):
    result = cudalink("explain", NO_CUDA, "--scan", healthy.prefix, "--scan", cpu_only.prefix)
    assert result.code == 2 and "name one" in result.err


def test_doctors_overview_is_in_every_format(healthy, cpu_only):
    validated(cpu_only.doctor(), "report")
    overview = validated(healthy.doctor(), "report")["overview"]
    assert any("2.10.0" in line["text"] for line in overview)
    arguments = ["doctor", healthy.prefix, "--gpu", "a100"]
    text = cudalink(*arguments, "--verbose").out
    assert all(line["text"] in text for line in overview)
    home = healthy.prefix.parent
    markdown = cudalink(*arguments, "--format", "markdown", env={"HOME": home}).out
    assert markdown.count("\n| ") == len(overview) + 1 and "~/venv" in markdown and str(home) not in markdown
    (run,) = cudalink("doctor", cpu_only.prefix, "--gpu", "a100", "--format", "sarif").json["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["cpu-only-build"]


def test_another_extensions_mismatch_does_not_explain_torchvisions_error(shop):
    venv = Venv.create(shop / "venv")
    venv.install_torch(kernels=shop.fatbin("k", "sm_80"))
    source = "int _ZN3c104goneEv(); int f(){return _ZN3c104goneEv();}"
    for name, confirmed in [("my_ops", False), ("torchvision", True)]:
        venv.install_extension(name, source)
        result = report(
            "explain", "operator torchvision::nms does not exist", "--scan", venv.prefix, "--gpu", "a100"
        )
        verdicts = {cause["rule"]: cause["confirmed"] for cause in result.json["causes"]}
        assert (verdicts["framework-version-mismatch"] is True) == confirmed
