"""Measures commands, and prints them beside their targets."""

import os
import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["CUDALINK_BUILD"])
CUDALINK = BUILD / "bin/cudalink"
RUNS = 9


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def environment(name: str) -> Path:
    return Path(subprocess.check_output([TOP / "dev", "env", name], text=True).strip())


def summary(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))


def measure(*command: str | Path, runs: int = RUNS, exit_code: int = 0) -> Cost:
    """The median wall time and the highest resident memory. With several runs, one more warms the
    file cache."""
    costs = []
    for _ in range(runs + (runs > 1)):
        seconds, kibibytes, status = subprocess.check_output([BUILD / "bin/measure", *command]).split()
        if int(status) != exit_code:
            raise RuntimeError(f"{command} ended with {int(status)}, not {exit_code}")
        costs.append(Cost(float(seconds), int(kibibytes) / 1024))
    return summary(costs[-runs:])


def measure_in_turns(ours: Sequence[str | Path], peer: Sequence[str | Path]) -> tuple[Cost, Cost]:
    """For commands of very different length, which a change in the machine's load would hit unevenly."""
    # The first round warms the caches.
    rounds = [(measure(*ours, runs=1), measure(*peer, runs=1)) for _ in range(1 + RUNS)][1:]
    return summary([each for each, _ in rounds]), summary([each for _, each in rounds])


def show(title: str, costs: dict[str, Cost]) -> None:
    print(title)
    for name, cost in costs.items():
        print(f"  {name:<28}{cost.seconds * 1000:>12,.1f} ms{cost.mebibytes:>10,.1f} MiB", flush=True)


def compare(
    title: str, ours: Cost, peer_name: str, peer: Cost, *, times: float, mebibytes: float | None = None
) -> bool:
    """Whether cudalink is at least `times` as fast as its peer, within the memory."""
    show(title, {"cudalink": ours, peer_name: peer})
    ratio = peer.seconds / ours.seconds
    met = ratio >= times and (mebibytes is None or ours.mebibytes <= mebibytes)
    memory = "" if mebibytes is None else f", in {mebibytes:g} MiB"
    print(f"  {ratio:,.1f} times as fast; target {times:g}{memory}: {'met' if met else 'MISSED'}\n")
    return met
