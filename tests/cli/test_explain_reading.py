"""explain on what its table of texts does not settle: failed builds, unknown messages, stated versions."""

import json

import pytest
from output_schema import validated
from support import BUILD, NVCC, TOOLS, cudalink, report

KERNEL = "__global__ void k(float* p){*p=1;} void go(float* p){k<<<1,1>>>(p);}"
CUDA = TOOLS / "targets/x86_64-linux"
CONFIGURE = "cmake -G Ninja -B build"


def causes(text, *more):
    return validated(report("explain", *more, input=text), "explain")["causes"]


@pytest.mark.parametrize(
    "command, rule, cure",
    [
        ("nvcc -arch=sm_35 -c k.cu", "compiler-mismatch", None),
        ("nvcc -gencode arch=compute_110,code=sm_110 -c k.cu", "compiler-mismatch", None),
        ("nvcc -std=c++26 -c k.cu", "compiler-mismatch", None),
        ("nvcc -ptx k.cu && ptxas -arch=sm_130 k.ptx", "compiler-mismatch", None),
        ("nvcc -Xcompiler -U__GNUC__,-D__GNUC__=99 -c k.cu", "compiler-mismatch", None),
        ("nvcc -ccbin /nowhere/g++ -c k.cu", "compiler-missing", None),
        ("PATH=/nowhere; nvcc -c k.cu", "compiler-missing", None),
        ("echo '#include <cudnn_nowhere.h>' | g++ -x c++ -c -", "compiler-missing", None),
        ("echo '#include <Python.h>' | gcc -x c -c -", "compiler-missing", None),
        ("nvcc user.cu helper.cu k.cu main.cpp", "symbol-not-found", "-rdc=true"),
        (f"nvcc -dc k.cu && g++ main.cpp k.o -L{CUDA}/lib -lcudart", "symbol-not-found", None),
        ("nvcc -c k.cu && g++ main.cpp k.o", "symbol-not-found", None),
        ("nvcc -c k.cu && g++ main.cpp k.o -lcudnn_nowhere", "library-not-found", None),
        (f"CUDACXX=/nowhere/nvcc {CONFIGURE}", "compiler-missing", None),
        (f"{CONFIGURE} -DCMAKE_CUDA_ARCHITECTURES=35", "compiler-mismatch", None),
    ],
)
def test_the_log_of_a_real_failed_build(shop, command, rule, cure):
    shop.write("k.cu", KERNEL)
    shop.write("main.cpp", "void go(float*); int main(int count, char**){if (count > 5) go(0);}")
    shop.write("user.cu", "__device__ int help(); __global__ void use(int* p){*p=help();}")
    shop.write("helper.cu", "__device__ int help(){return 1;}")
    shop.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.24)\nproject(p CUDA)\n")
    failed = shop.shell(f"exec 2>&1; {command}")
    assert failed.returncode != 0
    first = causes(failed.stdout)[0]
    assert first["rule"] == rule, failed.stdout
    if cure:
        assert first["fixes"][0]["command"] == cure
        shop.run(*NVCC, *command.split()[1:], cure)


@pytest.mark.parametrize(
    "text, rule",
    [
        ("engine: libcufft.so.11 went missing from the bundle", "library-not-found"),
        ("FooError: we need cuDNN 9.5 or later", "library-too-old"),
        ("foo was linked with NCCL 2.21.5, but the process has 2.18.1", "library-too-old"),
        ("panic: sm_52 is not supported by these kernels", "no-kernel-image"),
        ("setup: unable to locate ptxas anywhere", "compiler-missing"),
        ("This copy of foo was built without\nsupport for NVIDIA GPUs", "cpu-only-build"),
        ("Your NVIDIA driver is outdated (470.82)", "driver-too-old"),
        ("scheduler: not enough VRAM for 3 layers", "gpu-busy"),
        ("podman failed to attach the GPU", "container-misconfigured"),
        ("ModuleNotFoundError: No module named 'xformers'", "unmet-requirement"),
        ("NameError: name '_C' is not defined", "no-device-code"),
        ("Procedure ?size@TensorImpl@c10@@QEBA_JXZ not found in ops.pyd", "framework-version-mismatch"),
        (
            '  File "/env/lib/site-packages/spconv/core.py", line 2, in <module>\n'
            "ImportError: cannot import name 'Mode'",
            "unmet-requirement",
        ),
    ],
)
def test_an_unknown_message_is_read_by_its_words_and_marked(text, rule):
    first = causes(text)[0]
    assert (first["rule"], first["inferred"]) == (rule, True)
    assert "inferred" in cudalink("explain", text).out


