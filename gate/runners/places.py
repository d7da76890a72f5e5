"""Runners name files from wherever they ran. Reports name them from the repository's top folder."""

import os
from pathlib import Path


class Places:
    def __init__(self, top: Path, cwd: Path) -> None:
        self.top, self.cwd = top.resolve(), cwd.resolve()
        self._known: dict[str, str | None] = {}

    def file(self, path: str | None) -> str | None:
        """None for what is not a file of the repository."""
        if not path:
            return None
        if path not in self._known:
            self._known[path] = self._find(path.removeprefix("file://"))
        return self._known[path]

    def _find(self, path: str) -> str | None:
        for folder in (self.cwd, self.top):
            try:
                found = Path(os.path.normpath(folder / path))
                found = found if found.is_relative_to(self.top) else found.resolve()
                if found.is_relative_to(self.top) and found.is_file():
                    return found.relative_to(self.top).as_posix()
            except (OSError, ValueError):
                return None
        return None
