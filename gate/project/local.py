"""`.gate/local/`: logs, locks and caches. Deleting it loses nothing that matters."""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

LOCAL = ".gate/local"

_RUNS_WITH_LOGS = 30


def local_folder(project: Path, name: str = "") -> Path:
    """Creates it, with the files that make git and Prettier ignore it."""
    folder, ignore = _paths(project, name)
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        if ignore.stat().st_size:
            return folder
    ignore.write_text("*\n")
    # Prettier reads only the top .gitignore. With these settings it passes over every file here.
    ignore.with_name(".prettierrc").write_text('{ "requirePragma": true, "parser": "markdown" }\n')
    return folder


def can_write_in(folder: Path) -> bool:
    """Or create it, if it is not there yet."""
    return os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK)


def new_log_folder(project: Path, run_id: str) -> Path:
    """Its path. The first log creates it, so a run that is refused leaves nothing behind."""
    from gate.system.scratch import remove_tree, scratch_area

    logs = project / LOCAL / "logs"
    if not can_write_in(logs):
        # `verify` and `try` write nothing else, so they can do without a writable tree.
        logs = scratch_area("logs")
    for old in sorted(logs.glob("*"))[:-_RUNS_WITH_LOGS]:
        # By name, since a run's folder exists for as long as the run does.
        if not _is_live(old.name.rpartition("-")[2]):
            remove_tree(old)
    return logs / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{run_id}"


@cache
def _paths(project: Path, name: str) -> tuple[Path, Path]:
    """Asked for twice with every command, and joining paths costs more than looking at the disk."""
    return project / LOCAL / name, project / LOCAL / ".gitignore"


def _is_live(run_id: str) -> bool:
    from gate.system.scratch import scratch_area

    return (scratch_area("runs") / run_id).exists()