@pytest.mark.parametrize(
    "text",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: '/opt/cuda/data/train.csv'",
        "ModuleNotFoundError: No module named 'yaml'",
        "main.c:3:10: fatal error: zlib.h: No such file or directory",
        "psycopg2.OperationalError: the driver is too old for this server",
        "docker: Error response from daemon: port is already allocated.",
        "java.lang.OutOfMemoryError: Java heap space",
        "NameError: name 'c' is not defined",
        "ModuleNotFoundError: No module named 'grpc'",
        "fatal error C1083: Cannot open include file: 'mysql.h': No such file or directory",
        "make[2]: *** [build.make:76: CMakeFiles/a.dir/cuda/a.cpp.o] Error 1",
        "  File \"site-packages/flask/app.py\", line 2, in <module>\nImportError: cannot import name 'a'",
        "ModuleNotFoundError: No module named 'flask.ext'",
        "NameError: name 'use_cuda' is not defined",
        "PLS-00201: procedure load_ext must be declared",
        "curl: (6) Could not resolve host",
        "Using cuDNN 9.1.0 on GPU 0 (sm_86), driver 570.86",
        '  File "a.py", line 3, in main\n    check(gpu_count, "no GPU found")\nKeyError: 3',
    ],
)
def test_what_is_not_about_cuda_or_loading_is_not_claimed(text):
    assert causes(text) == []


@pytest.mark.parametrize(
    "text, rule, fact, command",
    [
        (
            "xFormers can't load C++/CUDA extensions. xFormers was built for:\n"
            "    PyTorch 2.1.2+cu121 with CUDA 1201 (you have 2.1.2+cpu)",
            "cpu-only-build",
            "2.1.2+cpu",
            "pip install torch==2.1.2 --index-url https://download.pytorch.org/whl/cu121",
        ),
        (
            "GTX 1080 with CUDA capability sm_61 is not compatible with the current PyTorch installation.\n"
            "The current PyTorch install supports CUDA capabilities sm_75 sm_80",
            "no-kernel-image",
            "sm_61 (Pascal)",
            "whl/cu126",
        ),
        (
            "The NVIDIA driver on your system is too old (found version 11040).",
            "driver-too-old",
            "11.4",
            "/cu118",
        ),
        (
            "The detected CUDA version (12.2) mismatches the version that was used to compile\n"
            "PyTorch (11.8).",
            "compiler-mismatch",
            "toolkit is CUDA 12.2, and PyTorch was built with 11.8",
            "CUDA_HOME=/usr/local/cuda-11.8",
        ),
        ("nvcc fatal : Unsupported gpu architecture 'compute_120'", "compiler-mismatch", "12.8 or later", ""),
        (
            "unsupported GNU version! gcc versions later than 12 are not",
            "compiler-mismatch",
            "12",
            "CC=gcc-12",
        ),
        ("requirement error: unsatisfied condition: cuda>=12.4, please", "driver-too-old", "CUDA 12.4", ""),
    ],
)
def test_what_the_text_states_makes_the_answer_exact(text, rule, fact, command):
    first = causes(text)[0]
    assert first["rule"] == rule and fact in "".join(first["evidence"])
    assert command in (first["fixes"][0]["command"] or "")


