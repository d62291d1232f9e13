"""What compiles while it runs. The real nvcc and ptxas say what they accept; cudalink runs neither."""

import re
import shlex
import sysconfig

import pytest
from output_schema import validated
from python_environments import VERSION, Venv
from support import RUNPATH, TOOLS, Workshop, cudalink, report, run

NVCC_MISMATCH = (
    "The detected CUDA version (13.0) mismatches the version that was used to compile PyTorch (12.8)."
)


def stand_in(shop, path, release):
    """A program that holds the release as NVIDIA's do, and shows whether it was run."""
    text = f"Cuda compilation tools, release {release}, V{release}.1"
    return shop.program(
        path, f'int main(){{creat("{shop / "ran"}", 0600); return puts("{text}");}}', "-std=gnu89"
    )


def toolkit(shop, folder, release, newest_gcc=99):
    stand_in(shop, f"{folder}/bin/nvcc", release)
    shop.write(f"{folder}/include/cuda_runtime.h", "")
    shop.write(f"{folder}/include/crt/host_config.h", f"#if __GNUC__ > {newest_gcc}\n#error\n#endif\n")
    return shop / folder


@pytest.fixture
def venv(shop):
    venv = Venv.create(shop / "env")
    venv.install_torch(kernels=shop.fatbin("k", "sm_50", "sm_75", "sm_80", "sm_90", "sm_120", "compute_50"))
    return venv


@pytest.fixture
def machine(shop, venv):
    """A root with that environment, and with no compiler."""
    machine = Workshop(shop / "root")
    machine.write("etc/os-release", "ID=debian\n")
    machine.write(f"usr/lib/python{VERSION}/os.py", "")
    machine.write(f"usr/bin/python{VERSION}", "")
    (machine / "opt").mkdir()
    venv.prefix.rename(machine / "opt/env")
    machine.write("opt/env/pyvenv.cfg", f"home = /usr/bin\nversion = {VERSION}.0\n")
    machine.venv = Venv(machine / "opt/env")
    return machine


def doctor_in(machine, *arguments):
    result = report("doctor", "/opt/env", "--root", machine.folder, "--gpu", "a100", *arguments)
    found = [each for each in result.json["findings"] if each["rule"].startswith("compiler")]
    return {each["message"].split(", and ")[-1]: [fix["command"] for fix in each["fixes"]] for each in found}


def add_triton(venv, release="12.8", version="3.5.0"):
    stand_in(venv, "triton/backends/nvidia/bin/ptxas", release)
    venv.write("triton/kernels/a.cu", "")
    venv.install_package("triton", version=version, requires=["torch"])


def building(result):
    return next(
        each for each in validated(result, "report")["environment"]["toolchains"] if not each["package"]
    )


def after(command, variables):
    """The variables once the printed command has run."""
    lines = run("bash", "-c", f"{command} && env -0", env=variables).stdout.split("\0")
    return dict(line.split("=", 1) for line in lines if re.match(r"[A-Z]", line))


def test_nothing_is_reported_where_nothing_compiles(machine):
    assert doctor_in(machine) == {}
    shown = cudalink("doctor", "/opt/env", "--root", machine.folder, "--gpu", "a100").out
    assert "a CUDA extension for PyTorch cannot be built: it finds no nvcc" in " ".join(shown.split())


def test_the_releases_are_those_that_the_real_tools_print(venv):
    chain = building(venv.doctor())
    tools = {tool["tool"]: tool for tool in chain["tools"]}
    assert chain["can_compile"]
    assert f"release {tools['nvcc']['version']}," in run("nvcc", "--version").stdout
    assert run("gcc", "-dumpversion").stdout.split(".")[0] == tools["host-compiler"]["version"]
    assert tools["python-headers"]["path"] == sysconfig.get_paths()["include"] + "/Python.h"


@pytest.mark.parametrize("gpu", ["3.7", "5.0", "7.5", "9.0", "10.3", "11.0", "12.1"])
def test_the_real_ptxas_knows_the_gpus_that_it_is_said_to(shop, venv, gpu):
    venv.install_package("triton", requires=["torch"])
    ptx = shop.write("k.ptx", ".version 6.0\n.target sm_30\n.address_size 64\n.entry k() { ret; }\n")
    real = shop.run("ptxas", f"-arch=sm_{gpu.replace('.', '')}", ptx, check=False)
    alarms = venv.doctor("--gpu", gpu).alarms
    assert (("compiler-mismatch", "warning") in alarms) == (real.returncode != 0), real.stderr


