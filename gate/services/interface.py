"""What the rest of the gate knows about services, whichever backend runs them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from gate.services.shares import Address
from gate.services.usage import Usage
from gate.system.errors import GateError
from gate.system.workdir import Workdir


class AppFailed(GateError):
    """The app under test did not build or come up. Unlike a broken service, a verdict on the work."""


class NotStarted(AppFailed):
    """A copy's app or migrations would not have kept to the run's services. That says nothing of the work."""


class Snapshot(Protocol):
    """The contents of a world's databases, to copy from."""


class World(Protocol):
    """Databases and a mailbox that nobody else is using."""

    @property
    def env(self) -> Mapping[str, str]:
        """What commands need in order to reach it."""

    @property
    def addresses(self) -> Mapping[str, Address]:
        """By service."""

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """`inherited` with `env` added, less the variables that lead to the developer's own servers."""

    def snapshot(self) -> Snapshot:
        """Valid until the stack stops. The world must not be used afterwards."""

    def app(self, workdir: Workdir, log: Path) -> AbstractContextManager[Mapping[str, str]]:
        """Runs the workdir's app against this world, and yields APP_URL; nothing where there is no app.

        `log` holds the app's output by the time the block ends. Raises AppFailed.
        """

    def start_counting(self) -> None:
        """What happened until now, such as the app's start, is left out of `usage`."""

    def usage(self, services: Sequence[str]) -> list[Usage]:
        """What each named service saw. Called after the app has stopped."""


class Stack(Protocol):
    """The configured services, started once for a run. Safe to use from several threads."""

    @property
    def backend(self) -> str:
        """For the output and the record: `compose`, `native`, `external`, `sqlite` or `none`."""

    @property
    def notes(self) -> Sequence[str]:
        """What the reader of a report must know, such as a fallback in use."""

    @property
    def absent(self) -> Mapping[str, str]:
        """The services that were left out, each with the reason."""

    @property
    def secrets(self) -> frozenset[str]:
        """Values that must reach no record or report."""

    def world(self, snapshot: Snapshot | None = None) -> AbstractContextManager[World]:
        """An empty mailbox, with copies of the snapshot's databases or else empty ones."""

    def ensure_alive(self) -> None:
        """Raises BrokenEnvironment if a service has died: a failed check then says nothing of the work."""
