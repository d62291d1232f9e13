"""The smallest of the environments that ./dev stacks tries."""

import pytest
from stacks.catalogue import STACKS
from stacks.installation import installed
from stacks.trial import Trial


@pytest.mark.parametrize("name", ["faster-whisper", "numba", "openmm", "warp"])
def test_doctor_and_scan_agree_with_the_import(name):
    with installed(STACKS[name]) as installation:
        assert Trial(installation).run().faults == []
