"""What a backend is made of: servers, each of which gives every world a share of itself."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from gate.services.usage import Usage
from gate.services.variables import Address
from gate.system.errors import BrokenEnvironment
from gate.system.workdir import Workdir


class Share:
    """One world's part of one service. On its own, a service that cannot be observed."""

    def __init__(self, service: str, address: Address) -> None:
        self.service = service
        self.address = address

    def keep(self) -> str | None:
        """Preserves the contents, and returns what `Server.share` needs in order to copy them."""
        return None

    def start_counting(self) -> None:
        pass

    def stop_counting(self) -> None:
        """Called before the app stops, and perhaps again later."""

    def leave_app_alone(self) -> None:
        """Called once counting has stopped, while the app runs: a chance to see what it does unasked."""

    def usage(self) -> Usage:
        return unobserved(self.service, "this backend cannot see its traffic")


class Server(Protocol):
    def share(self, kept: str | None) -> AbstractContextManager[Share]: ...

    def ensure_alive(self) -> None: ...


Shares = Mapping[str, Share]
AppRunner = Callable[[Workdir, Path, Shares], AbstractContextManager[Mapping[str, str]]]
"""Takes a workdir whose environment already reaches the world, and yields what the app adds to it."""


@dataclass
class Backend:
    name: str
    servers: dict[str, Server] = field(default_factory=dict)
    app: AppRunner | None = None
    env: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    checks: Sequence[Callable[[], None]] = ()
    """Each raises BrokenEnvironment if a process or container has died."""


def counted(service: str, noun: str, count: int, **more: int) -> Usage:
    summary = f"{count} {noun.removesuffix('s') if count == 1 else noun}"
    return Usage(service, {noun: count, **more}, count > 0, summary)


def unobserved(service: str, reason: str) -> Usage:
    return Usage(service, {}, None, f"not observed ({reason})")


def would_not_start(service: str, reason: str, tail: str = "", fix: str = "") -> BrokenEnvironment:
    return BrokenEnvironment(
        f"the service {service} would not start: {reason}",
        why="Checks run against real services. Without them there is no verdict on the work.",
        fix=fix or "Mend what its log complains of, then run again. `gate doctor` checks this machine.",
        tail=tail,
    )


def died(service: str, reason: str, tail: str = "") -> BrokenEnvironment:
    return BrokenEnvironment(
        f"the service {service} stopped working during the run: {reason}",
        why="A check that fails for want of a service says nothing about the work.",
        fix="Run again. If a check stops the services, have it leave them alone where GATE_RUN is set.",
        tail=tail,
    )