def test_a_bundled_ptxas_older_than_the_gpu(venv):
    add_triton(venv)
    assert venv.doctor().alarms == [] and "ptxas 12.8" in venv.doctor().reason_for("triton")
    result = venv.doctor("--gpu", "12.1")
    assert (result.code, result.alarms) == (0, [("compiler-mismatch", "warning")])
    assert (result.packages["triton"], result.packages["torch"]) == ("degraded", "runs")
    variables = after(result.commands("compiler-mismatch")[0], {})
    assert "sm_121" in run(variables["TRITON_PTXAS_PATH"], "--help").stdout
    assert venv.doctor("--gpu", "12.1", env=variables).alarms == []
    assert not (venv / "ran").exists()


def test_tritons_second_ptxas_serves_blackwell(venv):
    venv.write("triton/backends/nvidia/compiler.py", "knobs.nvidia.ptxas_blackwell")
    add_triton(venv, version="3.6.0")
    assert venv.doctor("--gpu", "12.0").alarms == [("compiler-missing", "warning")]
    stand_in(venv, "triton/backends/nvidia/bin/ptxas-blackwell", "13.1")
    assert venv.doctor("--gpu", "5.0,12.1").alarms == []


def test_a_ptxas_that_is_too_new_for_triton_or_the_driver_is_not_advised(shop, venv):
    newer = {"TRITON_PTXAS_PATH": stand_in(shop, "new/bin/ptxas", "13.0")}
    add_triton(venv)
    assert venv.doctor("--gpu", "a100@580", env=newer).alarms == []
    assert "refuses the code" in venv.doctor("--gpu", "a100@575", env=newer).text_of("compiler-mismatch")
    fix = venv.doctor("--gpu", "10.3@575", env={"CUDA_HOME": shop / "new"}).commands("compiler-mismatch")[0]
    assert "release 12.9" in run(after(fix, {})["TRITON_PTXAS_PATH"], "--version").stdout
    venv.remove("triton-*")
    add_triton(venv, version="3.3.1")
    assert "cannot use ptxas 13.0" in venv.doctor(env=newer).text_of("compiler-mismatch")


@pytest.mark.parametrize("variables", [{"TRITON_PTXAS_PATH": TOOLS}, {"CC": "gcc -pthread"}])
def test_a_variable_that_triton_cannot_use(venv, variables):
    add_triton(venv)
    assert venv.doctor(env=variables).alarms == [("compiler-missing", "warning")]


def test_an_error_about_one_gpu_is_not_settled_by_another(venv):
    add_triton(venv)

    def verdict(gpu):
        text = "ptxas fatal : Value 'sm_121a' is not defined for option 'gpu-name'"
        return report("explain", text, "--scan", venv.prefix, "--gpu", gpu).json["causes"][0]["confirmed"]

    assert [verdict("12.1"), verdict("a100"), verdict("10.3")] == [True, None, None]


def test_triton_in_a_slim_image(machine):
    add_triton(machine.venv)
    assert doctor_in(machine) == {
        "it finds no C compiler": ["apt-get update && apt-get install -y g++"],
        "it finds no Python.h": [f"apt-get update && apt-get install -y python{VERSION}-dev"],
    }
    machine.write("usr/bin/clang", "")
    machine.write(f"usr/include/python{VERSION}/Python.h", "")
    assert doctor_in(machine) == {}
    assert doctor_in(machine, "--env", "CC=ccache icx") == {"it finds no C compiler": ["unset CC"]}


def test_a_cpu_only_torch_needs_no_compiler(machine):
    add_triton(machine.venv)
    machine.venv.install_torch()
    assert doctor_in(machine) == {}


def test_the_toolkit_that_a_package_takes(machine):
    machine.venv.install_package("flashinfer-python")
    for name in ["c++", "gcc"]:
        machine.write(f"usr/bin/{name}", "")
    assert list(doctor_in(machine)) == ["it finds no nvcc"]
    toolkit(machine, "usr/local/cuda-13.0", "13.0")
    toolkit(machine, "usr/local/cuda-12.6", "12.6")
    (machine / "usr/local/cuda").symlink_to("cuda-13.0")
    fixes = doctor_in(machine)["nvcc 13.0 does not fit PyTorch's CUDA 12.8"]
    assert fixes[0] == "export CUDA_HOME=/usr/local/cuda-12.6"
    assert doctor_in(machine, "--env", "CUDA_HOME=/usr/local/cuda-12.6") == {}
    assert doctor_in(machine, "--env", "PATH=/usr/local/cuda-12.6/bin:/usr/bin") == {}
    # It does not go on to the next place.
    assert list(doctor_in(machine, "--env", "CUDA_HOME=/opt")) == ["it finds no nvcc"]
    machine.venv.install_package("flashinfer-jit-cache")
    assert doctor_in(machine) == {}


