"""What `gate doctor` found."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gate.system.errors import Exit, GateError


class Tool(NamedTuple):
    name: str
    present: bool
    detail: str
    fix: str | None = None
    """How to get it, where it is missing."""


@dataclass(slots=True)
class Checkup:
    tools: list[Tool] = field(default_factory=list)
    backend: str | None = "none"
    """None where the services could not start."""
    reason: str = ""
    notes: list[str] = field(default_factory=list)
    obstacles: list[GateError] = field(default_factory=list)
    """What would stop a run of this project. A missing tool that it does not need is none."""

    @property
    def exit_code(self) -> Exit:
        return max((obstacle.exit_code for obstacle in self.obstacles), default=Exit.OK)