def test_a_cpu_build_is_not_blamed_for_the_programs_own_error():
    text = "torch 2.1.2+cpu\nAttributeError: 'float' object has no attribute 'device'"
    assert [cause["rule"] for cause in causes(text)] == ["not-an-install-problem"]


@pytest.mark.parametrize("filler", [0, 100_000])
def test_the_root_cause_comes_before_its_consequences(filler):
    between = "step 1 done\n" * filler
    after = (
        "RuntimeError: Error compiling objects for extension\nerror: command 'nvcc' failed with exit code 1\n"
    )
    assert (
        causes(f"a.cu:1: fatal error: cusparse.h: No such file\n{between}{after}")[0]["rule"]
        == "compiler-missing"
    )
    result = report("explain", input=f"{between}setup: unable to locate ptxas anywhere\n{after}")
    assert (result.json["causes"][0]["rule"], result.json["matches"][0]["line"]) == (
        "compiler-missing",
        filler + 1,
    )


def test_a_line_that_healthy_installs_print_is_no_cause(shop):
    noise = "NCCL INFO NET/Plugin : libnccl-net.so: cannot open shared object file: No such file\n"
    error = "CUDA driver version is insufficient for CUDA runtime version"
    assert causes(noise + error) == causes(error)
    shown = cudalink("explain", input=noise).out
    assert "optional" in shown and "not at fault" not in shown
    app = shop.program("app", "int main(){}", shop.library("away/liba.so"))
    assert "liba.so" in cudalink("explain", "--scan", app, input=noise).out


def test_of_a_whole_log_only_the_lines_that_speak_of_a_failure_are_read():
    steps = "step done\n" * 50
    remarks = ["-- cuSPARSELt not found, going on without it", "INFO cannot find cuSPARSELt"]
    for remark in remarks:
        assert causes(remark)[0]["rule"] == "library-not-found" and causes(steps + remark) == []
    assert causes(steps + "error: cuSPARSELt not found")[0]["rule"] == "library-not-found"


def test_an_error_of_microsofts_tools_gets_no_command_for_linux():
    shown = cudalink("explain", "LINK : fatal error LNK1181: cannot open input file 'cudart.lib'").out
    assert "variable LIB" in shown and "export" not in shown


def test_a_scan_rules_out_only_what_it_checks():
    program = BUILD / "gpu-check/sass_80"
    assert causes("no kernel image is available", "--scan", program, "--gpu", "a100")[0]["confirmed"] is False
    for gpu in ["a100", "t4"]:
        refusal = causes("FlashAttention only supports Ampere GPUs or newer", "--scan", program, "--gpu", gpu)
        assert refusal[0]["confirmed"] is None
    assert causes("CUDA out of memory", "--scan", program, "--gpu", "a100")[0]["confirmed"] is None


def test_a_finding_on_another_library_confirms_nothing(shop):
    app = shop.program("app", "int main(){}", shop.library("away/libother.so"))
    assert causes("Could not load library libcudnn_ops.so.9", "--scan", app)[0]["confirmed"] is not True


def test_the_scan_is_reported_for_an_unknown_error(shop):
    app = shop.program("app", "int main(){}", shop.library("away/liba.so"))
    result = report("explain", "Segmentation fault", "--scan", app)
    assert (result.code, [each["rule"] for each in result.json["other_findings"]]) == (
        1,
        ["library-not-found"],
    )
    assert "liba.so" in cudalink("explain", "Segmentation fault", "--scan", app).out


def test_a_users_inference(shop):
    row = {"name": "ours", "in_line": ["engine", "absent"], "causes": ["damaged-file"], "why": "It has gone."}
    shop.write("rules/inferences.json", json.dumps({"rows": [row]}))
    refused = cudalink("explain", "Our Engine is missing", "--rules", shop / "rules")
    assert refused.code == 2 and '"engine"' in refused.err
    shop.write(
        "rules/word_classes.json", json.dumps({"rows": [{"name": "engine", "words": ["our engine*"]}]})
    )
    assert causes("Our Engine is missing", "--rules", shop / "rules")[0]["rule"] == "damaged-file"
