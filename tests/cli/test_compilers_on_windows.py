"""The compilers of a Windows environment, judged with its drive as the root."""

import json

import pytest
from cross import Windows
from support import TOOLS, cudalink, report

SITE = "Python313/Lib/site-packages"
TOOLKITS = "Program Files/NVIDIA GPU Computing Toolkit/CUDA"
STUDIO = "Program Files (x86)/Microsoft Visual Studio/2022/BuildTools"


def stand_in(drive, path, release):
    text = f"Cuda compilation tools, release {release}, V{release}.1"
    source = f'.section .rdata,"dr"\n.asciz "{text}"\n'
    drive.link(path, drive.assemble("x86_64-pc-windows-msvc", source))


def add_toolkit(drive, release):
    """With the real toolkit's host_config.h, which accepts _MSC_VER from 1910 to 1949."""
    folder = f"{TOOLKITS}/v{release}"
    stand_in(drive, f"{folder}/bin/nvcc.exe", release)
    drive.write(f"{folder}/include/cuda_runtime.h", "")
    header = TOOLS / "targets/x86_64-linux/include/crt/host_config.h"
    drive.write(f"{folder}/include/crt/host_config.h", header.read_text())


def add_msvc(drive, toolset, studio=STUDIO):
    drive.write(f"{studio}/VC/Tools/MSVC/{toolset}/bin/HostX64/x64/cl.exe", "")


def add_package(drive, name, version, files):
    info = f"{SITE}/{name.replace('-', '_')}-{version}.dist-info"
    drive.write(f"{info}/METADATA", f"Name: {name}\r\nVersion: {version}\r\nRequires-Dist: torch\r\n")
    drive.write(f"{info}/RECORD", "".join(f"{file},,\r\n" for file in files))
    for file, text in files.items():
        drive.write(f"{SITE}/{file}", text)


@pytest.fixture
def drive(tmp_path, kernels):
    drive = Windows(tmp_path / "c")
    python = {"python313.dll": ["PyModule_Create2"]}
    drive.write("Windows/System32/config", "")
    drive.link("Python313/python313.dll", exports=["PyModule_Create2"])
    drive.link("Python313/python.exe", imports=python)
    for file in ["Lib/os.py", "include/Python.h", "libs/python313.lib"]:
        drive.write(f"Python313/{file}", "")
    drive.write(f"{SITE}/torch/__init__.py", "")
    drive.write(f"{SITE}/torch/version.py", "__version__ = '2.10.0+cu128'\r\ncuda = '12.8'\r\n")
    drive.write(f"{SITE}/torch-2.10.0+cu128.dist-info/INSTALLER", "pip\r\n")
    drive.link(f"{SITE}/torch/lib/torch_cpu.dll", exports=["add"])
    drive.link(f"{SITE}/torch/lib/torch_cuda.dll", exports=["sub"], fatbins=[kernels])
    drive.link(f"{SITE}/torch/_C.cp313-win_amd64.pyd", imports={**python, "torch_cpu.dll": ["add"]})
    return drive


def options(drive, *variables, gpu="a100"):
    return ["--root", drive.folder, "--gpu", gpu, *(f"--env={each}" for each in variables)]


def building(drive, *variables):
    return " ".join(cudalink("doctor", "/Python313", *options(drive, *variables)).out.split())


def obstacles(drive, *variables, gpu="a100"):
    findings = report("doctor", "/Python313", *options(drive, *variables, gpu=gpu)).json["findings"]
    found = [each for each in findings if each["rule"].startswith("compiler")]
    return {each["message"].split(", and ")[-1]: each["fixes"][0] for each in found}


def test_an_extension_needs_a_toolkit_and_visual_studio(drive):
    assert obstacles(drive) == {}
    assert "cannot be built: it finds no nvcc; it finds no C++ compiler" in building(drive)
    add_toolkit(drive, "12.8")
    add_msvc(drive, "14.44.35207")
    assert "can be built, with nvcc 12.8 and MSVC 19.44" in building(drive)


def test_a_visual_studio_outside_the_default_place(drive):
    add_toolkit(drive, "12.8")
    add_msvc(drive, "14.29.30133", "Tools/VS")
    state = json.dumps({"installationPath": "C:\\Tools\\VS"})
    drive.write("ProgramData/Microsoft/VisualStudio/Packages/_Instances/1a2b/state.json", state)
    drive.write("ProgramData/Microsoft/VisualStudio/Packages/_Instances/cut/state.json", state[:9])
    assert "can be built, with nvcc 12.8 and MSVC 19.29" in building(drive)


