"""Versions: of the libraries that load, and of the packages that GPU packages require."""

import itertools
import sys

import pytest
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from python_environments import Venv
from support import RPATH

UNMET = "unmet-requirement"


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


def named_in_findings(result):
    """The packages whose requirements are unmet, however lightly."""
    findings = [finding for finding in result.json["findings"] if finding["rule"] == UNMET]
    return {subject["package"] for finding in findings for subject in finding["subjects"]}


def test_versions_meet_specifiers_as_in_the_packaging_library(venv):
    versions = ["2.10.0", "2.10", "2.10.1", "2.10.0.post1", "2.10.0+cu128", "2.9.9", "3.0", "1!1.0"]
    specifiers = [">2.10.0a0", ">2.10", ">=2.10.0.dev1,<3", "<2.10.0rc1", "==2.10.*", "==2.10.0", "!=2.10.*"]
    specifiers += ["~=2.9", "~=2.10.0", "<=2.10.0", "==2.10.0+cu126", ">=2.10.0.post1", "===2.10", "< 2.10.1"]
    unmet = set()
    for number, (version, specifier) in enumerate(itertools.product(versions, specifiers)):
        venv.install_package(f"base{number}-cuda", version=version)
        venv.install_package(f"user{number}-cuda", requires=[f"base{number}-cuda{specifier}"])
        if not SpecifierSet(specifier).contains(version, prereleases=True):
            unmet.add(f"user{number}-cuda")
    assert 30 < len(unmet) < 90 and named_in_findings(venv.doctor()) == unmet


def test_markers_hold_as_in_the_packaging_library(venv):
    markers = [
        'sys_platform == "linux"',
        "sys_platform == 'win32'",
        'platform_system != "Windows" and platform_machine == "x86_64"',
        'platform_machine == "aarch64" or (os_name == "posix" and python_version >= "3.9")',
        'platform_machine == "aarch64" or os_name == "nt" and python_version >= "3.9"',
        f'python_version < "3.{sys.version_info.minor}"',
        f'python_version <= "3.{sys.version_info.minor}"',
        '"linux" in sys_platform',
        'platform_machine not in "x86_64 AMD64"',
        'implementation_name == "cpython"',
        'extra == "gpu"',
    ]
    for number, marker in enumerate(markers):
        venv.install_package(f"user{number}-cuda", requires=[f"absent{number}-cuda; {marker}"])
    holding = {f"user{number}-cuda" for number, each in enumerate(markers) if Marker(each).evaluate()}
    assert named_in_findings(venv.doctor()) == holding


def test_an_extra_counts_only_where_a_package_asks_for_it(venv):
    venv.install_package("arrays-cuda", requires=['nvidia-cutensor-cu12; extra == "Tensor_Ops"'])
    assert venv.doctor().alarms == []
    venv.install_package("app", requires=["arrays-cuda[tensor-ops]"])
    assert "nvidia-cutensor-cu12" in venv.doctor().finding(UNMET)["message"]


class TestTypedExtra:
    """pip records no extra that the user typed. No machine has CUDA 79, so none of its own can stand in."""

    WHEELS = ("nvidia-cuda-nvrtc-cu79", "nvidia-cuda-nvcc-cu79", "nvidia-nvjitlink-cu79")

    def install(self, venv, *installed):
        requires = [f'{wheel}; extra == "{extra}"' for wheel in self.WHEELS for extra in ("cu79", "more")]
        code = "import ctypes\ndef start(): ctypes.CDLL('libcuda.so.1')"
        venv.install_package("jit", code, requires=[*requires, 'nvidia-mathdx-cu79; extra == "more"'])
        metadata = venv / "jit-1.0.dist-info/METADATA"
        metadata.write_text("Provides-Extra: more\nProvides-Extra: cu79\n" + metadata.read_text())
        for wheel in installed:
            venv.install_package(wheel)

    @pytest.mark.parametrize("installed", [WHEELS, WHEELS[1:2], ()], ids=["all", "one", "none"])
    def test_is_not_demanded_of_who_has_it_whole_or_not_at_all(self, venv, installed):
        self.install(venv, *installed)
        assert venv.doctor().alarms == []

    def test_shows_in_its_other_wheels(self, venv):
        self.install(venv, *self.WHEELS[:2])
        finding = venv.doctor().finding(UNMET)
        assert (finding["severity"], finding["confidence"]) == ("warning", "inferred")
        assert self.WHEELS[2] in finding["message"]

    def test_without_its_compiler_fails_unless_the_system_has_one(self, venv, shop):
        self.install(venv, *self.WHEELS[1:])
        result = venv.doctor()
        assert (result.alarms, result.packages["jit"]) == ([(UNMET, "error")], "fails")
        shop.library("libnvrtc.so.79")
        assert venv.doctor(env={"LD_LIBRARY_PATH": shop.folder}).alarms == []


