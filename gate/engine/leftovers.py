"""What one feature's commands leave in a checkout must not pass the next one's."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gate.system.scratch import remove_tree

# Made from this very commit by whichever command needs them first, and slow to make again.
_BUILT_BY_TOOLS = ("__pycache__", ".mypy_cache", ".venv", ".tox", ".nox", "node_modules", "target", ".gradle")


class Leftovers:
    """Whatever comes into these folders from now on. Their subfolders are not entered."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self._before: dict[Path, set[str]] = {}
        for folder in folders:
            with suppress(OSError):
                self._before[folder] = {*os.listdir(folder), *_BUILT_BY_TOOLS}  # noqa: PTH208

    def remove(self) -> None:
        for folder, before in self._before.items():
            with suppress(OSError):
                new = set(os.listdir(folder)) - before  # noqa: PTH208
                # A command may have put a link to somewhere else in the folder's place.
                for name in new if new and folder.resolve() == folder else ():
                    remove_tree(folder / name)
