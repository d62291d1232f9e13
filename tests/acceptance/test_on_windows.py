"""The packaged Windows program, under Wine. Its driver is the scripted test driver, built as nvcuda.dll."""

import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
import zipfile

import pytest
from cross import Mac, Windows, cross_tool, libraries_of
from downloads import wheel
from images import Image
from other_machines import bundled_pip, packages_for, wine_machine
from shared_inputs import COMMANDS, both_answers
from support import BUILD, TOOLS, TOP, Result, environment, report, run

LINUX_ADVICE = re.compile(
    r"sudo|apt-get|export |unset |LD_|/usr|/dev|ldconfig|\.so\b|patchelf|dmesg|&&|chmod|modprobe"
)


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with wine_machine(tmp_path_factory.mktemp("windows")) as machine:
        yield machine


@pytest.fixture
def shop(windows, request):
    """Builds files on drive C:."""
    folder = windows.drive / request.node.originalname
    folder.mkdir()
    yield Windows(folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def python(windows):
    return windows.install_python("Python312")


def make_venv(windows, python, folder):
    windows.run(python, "-m", "venv", "--without-pip", windows.spelt(folder))
    return folder / "Scripts/python.exe"


def add_cpu_torch(prefix):
    wanted = re.compile(r"\.(dll|pyd)$|\.dist-info/|^torch/(__init__|version)\.py$")
    with zipfile.ZipFile(wheel("torch==2.8.0", "win_amd64", "3.12")) as archive:
        archive.extractall(prefix / "Lib/site-packages", filter(wanted.search, archive.namelist()))


def advice_in(result):
    return "\n".join(
        result.text_of(rule) for rule in {finding["rule"] for finding in result.json["findings"]}
    )


def in_powershell(script, **options):
    """PowerShell 7 for Linux, which reads a command as that for Windows does."""
    variables = {
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1,
        "POWERSHELL_TELEMETRY_OPTOUT": 1,
        "POWERSHELL_UPDATECHECK": "Off",
    }
    shells = environment("shells")
    variables |= {"HOME": options["cwd"], "DOTNET_ROOT": shells / "lib/dotnet"}
    return run(shells / "bin/pwsh", "-NoProfile", "-Command", script, env=variables, **options).stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_it_answers_as_on_linux(windows, shared_inputs, name):
    theirs, ours = both_answers(windows, shared_inputs, name)
    if name.startswith("PE "):
        # Commands that copy files are for the machine's own shell.
        theirs, ours = (
            (code, [line for line in lines if not re.match(r' *"(command|kind)":', line)])
            for code, lines in (theirs, ours)
        )
    assert theirs == ours


def test_it_needs_only_what_a_bare_windows_has(windows):
    tree = report("tree", windows.program)
    sources = {
        library["found_by"]
        for library in libraries_of(tree).values()
        if library["name"] != str(windows.program)
    }
    assert tree.code == 0 and tree.json["findings"] == []
    assert sources <= {"program-folder", "system", "api-set", None}
    assert libraries_of(tree)["VCRUNTIME140.dll"]["found_by"] == "program-folder"


def test_wrong_dlls_on_path_and_in_the_working_folder_change_nothing(windows, shop):
    for dll in windows.program.parent.glob("*.dll"):
        shop.link(dll.name, exports=["nothing"])
    done = windows.cudalink("--version", env={"WINEPATH": windows.spelt(shop.folder)}, cwd=shop.folder)
    assert done.out.startswith("cudalink 0.")


def test_paths_as_windows_users_type_them(windows, shop):
    folder = "Größe 模型 [1]"
    shop.link(f"{folder}/Kernels.DLL", fatbins=[shop.fatbin("k", "sm_80")])
    shop.link(f"{folder}/other.dll")
    deep = shop.copy(f"{folder}/Kernels.DLL", "/".join(["deep", *["d" * 60] * 5, "Kernels.DLL"]))
    share = windows.folder / "prefix/dosdevices/unc/server"
    share.mkdir(parents=True)
    (share / "share").symlink_to(shop.folder)
    with zipfile.ZipFile(shop / "packed.zip", "w") as archive:
        archive.write(deep, "bin/Kernels.DLL")
    whole = windows.spelt(shop / folder)
    for typed in [
        whole + "\\Kernels.DLL",
        whole[0].lower() + whole[1:] + "\\k*.dll",
        whole[2:].replace("\\", "/") + "/Kernels.DLL",
        "\\\\?\\" + whole + "\\Kernels.DLL",
        f"\\\\server\\share\\{folder}\\Kernels.DLL",
        ".\\Gr*\\?ernels.dll",
        f'.\\{folder}"',
        "deep",
        "packed.zip\\bin\\Kernels.DLL",
    ]:
        result = windows.report("scan", typed, "--gpu", "t4,a100", cwd=shop.folder)
        assert (result.code, result.statuses("Kernels.DLL")) == (1, ["none", "native"]), (typed, result)
    text = windows.cudalink("archs", folder, cwd=shop.folder).out
    assert f"{folder}/Kernels.DLL" in text and "\x1b" not in text
    assert windows.cudalink("diff", "pack*.zip", windows.spelt(shop / "deep"), cwd=shop.folder).code == 0
    assert "leave it out" in windows.cudalink("scan", f'.\\{folder}" --gpu t4', cwd=shop.folder).err
    absent = windows.cudalink("scan", "*.pyd", cwd=shop.folder)
    assert absent.code == 2 and "*.pyd: No such file" in absent.err


def test_it_judges_with_its_own_path_and_system_folder(windows, shop):
    shop.mingw("my tools/which.dll", "int which(void) { return 0; }")
    program = shop.mingw(
        "app/app.exe", "int which(void); int main(void) { return which(); }", "my tools/which.dll"
    )
    system = windows.drive / "windows/system32/which.dll"
    for path, in_system, found_by in [
        ("", False, None),
        (windows.spelt(shop / "my tools"), False, "PATH"),
        ("", True, "system-folder"),
    ]:
        if in_system:
            shop.copy("my tools/which.dll", system)
        tree = windows.report("tree", windows.spelt(program), env={"WINEPATH": path})
        really_runs = windows.run(program, env={"WINEPATH": path}, check=False).returncode == 0
        assert (tree.code == 0, libraries_of(tree)["which.dll"]["found_by"]) == (really_runs, found_by)
    system.unlink()


def test_its_fixes_work_in_powershell(windows, shop):
    folder = "it's [a] $(dir)"
    shop.mingw(f"{folder}/which.dll", "int which(void) { return 0; }")
    program = shop.mingw(
        "app/app.exe", "int which(void); int main(void) { return which(); }", f"{folder}/which.dll"
    )
    result = windows.report("scan", windows.spelt(program))
    assert not LINUX_ADVICE.search(advice_in(result))
    by_path, by_copy = result.commands("library-not-found")
    path = in_powershell(f"{by_path}; $env:PATH", cwd=shop.folder).split(";")[0]
    windows.run(program, env={"WINEPATH": path})
    in_powershell(f"$null = New-PSDrive C FileSystem '{windows.drive}'; {by_copy}", cwd=shop.folder)
    windows.run(program)


def test_linux_and_macos_files_get_no_false_verdict(windows, shop):
    shop.copy(BUILD / "examples/libdemo_cuda.so", "libdemo_cuda.so")
    shop.copy(BUILD / "examples/libdemo.so", "libdemo.so")
    linux = windows.report("scan", "libdemo_cuda.so", "--gpu", "a100", cwd=shop.folder)
    assert (linux.code, linux.statuses("libdemo_cuda.so")) == (0, ["native"]) and "--root" in linux.out
    shop.copy(BUILD / "examples/app", "app")
    fixes = [
        fix
        for each in windows.report("scan", "app", cwd=shop.folder).json["findings"]
        for fix in each["fixes"]
    ]
    assert fixes and not any(fix["kind"] == "shell" or "colon" in fix["description"] for fix in fixes)
    Mac(shop.folder).link("libmac.dylib")
    for path in ["libmac.dylib", "."]:
        result = windows.cudalink("scan", path, "--gpu", "a100", cwd=shop.folder)
        assert result.code == 2 and "libmac.dylib: it is a macOS file, which is not examined" in result.err


def test_colours_and_width_of_a_console(windows):
    def on_console(columns):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        command = ["wine", windows.program, "explain", "Torch not compiled with CUDA enabled"]
        with subprocess.Popen(
            command, env=windows.variables(), stdin=theirs, stdout=theirs, stderr=theirs
        ) as process:
            os.close(theirs)
            shown = b""
            while b"To" not in shown[-400:] or b"environment" not in shown[-80:]:
                shown += os.read(ours, 4096)
        os.close(ours)
        return process.returncode, shown.decode()

    (code, narrow), (_, wide) = on_console(60), on_console(200)
    assert code == 0 and re.search(r"\[[\d;]+m", narrow) and narrow.count("\n") > wide.count("\n")


def test_a_log_as_powershell_pipes_or_saves_it(windows, shop):
    log = "python : Traceback (most recent call last):\r\nRuntimeError: No CUDA GPUs are available\r\n"
    shop.write("saved.log", log.encode("utf-16"))
    for result in [
        windows.report("explain", input=log.encode("utf-8-sig")),
        windows.report("explain", ".\\saved.log", cwd=shop.folder),
    ]:
        assert "no-visible-gpu" in result.out and "$env:CUDA_VISIBLE_DEVICES" in result.out


def test_no_rule_gives_linux_advice(windows, tmp_path):
    rules = windows.report("explain", "--list").json["rules"]
    for_linux_files = {"executable-stack"}
    fixes = [fix for rule in rules if rule["rule"] not in for_linux_files for fix in rule["fixes"]]
    assert len(fixes) > 30 and [fix for fix in fixes if LINUX_ADVICE.search(str(fix))] == []
    (tmp_path / "all.ps1").write_text("\n".join(fix["command"] for fix in fixes if fix["command"]))
    parse = (
        "$e = $null; $null = [Management.Automation.Language.Parser]::ParseFile('all.ps1', "
        "[ref]$null, [ref]$e); $e.Count"
    )
    assert in_powershell(parse, cwd=tmp_path).strip() == "0"


@pytest.fixture(scope="module")
def built_driver(windows):
    shop = Windows(windows.folder / "driver")
    shop.write("version.rc", "1 VERSIONINFO\nFILEVERSION 32,0,15,7602\nBEGIN\nEND\n")
    shop.run(cross_tool("x86_64-w64-mingw32-windres"), "--preprocessor=cat", "version.rc", "version.o")
    sources = [
        TOP / "tests/scripted_test_driver.cpp",
        "version.o",
        "-isystem",
        TOOLS / "targets/x86_64-linux/include",
    ]
    flags = ["-std=c++23", "-shared", "-static", "-Wl,--allow-multiple-definition"]
    shop.run(cross_tool("x86_64-w64-mingw32-g++"), *flags, *sources, "-o", "nvcuda.dll")
    return shop / "nvcuda.dll"


@pytest.fixture
def driver(windows, built_driver):
    installed = windows.drive / "windows/system32/nvcuda.dll"
    shutil.copy(built_driver, installed)
    yield
    installed.unlink()


def test_without_a_driver_and_with_one_in_the_working_folder(windows, built_driver):
    result = windows.report(
        "probe", cwd=built_driver.parent, env={"WINEPATH": windows.spelt(built_driver.parent)}
    )
    assert (result.code, result.alarms) == (1, [("driver-missing", "error")])
    assert "nvcuda.dll" in advice_in(result) and not LINUX_ADVICE.search(advice_in(result))


def test_the_launch_test_passes(windows, driver, shop):
    probe = windows.report("probe", env={"TEST_DRIVER_GPUS": "86,89"})
    assert (probe.code, probe.json["launch"]["driver"]["version"], len(probe.json["launch"]["devices"])) == (
        0,
        "576.02",
        2,
    )
    shop.link("kernels.dll", fatbins=[shop.fatbin("k", "sm_80")])
    result = windows.report("scan", "kernels.dll", cwd=shop.folder, env={"TEST_DRIVER_LOG": "driver.log"})
    assert (result.code, result.json["launch"]["status"], result.statuses("kernels.dll")) == (
        0,
        "passed",
        ["native"],
    )
    assert "load own on 0 EAGER" in (shop / "driver.log").read_text()


@pytest.mark.parametrize(
    "variables, rule, words",
    [
        ({"TEST_DRIVER_SCRIPT": "cuInit=999"}, "launch-failed", "Event Viewer"),
        ({"TEST_DRIVER_SCRIPT": "cuInit=803"}, "driver-mismatch", "nvcuda.dll"),
        (
            {"TEST_DRIVER_SCRIPT": "cuLaunchKernel=hang"},
            "launch-failed",
            "hung in cuLaunchKernel: no answer in 3 s",
        ),
        (
            {"TEST_DRIVER_SCRIPT": "cuCtxSynchronize=crash"},
            "launch-failed",
            "crashed in cuCtxSynchronize: access violation",
        ),
        ({"CUDA_VISIBLE_DEVICES": "-1"}, "no-visible-gpu", "$env:CUDA_VISIBLE_DEVICES = $null"),
    ],
)
def test_a_driver_that_fails(windows, driver, variables, rule, words):
    result = windows.report("probe", "--launch-timeout", "3", env=variables)
    assert (result.code, result.alarms) == (1, [(rule, "error")])
    assert words in result.text_of(rule) and not LINUX_ADVICE.search(advice_in(result))


def test_doctor_finds_each_kind_of_python(windows, python, shop):
    def found(*arguments, env=None, cwd=None):
        result = windows.report("doctor", *arguments, "--gpu", "8.6", env=env, cwd=cwd)
        assert "environment" in result.json, result
        return result.json["environment"]["prefix"].replace("/", "\\")

    base, venv = windows.spelt(python.parent), windows.spelt(shop / "my venv")
    make_venv(windows, python, shop / "my venv")
    assert windows.cudalink("doctor").code == 2
    assert (
        found(env={"VIRTUAL_ENV": venv, "CONDA_PREFIX": base, "WINEPATH": f"{venv}\\Scripts;{base}"}) == venv
    )
    assert (
        found(env={"VIRTUAL_ENV": venv, "CONDA_PREFIX": base, "WINEPATH": f"{base};{venv}\\Scripts"}) == base
    )
    shop.write("Microsoft/WindowsApps/python.exe", "")
    assert found(env={"WINEPATH": f"{windows.spelt(shop / 'Microsoft/WindowsApps')};{venv}\\Scripts"}) == venv

    embedded = shop / "portable/python_embeded"
    for name in ["python.exe", "python312.dll"]:
        shop.copy(python.parent / name, embedded / name)
    shop.write(embedded / "python312._pth", "python312.zip\n.\nimport site\n")
    (shop / "portable/ComfyUI").mkdir()
    assert found(cwd=shop / "portable/ComfyUI", env={"WINEPATH": base}) == windows.spelt(embedded)
    assert found(windows.spelt(shop / "portable")) == windows.spelt(embedded)

    windows.run("reg", "add", r"HKCU\Software\Python\PythonCore\3.12\InstallPath", "/ve", "/d", base + "\\")
    assert found() == found("py") == found("3.12") == base
    assert windows.cudalink("doctor", "3.1").code == 2


def test_an_imitation_of_the_stores_python(windows, python, shop):
    family = "PythonSoftwareFoundation.Python.3.12"
    prefix = shop / f"WindowsApps/{family}_3.12.2800.0_x64__qbz5n2kfra8p0"
    for name in ["python.exe", "python312.dll", "Lib/os.py"]:
        shop.copy(python.parent / name, prefix / name)
    (prefix / "Lib/site-packages").mkdir()
    local = next(windows.drive.glob("users/*/AppData/Local"))
    site = local / f"Packages/{family}_qbz5n2kfra8p0/LocalCache/local-packages/Python312/site-packages"
    shop.write(site / "torch/__init__.py", "")
    shop.write(site / "torch/version.py", "__version__ = '2.8.0+cpu'\ncuda = None\n")
    result = windows.report("doctor", windows.spelt(prefix), "--gpu", "8.6")
    assert ("cpu-only-build", "error") in result.alarms


def test_a_compressed_package_and_an_image(windows, shop):
    library = shop.library("lib/libk.so", "", "-nostdlib", fatbins=[shop.fatbin("k", "sm_80")])
    Image(shop).layer("COPY", {"libk.so": library}).copy("docker-archive:image.tar:app:1")
    # So large that it needs the scratch file.
    os.truncate(library, 100 << 20)
    shop.run("tar", "-caf", "k.tar.zst", "lib")
    for name in ["image.tar:app:1", "k.tar.zst"]:
        assert windows.report("scan", windows.spelt(shop / name), "--gpu", "t4,a100").statuses("libk.so") == [
            "none",
            "native",
        ]


def test_the_wheel_in_a_venv_with_cpu_torch(windows, python, shop):
    venv = make_venv(windows, python, shop / "it's a venv")
    pip = windows.spelt(bundled_pip(python.parent))
    windows.run(venv, pip, "install", "--no-index", windows.spelt(packages_for("win-64")[0]))
    assert not list(venv.parent.glob("*.dll"))
    add_cpu_torch(venv.parent.parent)
    doctor = ["doctor", "--gpu", "RTX 4090@576.02", "--format=json"]
    result = Result(windows.run(venv, "-m", "cudalink", *doctor, check=False))
    assert result.alarms == [("cpu-only-build", "error")] and not LINUX_ADVICE.search(advice_in(result))

    # PowerShell takes a function of that name in place of the program.
    (plan,) = result.plan
    name = windows.spelt(venv).replace("'", "''")
    shown = in_powershell(
        f"function Show {{ $args -join '|' }}; {plan.replace(f"& '{name}'", 'Show')}", cwd=shop.folder
    )
    assert re.fullmatch(
        r"-m\|pip\|uninstall\|-y\|torch\n-m\|pip\|install\|torch==\S+\|--index-url\|https://\S+\n", shown
    ), plan

    # A notebook's kernel starts the command through cmd, and its environment is not the activated one.
    variables = {"JPY_PARENT_PID": 1, "CONDA_PREFIX": windows.spelt(python.parent)}
    for program in [venv.parent / "cudalink.exe", windows.program]:
        cell = f"import subprocess; subprocess.call({[windows.spelt(program), *doctor]!r}, shell=True)"
        assert Result(windows.run(venv, "-c", cell, env=variables)).alarms == result.alarms


def test_real_triton_compiles_only_where_it_is_said_to(windows):
    python = windows.install_python("Triton312")
    windows.install_packages(python, "--no-deps", "triton-windows==3.2.0.post21")
    windows.install_packages(python, "setuptools")
    build = (
        "import os; from triton.runtime.build import _build; source = os.path.abspath('m.c');"
        "open(source, 'w').write('#include <Python.h>\\nvoid* f(){return PyLong_FromLong(1);}');"
        "_build('m', source, os.getcwd(), [], [], [])"
    )

    def chain():
        (found,) = windows.report("doctor", windows.spelt(python), "--gpu", "a100").json["environment"][
            "toolchains"
        ]
        return found

    ptxas = chain()["tools"][0]
    assert f"release {ptxas['version']}," in windows.run(ptxas["path"], "--version").stdout
    for gone in [None, "libs", "include"]:
        if gone:
            (python.parent / gone).rename(python.parent / "gone")
        real = windows.run(python, "-c", build, check=False, cwd=python.parent)
        assert chain()["can_compile"] == (real.returncode == 0) == (gone != "include"), real.stderr
        if gone:
            (python.parent / "gone").rename(python.parent / gone)
