"""Starting a run's services, and removing those of a run that was killed.

Backends are imported when chosen: a project with no services pays for none of their libraries.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gate.project.config import Config
from gate.services.interface import Stack
from gate.services.shares import Backend
from gate.services.stack import ServiceStack
from gate.system import interrupts
from gate.system.scratch import RunFolder
from gate.system.workdir import Workdir


@contextmanager
def open_stack(
    config: Config, workdir: Workdir, run: RunFolder, *, origin: Path, jobs: int = 1
) -> Iterator[Stack]:
    """`origin` is the project's folder in the user's own tree. `jobs` worlds may be open at once."""
    if config.services or config.app:
        from gate.services.net import require_loopback

        require_loopback()
    started = ExitStack()
    try:
        backend = _start(config, workdir, run, origin, jobs, started) if config.services else Backend("none")
        if (app := config.app) and not backend.app:
            from gate.services.app import run_app

            backend.app = lambda workdir, log, _shares: run_app(app, workdir, log)
        yield ServiceStack(config, backend)
    finally:
        with interrupts.held():
            started.close()


def release(run: RunFolder) -> None:
    """Stops and removes whatever a dead run had started."""
    from gate.services import external, programs
    from gate.services.compose import leftovers

    programs.stop_daemons(run)
    external.release(run)
    leftovers.release(run)
    for link in run.folder.glob("elsewhere-*"):
        from gate.services.kinds.postgres.local import remove_elsewhere

        remove_elsewhere(link)


def _start(
    config: Config, workdir: Workdir, run: RunFolder, origin: Path, jobs: int, started: ExitStack
) -> Backend:
    from gate.services.choose_backend import choose

    choice = choose(config, workdir)
    if choice.backend == "compose":
        from gate.services.compose.backend import start

        return start(config, workdir, run, origin, started)
    if choice.backend == "external":
        from gate.services import external

        return external.start(config, workdir, run, jobs, started)
    from gate.services import native

    return native.start(config, run, choice.reason, started)
