"""Worlds, made of one share of each of a backend's servers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from gate.project.config import Config
from gate.services.interface import AppFailed, Snapshot, World
from gate.services.shares import Backend, Shares, unobserved
from gate.services.usage import Usage
from gate.services.variables import exports, without_inherited
from gate.system import interrupts
from gate.system.errors import BrokenEnvironment
from gate.system.workdir import Workdir

NOT_CONFIGURED = "not configured"


class ServiceStack:
    def __init__(self, config: Config, backend: Backend, absent: Mapping[str, str]) -> None:
        self._config = config
        self.absent = absent
        self._backend = backend
        self.backend = backend.name
        self.notes = backend.notes
        self.secrets = frozenset(filter(None, backend.secrets))

    @contextmanager
    def world(self, snapshot: Snapshot | None = None) -> Iterator[World]:
        kept = cast(Mapping[str, str | None], snapshot or {})
        opened = ExitStack()
        try:
            with _blaming_the_dead(self._backend):
                servers = self._backend.servers.items()
                shares = {
                    name: opened.enter_context(server.share(kept.get(name))) for name, server in servers
                }
            yield ServiceWorld(self._config, self._backend, shares)
        finally:
            with interrupts.held():
                opened.close()

    def ensure_alive(self) -> None:
        _ensure_alive(self._backend)


class ServiceWorld:
    def __init__(self, config: Config, backend: Backend, shares: Shares) -> None:
        self._config = config
        self._backend = backend
        self._shares = shares
        self.addresses = {name: share.address for name, share in shares.items()}
        self.env = backend.env | exports(config.services, self.addresses)

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        return without_inherited(inherited, self._config.services) | self.env

    def snapshot(self) -> Snapshot:
        with _blaming_the_dead(self._backend):
            return {name: share.keep() for name, share in self._shares.items()}

    @contextmanager
    def app(self, workdir: Workdir, log: Path) -> Iterator[Mapping[str, str]]:
        with ExitStack() as running:
            added: Mapping[str, str] = {}
            if self._backend.app:
                workdir = workdir._replace(env=self.environment(workdir.env))
                with _blaming_the_dead(self._backend):
                    added = running.enter_context(self._backend.app(workdir, log, self._shares))
            yield added
            # What the app does from here on is not the verification's doing.
            self._stop_counting()
            for share in self._shares.values() if self._backend.app else ():
                share.leave_app_alone()

    def start_counting(self) -> None:
        with _blaming_the_dead(self._backend):
            for share in self._shares.values():
                share.start_counting()

    def usage(self, services: Sequence[str]) -> list[Usage]:
        self._stop_counting()
        with _blaming_the_dead(self._backend):
            return [self._usage_of(name) for name in dict.fromkeys(services)]

    def _stop_counting(self) -> None:
        for share in self._shares.values():
            share.stop_counting()

    def _usage_of(self, name: str) -> Usage:
        if name in self._shares:
            return self._shares[name].usage()
        apps = ["app", *(service.name for service in self._config.services if service.kind == "app")]
        if self._config.app and name in apps:
            return unobserved(name, "requests to an app that runs as a process are not counted")
        return Usage(name, {}, False, NOT_CONFIGURED)


def _ensure_alive(backend: Backend) -> None:
    for check in backend.checks:
        check()
    for server in backend.servers.values():
        server.ensure_alive()


@contextmanager
def _blaming_the_dead(backend: Backend) -> Iterator[None]:
    """A dead server's log says more than a refused connection, and excuses an app that needed it."""
    try:
        yield
    except (BrokenEnvironment, AppFailed):
        _ensure_alive(backend)
        raise
