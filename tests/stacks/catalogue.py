"""The stacks of stacks.toml."""

from dataclasses import dataclass, field
from pathlib import Path

import tomllib

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Stack:
    """stacks.toml describes the fields."""

    name: str
    use: str
    packages: dict[str, str]
    python: str = "3.11"
    gpu: str = "a100@595"
    lacks: list[str] = field(default_factory=list)
    findings: list[dict[str, str]] = field(default_factory=list)

    @property
    def pins(self) -> Path:
        return HERE / "pins" / f"{self.name}.txt"


STACKS = {name: Stack(name, **row) for name, row in tomllib.loads((HERE / "stacks.toml").read_text()).items()}
