"""Starting a run's services, and removing those of a run that was killed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from gate.model.config import Config
from gate.model.usage import Usage
from gate.services.interface import Snapshot, Stack, World
from gate.workspace.scratch import Run
from gate.workspace.site import Site


@contextmanager
def open_stack(config: Config, site: Site, run: Run, *, origin: Path, jobs: int = 1) -> Iterator[Stack]:
    """`origin` is the project's folder in the user's own tree. `jobs` worlds may be open at once."""
    yield _NoServices()


def release(run: Run) -> None:
    """Stops and removes whatever a dead run had started."""


class _NoServices:
    backend = "none"
    notes: Sequence[str] = ()
    secrets: frozenset[str] = frozenset()

    @property
    def env(self) -> Mapping[str, str]:
        return {}

    def world(self, snapshot: Snapshot | None = None) -> AbstractContextManager[World]:
        return nullcontext(self)

    def ensure_alive(self) -> None:
        pass

    def snapshot(self) -> Snapshot:
        return self

    def app(self, site: Site, log: Path) -> AbstractContextManager[Mapping[str, str]]:
        return nullcontext({})

    def start_counting(self) -> None:
        pass

    def usage(self, services: Sequence[str]) -> list[Usage]:
        return []
