"""The files that commands add to a tree. What one feature's commands leave must not pass the next one's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gate.system.scratch import remove_tree

# Made from this very commit by whichever command needs them first, and slow to make again.
_BUILT_BY_TOOLS = ("__pycache__", ".mypy_cache", ".venv", ".tox", ".nox", "node_modules", "target", ".gradle")


class Leftovers:
    """Whatever comes into a commit's folders from now on.

    Never what comes into a folder that `setup` or the check built, which may not survive a pruning.
    """

    def __init__(self, top: Path, folders: Iterable[str], *, removable: bool) -> None:
        """Nothing is `removable` in the user's own tree."""
        self.top, self._removable = top, removable
        self._before: dict[Path, set[str]] = {}
        self._new: list[Path] = []
        for folder in (top, *(top / name for name in folders)):
            with suppress(OSError):
                self._before[folder] = {*os.listdir(folder), *_BUILT_BY_TOOLS, ".gate"}  # noqa: PTH208

    def collect(self) -> list[Path]:
        """The files that have come since the last call."""
        self._new = []
        for folder, before in self._before.items():
            with suppress(OSError):
                names = set(os.listdir(folder)) - before  # noqa: PTH208
                # A command may have put a link to somewhere else in the folder's place.
                if names and folder.resolve() == folder:
                    self._new += (folder / name for name in names)
                    before.update(names)
        return [file for path in self._new for file in _files_in(path)]

    def remove(self) -> None:
        """Those of the last `collect`."""
        for path in self._new if self._removable else ():
            with suppress(OSError):
                remove_tree(path)
            self._before[path.parent].discard(path.name)
        self._new = []

    def keep(self) -> None:
        """Those of the last `collect` stay for good."""
        self._new = []


def _files_in(path: Path) -> Iterator[Path]:
    if path.is_symlink():
        return
    if path.is_file():
        yield path
    for parent, folders, files in os.walk(path):
        if "pyvenv.cfg" in files or "CACHEDIR.TAG" in files:
            folders.clear()
            continue
        folders[:] = [name for name in folders if name not in _BUILT_BY_TOOLS]
        yield from (Path(parent, name) for name in files)