def test_a_failure_shows_in_each_package_that_needs_it(venv):
    code = 'def load(): load_nvidia_dynamic_lib("cusparseLt")'
    venv.install_package("storage-cuda", code, requires=["nvidia-cusparselt-cu12"])
    venv.install_package("tables-cuda", requires=["storage-cuda"])
    venv.install_package("frames-cuda", requires=["tables-cuda"])
    result = venv.doctor()
    assert result.alarms == [(UNMET, "error")]
    statuses = [result.packages[f"{name}-cuda"] for name in ("storage", "tables", "frames")]
    assert statuses == ["fails", "degraded", "degraded"]


def test_requirements_that_do_not_bear_on_gpu_code_are_left_to_pip(venv, kernels):
    venv.install_package("requests", version="1.0")
    venv.install_extension("ops", fatbins=[kernels], requires=["requests>=2", "tqdm"])
    assert venv.doctor().json["findings"] == []


def test_a_required_wheel_with_a_library_has_gone(venv, kernels):
    pool = venv.library("libpool/lib64/libpool.so")
    venv.install_package("libpool", version="26.10")
    venv.library("frames/libframes.so", "", pool, RPATH + "$ORIGIN/../libpool/lib64", fatbins=[kernels])
    code = "import ctypes; ctypes.CDLL(__path__[0] + '/libframes.so')"
    venv.install_package("frames", code, requires=["libpool==26.10.*"])
    assert venv.error_of("import frames") == "" and venv.doctor().alarms == []
    venv.remove("libpool", "libpool-*")
    result = venv.doctor()
    assert "libpool.so" in venv.error_of("import frames")
    assert (result.alarms, result.packages["frames"]) == ([(UNMET, "error")], "fails")


@pytest.mark.parametrize("version, severity", [("12.9", None), ("12.1", "warning"), ("13.2", "error")])
def test_compiled_code_is_bound_to_the_major_version_that_it_requires(venv, kernels, version, severity):
    venv.install_package("cuda-bindings", version=version)
    venv.install_extension("ops", fatbins=[kernels], requires=["cuda-bindings>=12.9,<13"])
    assert venv.doctor().alarms == ([(UNMET, severity)] if severity else [])


def test_an_absent_package_that_a_cython_module_takes_functions_from_is_an_error(venv, kernels):
    venv.install_extension("ops", fatbins=[kernels], requires=["cuda-bindings"])
    assert venv.doctor().alarms == [(UNMET, "warning")]
    texts = 'const char* texts[] = {"cuda.bindings.cyruntime", "%.200s does not export expected C function"};'
    venv.install_extension("ops", texts, fatbins=[kernels], requires=["cuda-bindings"])
    assert venv.doctor().alarms == [(UNMET, "error")]


@pytest.mark.parametrize(
    "torch, numpy, is_unmet",
    [("1.13.1", "2.2.6", True), ("1.13.1", "1.26.4", False), ("2.10.0", "2.2.6", False)],
)
def test_numpy_2_under_a_framework_for_numpy_1(venv, kernels, torch, numpy, is_unmet):
    venv.install_torch(torch, kernels=kernels)
    venv.install_package("numpy", version=numpy)
    assert [rule for rule, _ in venv.doctor().alarms] == [UNMET] * is_unmet


class TestLibraryTooOld:
    """No machine has cuDNN 99, so none of its own can stand in."""

    def install(self, venv, kernels, release, requirement):
        cudnn = venv.nvidia_wheel("nvidia-cudnn-cu12", release, "cudnn/lib/libcudnn.so.99")
        run_path = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../nvidia/cudnn/lib"
        venv.install_extension("ops", "", cudnn, run_path, fatbins=[kernels], requires=[requirement])

    @pytest.mark.parametrize(
        "release, requirement, is_too_old",
        [
            ("99.1.0.70", "nvidia-cudnn-cu12==99.10.2", True),
            ("99.1.0.70", 'nvidia-cudnn-cu12>=99.8,<100; extra == "and-cuda"', True),
            ("99.10.0", "nvidia-cudnn-cu12==99.10.2", False),
            ("99.12.0", "nvidia-cudnn-cu12==99.10.2", False),
        ],
    )
    def test_a_wheel(self, venv, kernels, release, requirement, is_too_old):
        self.install(venv, kernels, release, requirement)
        assert [rule for rule, _ in venv.doctor().alarms] == ["library-too-old"] * is_too_old

    def test_the_copy_that_really_loads_is_the_one_judged(self, venv, kernels, shop):
        self.install(venv, kernels, "99.10.2", "nvidia-cudnn-cu12==99.10.2")
        shop.library("libcudnn.so.99").rename(shop / "libcudnn.so.99.1.0")
        (shop / "libcudnn.so.99").symlink_to("libcudnn.so.99.1.0")
        path = {"LD_LIBRARY_PATH": shop.folder}
        is_mapped = "import ops; assert 'libcudnn.so.99.1.0' in open('/proc/self/maps').read()"
        assert venv.error_of(is_mapped, env=path) == "" and venv.doctor().alarms == []
        text = venv.doctor(env=path).text_of("library-too-old")
        assert "99.1.0" in text and "LD_LIBRARY_PATH" in text
