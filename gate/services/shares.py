"""What a backend is made of: servers, each of which gives every world a share of itself."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

from gate.services.usage import Usage
from gate.system.errors import BrokenEnvironment
from gate.system.workdir import Workdir


@dataclass(frozen=True)
class Address:
    """Where a share is reached."""

    fields: Mapping[str, str] = field(default_factory=dict)
    """What templates may name: `host`, `port`, `url` and so on."""
    ports: Mapping[int, int] = field(default_factory=dict)
    """The service's own port numbers, to those it is reached on."""
    standard: Mapping[str, str] = field(default_factory=dict)
    """Exported without being asked for."""


class Share:
    """One world's part of one service. On its own, a service that cannot be observed."""

    container: str | None = None
    """The Compose service behind it, where that may be a twin of the configured one."""

    def __init__(self, service: str, address: Address) -> None:
        self.service = service
        self.address = address

    def address_in_stack(self, host: str, ports: Sequence[int]) -> Address:
        """As another container reaches it. `ports` are its container's own."""
        fields = {"host": host} | ({"port": str(ports[0])} if ports else {})
        return Address(fields, {port: port for port in ports})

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


class Unwatched:
    """A server that the gate does not run, and that all worlds share."""

    def __init__(self, service: str, address: Address) -> None:
        self._share = Share(service, address)

    def share(self, kept: str | None) -> AbstractContextManager[Share]:
        return nullcontext(self._share)

    def ensure_alive(self) -> None:
        pass


class Unavailable(BrokenEnvironment):
    """A service cannot be started here."""

    services: tuple[str, ...] = ()

    def of_services(self, *names: str) -> Self:
        self.services = names
        return self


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
    once_prepared: list[Callable[[], None]] = field(default_factory=list)
    """Called when the compose file's jobs have put their data into the servers."""
    checks: list[Callable[[], None]] = field(default_factory=list)
    """Each raises BrokenEnvironment if a process or container has died."""


def counted(service: str, noun: str, count: int, **more: int) -> Usage:
    summary = f"{count} {noun.removesuffix('s') if count == 1 else noun}"
    return Usage(service, {noun: count, **more}, count > 0, summary)


def unobserved(service: str, reason: str) -> Usage:
    return Usage(service, {}, None, f"not observed ({reason})")


def would_not_start(service: str, reason: str, tail: str = "", fix: str = "") -> Unavailable:
    return Unavailable(
        f"the service {service} would not start: {reason}",
        why="Checks run against real services. Without them there is no verdict on the work.",
        fix=fix or "Mend what its log complains of, then run again. `gate doctor` checks this machine.",
        tail=tail,
    ).of_services(*service.split(", "))


def died(service: str, reason: str, tail: str = "") -> BrokenEnvironment:
    return BrokenEnvironment(
        f"the service {service} stopped working during the run: {reason}",
        why="A check that fails for want of a service says nothing about the work.",
        fix="Run again. If a check stops the services, have it leave them alone where GATE_RUN is set.",
        tail=tail,
    )
