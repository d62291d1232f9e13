"""Libraries that code opens by name. No machine has version 99 of any, so none of its own can stand in."""

import pytest
from cross import Windows
from support import RPATH

OPENS_CUBLAS = """void *dlopen(const char*, int), *dlsym(void*, const char*);
int start() { void* found = dlopen("libcublas.so.99", 1);
  return found && dlsym(found, "cublasCreate_v2"); }"""
STARTS = "import ctypes, engine; assert ctypes.CDLL(engine.__path__[0] + '/libengine.so').start()"
CUBLAS = "void cublasCreate_v2() {}"


def install_engine(venv, kernels, *flags, code="", requires=()):
    venv.library("engine/libengine.so", OPENS_CUBLAS, "-ldl", *flags, fatbins=[kernels])
    venv.install_package("engine", code, requires=requires)


def install_cublas(venv):
    return venv.nvidia_wheel("nvidia-cublas-cu12", "99.1.0", "cublas/lib/libcublas.so.99", CUBLAS)


def test_a_library_that_a_binary_opens_must_be_found(venv, kernels):
    install_engine(venv, kernels)
    assert venv.error_of(STARTS) == "AssertionError"
    # The file does load, which is all that scan promises.
    for result, severity in [(venv.doctor(), "error"), (venv.scan("engine"), "warning")]:
        finding = result.finding("library-not-found")
        assert (finding["severity"], finding["confidence"]) == (severity, "inferred")
        assert "libcublas.so.99" in finding["message"]
    path = {"LD_LIBRARY_PATH": install_cublas(venv).parent}
    assert venv.error_of(STARTS, env=path) == "" and venv.doctor(env=path).alarms == []


def test_a_wheel_that_nothing_points_to_does_not_help(venv, kernels):
    install_cublas(venv)
    install_engine(venv, kernels)
    assert venv.error_of(STARTS) != "" and venv.doctor().packages["engine"] == "fails"


def test_the_openers_run_path_is_searched(venv, kernels):
    install_cublas(venv)
    install_engine(venv, kernels, RPATH + "$ORIGIN/../nvidia/cublas/lib")
    assert venv.error_of(STARTS) == "" and venv.doctor().packages["engine"] == "runs"


def test_a_package_may_preload_what_it_requires(venv, kernels):
    install_cublas(venv)
    code = "import ctypes; ctypes.CDLL(__path__[0] + '/../nvidia/cublas/lib/libcublas.so.99')"
    install_engine(venv, kernels, code=code, requires=["nvidia-cublas-cu12"])
    assert venv.error_of(STARTS) == "" and venv.doctor().packages["engine"] == "runs"


def test_it_is_said_where_the_order_of_imports_decides(venv, kernels):
    venv.install_torch(kernels=kernels)
    cublas = install_cublas(venv)
    venv.library("torch/lib/libtorch_global_deps.so", "", cublas, RPATH + str(cublas.parent))
    install_engine(venv, kernels)
    assert venv.error_of(STARTS) != "" and venv.error_of("import torch; " + STARTS) == ""
    result = venv.doctor()
    assert result.alarms == [] and "only if torch is imported first" in result.reason_for("engine")


def test_a_bundled_library_under_a_hashed_name_opens_its_parts(venv, kernels):
    opens = 'void* dlopen(const char*, int); int start() { return !!dlopen("libcudnn_ops_infer.so.8", 1); }'
    front = venv.library("engine.libs/libcudnn-463fd6d5.so.8.9.7", opens, "-ldl")
    venv.library("engine/libengine.so", "", front, RPATH + "$ORIGIN/../engine.libs", fatbins=[kernels])
    venv.install_package("engine")
    if venv.error_of(STARTS) == "":
        pytest.skip("this machine has cuDNN 8")
    assert "libcudnn_ops_infer.so.8" in venv.doctor().text_of("library-not-found")


@pytest.mark.parametrize(
    "code, fails",
    [
        ("lib = ctypes.CDLL('libcudart.so.99')", True),
        ("try:\n    lib = ctypes.CDLL('libcudart.so.99')\nexcept OSError:\n    lib = None", False),
    ],
)
def test_a_library_that_python_opens_is_an_error_only_if_every_import_does(venv, code, fails):
    venv.install_package("wrapper", f"import ctypes\n{code}\n")
    result = venv.doctor()
    assert bool(venv.error_of("import wrapper")) == fails
    assert result.alarms == ([("library-not-found", "error")] if fails else [])
    assert "libcudart.so.99" in result.reason_for("wrapper")


def test_a_scan_of_all_packages_is_as_strict_as_doctor_and_says_what_it_leaves_to_that(venv, kernels):
    install_engine(venv, kernels)
    result = venv.scan(".")
    assert result.alarms == [("library-not-found", "error")]
    assert any("run cudalink doctor" in line for line in result.json["unchecked"])


def test_a_package_of_plug_ins_fails_with_its_largest_and_for_that_cause_alone(venv):
    fft = venv.nvidia_wheel("nvidia-cufft-cu12", "99.1", "cufft/lib/libcufft.so.99")
    to_fft = RPATH + "$ORIGIN/../nvidia/cufft/lib"
    platform = venv.library("sim_cuda/libplatform.so", "char table[99999] = {1};", fft, to_fft)
    venv.library("sim_cuda/libforces.so", "", platform, fft, to_fft)
    venv.record("sim-cuda", "1.0", "sim_cuda")
    loads = f"import ctypes; ctypes.CDLL({str(platform)!r})"
    assert venv.error_of(loads) == "" and venv.doctor().alarms == []
    venv.remove("nvidia", "nvidia_cufft*")
    result = venv.doctor()
    assert "libcufft.so.99" in venv.error_of(loads)
    assert (result.alarms, result.packages["sim-cuda"]) == ([("library-not-found", "error")], "fails")


def test_a_launcher_for_windows_in_a_package_is_data(venv, kernels):
    venv.library("ops/libops.so", fatbins=[kernels])
    Windows(venv / "ops").link("launcher.exe", imports={"absent.dll": ["launch"]})
    assert venv.scan(".").alarms == []


def test_a_package_with_only_the_names_of_the_drivers_functions_is_mentioned(venv):
    source = 'void* dlopen(const char*, int); char bitcode[] = "cuLaunchKernel"; void* use = dlopen;'
    venv.library("pipelines/libcompiler.so", source, "-ldl")
    venv.install_package("pipelines")
    assert venv.doctor().packages == {"pipelines": "not-examined"}