@pytest.mark.parametrize("toolset", ["14.0", "14.10", "14.49", "14.50"])
def test_the_range_of_msvc_is_the_one_that_the_real_header_enforces(shop, drive, toolset):
    add_toolkit(drive, "12.8")
    add_msvc(drive, toolset + ".1")
    header = TOOLS / "targets/x86_64-linux/include/crt/host_config.h"
    flags = ["-E", "-undef", "-D_WIN32", "-D__CUDACC__", f"-D_MSC_VER={1900 + int(toolset[3:])}", header]
    refused = "unsupported Microsoft Visual Studio" in shop.run("gcc", *flags, check=False).stderr
    assert refused == (toolset in ["14.0", "14.50"])
    assert ("than nvcc 12.8 accepts" in building(drive)) == refused


def test_explain_confirms_a_toolset_that_is_too_new_and_names_one_that_fits(drive):
    add_toolkit(drive, "12.8")
    add_msvc(drive, "14.44.35207")
    add_msvc(drive, "14.50.35717", "Program Files/Microsoft Visual Studio/18/Community")
    error = ["explain", "#error: -- unsupported Microsoft Visual Studio version!", "--scan", "/Python313"]
    assert report(*error, *options(drive)).json["causes"][0]["confirmed"] is True
    assert "-vcvars_ver=14.44" in cudalink(*error, *options(drive)).out
    prompt = f"PATH=C:\\{STUDIO}\\VC\\Tools\\MSVC\\14.44.35207\\bin\\HostX64\\x64"
    assert report(*error, *options(drive, prompt)).json["causes"][0]["confirmed"] is False


def test_what_compiles_while_it_runs_needs_cl_on_path_and_the_frameworks_toolkit(drive):
    files = {"splat/ops.cu": "", "splat/__init__.py": "from torch.utils.cpp_extension import load"}
    add_package(drive, "splat", "1.0", files)
    add_toolkit(drive, "12.8")
    add_toolkit(drive, "13.0")
    add_msvc(drive, "14.44.35207")
    toolkit = f"C:/{TOOLKITS}/v12.8".replace("/", "\\")
    folder = f"C:/{STUDIO}/VC/Tools/MSVC/14.44.35207/bin/HostX64/x64".replace("/", "\\")
    assert {what: (fix["kind"], fix["command"]) for what, fix in obstacles(drive).items()} == {
        "nvcc 13.0 does not fit PyTorch's CUDA 12.8": ("powershell", f"$env:CUDA_HOME = '{toolkit}'"),
        "it finds no C++ compiler": ("powershell", f"$env:PATH = '{folder};' + $env:PATH"),
    }
    assert obstacles(drive, f"CUDA_HOME={toolkit}", f"Path={folder}") == {}


def test_triton_brings_its_compilers_and_needs_pythons_files(drive):
    add_package(drive, "triton-windows", "3.2.0", {"triton/runtime/tcc/tcc.exe": "", "triton/a.cu": ""})
    stand_in(drive, f"{SITE}/triton/backends/nvidia/bin/ptxas.exe", "12.4")
    assert obstacles(drive) == {}
    assert list(obstacles(drive, gpu="12.0")) == ["ptxas 12.4 does not know 12.0, which needs 12.8"]
    stand_in(drive, "new/bin/ptxas.exe", "13.0")
    assert obstacles(drive, "TRITON_PTXAS_PATH=C:\\new\\bin") == {}
    (fix,) = obstacles(drive, "TRITON_PTXAS_PATH=C:\\new\\bin\\ptxas.exe").values()
    assert fix["description"].startswith("unset TRITON_PTXAS_PATH")
    assert obstacles(drive, "CC=D:\\gone\\gcc.exe")["it finds no C compiler"]["command"] == "$env:CC = $null"
    (drive / "Python313/libs/python313.lib").unlink()
    assert obstacles(drive) == {}
    drive.write("Tools/clang.exe", "")
    assert list(obstacles(drive, "CC=clang", "PATH=C:\\Tools")) == ["it finds no python313.lib"]
    (drive / "Python313/include/Python.h").unlink()
    assert "into C:\\Python313" in obstacles(drive)["it finds no Python.h"]["description"]


def test_without_the_drive_nothing_is_said_of_its_compilers(drive):
    shown = " ".join(cudalink("doctor", drive / "Python313", "--gpu", "a100").out.split())
    assert "compilers are examined only on that Windows" in shown and "be built" not in shown
