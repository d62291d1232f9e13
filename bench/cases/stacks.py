"""doctor on large environments from PyPI, each installed for its turn."""

from harness import CUDALINK, compare, measure_in_turns
from stacks.catalogue import STACKS
from stacks.installation import installed


def beside_import(name: str, title: str, times: float) -> bool:
    with installed(STACKS[name]) as installation:
        # The first run leaves the bytecode that a used environment has.
        python = ("/usr/bin/env", "-u", "PYTHONDONTWRITEBYTECODE", installation.python)
        doctor = (CUDALINK, "doctor", installation.prefix, "--gpu", "a100")
        ours, peer = measure_in_turns(doctor, (*python, "-c", f"import {name}"))
    return compare(f"doctor on {title}", ours, f"python -c 'import {name}'", peer, times=times, mebibytes=256)


def run() -> bool:
    return all([beside_import("vllm", "vLLM", 10), beside_import("tensorflow", "TensorFlow", 5)])