def test_the_limit_on_gcc_is_the_one_that_the_real_toolkit_enforces(shop, venv):
    venv.install_package("deepspeed")
    header = TOOLS / "targets/x86_64-linux/include/crt/host_config.h"
    for major in [14, 15]:
        flags = ["-fsyntax-only", "-U__GNUC__", f"-D__GNUC__={major}", "-D__CUDACC__", "-include", header]
        refused = "unsupported GNU" in shop.run("g++", "-x", "c++", *flags, "-", input="", check=False).stderr
        variables = {"CC": shop.write(f"bin/gcc-{major}", "")}
        result = venv.doctor(env=variables)
        assert result.alarms == [("compiler-mismatch", "warning")] * refused
    assert refused and venv.doctor(env=after(result.commands("compiler-mismatch")[0], variables)).alarms == []
    assert venv.doctor(env=variables | {"NVCC_APPEND_FLAGS": "-allow-unsupported-compiler"}).alarms == []


def test_numba_finds_libnvvm_in_a_wheel(machine):
    machine.venv.install_package("numba-cuda")
    missing = doctor_in(machine)
    assert set(missing) == {"it finds no libnvvm", "it finds no libdevice"}
    assert missing["it finds no libnvvm"][0].endswith("install nvidia-cuda-nvcc-cu12")
    machine.venv.install_package("cuda-bindings", version="13.0.1")
    assert doctor_in(machine)["it finds no libnvvm"][0].endswith("install 'nvidia-cuda-nvcc==13.*'")
    for file in ["lib64/libnvvm.so", "libdevice/libdevice.10.bc"]:
        machine.venv.library(f"nvidia/cuda_nvcc/nvvm/{file}")
    assert doctor_in(machine) == {}


def test_any_package_that_loads_its_cuda_source_gets_a_note(machine):
    machine.venv.write("splat/ops.cu", "__global__ void k(){}")
    machine.venv.install_package("splat", "from torch.utils.cpp_extension import load")
    result = report("doctor", "/opt/env", "--root", machine.folder, "--gpu", "a100")
    found = [each for each in result.json["findings"] if each["rule"] == "compiler-missing"]
    assert {(each["package"], each["severity"]) for each in found} == {("splat", "note")}


def test_a_build_folder_that_chose_another_toolkit(shop):
    runtime = shop.library("lib/libcudart.so.12")
    shop.library("lib/libtorch_cpu.so")
    shop.library(
        "lib/libtorch_cuda.so", "", runtime, RUNPATH + "$ORIGIN", fatbins=[shop.fatbin("k", "sm_80")]
    )
    shop.write("main.c", "int main(){}")
    shop.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.24)\nproject(app C)\nfind_program(CMAKE_CUDA_COMPILER nvcc)\n"
        "add_executable(app main.c)\ntarget_link_libraries(app -Wl,--no-as-needed "
        "${CMAKE_SOURCE_DIR}/lib/libtorch_cpu.so ${CMAKE_SOURCE_DIR}/lib/libtorch_cuda.so)\n",
    )

    def build(folder, *flags):
        shop.run("cmake", "-G", "Ninja", "-B", folder, *flags)
        shop.run("cmake", "--build", folder)
        return shop.scan(f"{folder}/app", "--build-dir", folder)

    result = build("wrong", f"-DCMAKE_CUDA_COMPILER={toolkit(shop, 'cuda-11.8', '11.8')}/bin/nvcc")
    assert result.alarms == [("compiler-mismatch", "warning")]
    assert "toolkit 11.8, and its framework is built for CUDA 12" in result.text_of("compiler-mismatch")
    assert build("right", *shlex.split(result.commands("compiler-mismatch")[0])).alarms == []


def test_explain_rules_a_compiler_out_only_where_it_looked_at_that_tool(shop, venv):
    def verdicts(text, **variables):
        result = report("explain", text, "--scan", venv.prefix, "--gpu", "a100", env=variables)
        return {cause["rule"]: cause["confirmed"] for cause in result.json["causes"]}

    assert verdicts(NVCC_MISMATCH, CUDA_HOME=toolkit(shop, "new", "13.0")) == {"compiler-mismatch": True}
    assert verdicts(NVCC_MISMATCH) == {"compiler-mismatch": False}
    shop.write("wrapped/bin/nvcc", "#!/bin/sh\n")
    assert verdicts(NVCC_MISMATCH, CUDA_HOME=shop / "wrapped") == {"compiler-mismatch": None}
    assert verdicts("sh: 1: nvcc: not found") == {"compiler-missing": None}
    # A missing nvcc is not why ninja or a C compiler is missed.
    for text in ["Ninja is required to load C++ extensions", "Failed to find C compiler"]:
        assert verdicts(text, CUDA_HOME=shop.folder) == {"compiler-missing": None}
