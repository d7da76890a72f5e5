"""Each run's temporary folder. Its lock tells a live run from a dead one."""

import os
import shutil
import signal
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gate.system import interrupts, strays
from gate.system.errors import BrokenEnvironment
from gate.system.locks import locked, locked_if_free


class RunFolder(NamedTuple):
    id: str
    """Exported as GATE_RUN. Lower-case hex, so it fits in any name."""
    folder: Path


def scratch_area(name: str, parent: Path | None = None) -> Path:
    """A folder of this user's outside every repository. Others may pass through it but not list it."""
    root = (parent or Path(tempfile.gettempdir())).resolve() / f"gate-{os.getuid()}"
    for folder in (root, root / name):
        # Passable, because as root the database server runs as another user.
        with suppress(FileExistsError):
            folder.mkdir()
            folder.chmod(0o711)
        found = folder.lstat()
        if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
            raise BrokenEnvironment(
                f"{folder} is not a folder of your own",
                why="Checks run there, so nobody else may be able to change it.",
                fix="Remove it, or point TMPDIR at another folder.",
            )
    return root / name


@contextmanager
def new_run() -> Iterator[RunFolder]:
    area = scratch_area("runs")
    run_id = os.urandom(6).hex()
    run = RunFolder(run_id, area / run_id)
    with ExitStack() as stack:
        # Under the area's lock, so that a sweep never sees the folder before it is locked.
        with locked(area):
            run.folder.mkdir()
            run.folder.chmod(0o711)
            stack.enter_context(locked(run.folder))
        try:
            yield run
        finally:
            with interrupts.held():
                end_processes(run)
                remove_tree(run.folder)


def sweep_dead_runs(release_services: Callable[[RunFolder], None]) -> list[str]:
    """Removes what killed runs left behind, and nothing of a live run. Returns the dead runs' ids."""
    area = scratch_area("runs")
    with ExitStack() as stack:
        dead = []
        with locked(area):
            for folder in area.iterdir():
                with suppress(FileNotFoundError):
                    if folder.is_dir() and stack.enter_context(locked_if_free(folder)) and folder.is_dir():
                        dead.append(RunFolder(folder.name, folder))
        for run in dead:
            release_services(run)
            end_processes(run)
            remove_tree(run.folder)
    return [run.id for run in dead]


def end_processes(run: RunFolder) -> None:
    """Kills what the run's commands started outside their process groups."""
    strays.send(signal.SIGKILL, strays.processes_with("GATE_RUN", run.id))


def remove_tree(path: Path) -> None:
    """Removes a file, link or folder, read-only parts included. Never follows a link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent), *(Path(parent, name) for name in folders)):
                if not folder.is_symlink():
                    with suppress(OSError):
                        folder.chmod(0o700)
        shutil.rmtree(path, ignore_errors=True)
