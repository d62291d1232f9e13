"""What most tests of Python packages start from. A file that needs another defines its own."""

import pytest
from python_environments import Venv


@pytest.fixture(scope="module")
def kernels(module_shop):
    return module_shop.fatbin("k", "sm_80")


@pytest.fixture
def venv(tmp_path):
    return Venv.create(tmp_path / "env")
