"""Deciding whether the environment that `setup` built for an earlier commit serves this one."""

import hashlib
import json
import os
import re
from pathlib import Path, PurePosixPath

from gate.engine.borrow_python import installed_copies
from gate.engine.environment import VENV_NAMES
from gate.system.git import Git

_INPUT = re.compile(
    r".*\.lock[b]?|.*-lock\.(?:json|yaml)|npm-shrinkwrap\.json|package\.json|pnpm-workspace\.yaml|\.npmrc"
    r"|pyproject\.toml|setup\.(?:py|cfg)|uv\.toml|Pipfile|pylock.*\.toml|.*(?:requirements|constraints).*"
    r"|\.(?:python|node)-version|\.tool-versions|(?:GNU)?[Mm]akefile|.*\.(?:mk|sh|patch|prisma)"
)
_CODE_BUILT_BY_SETUP = (".egg-info/", "__pycache__/")


class SetupCache:
    def __init__(self, file: Path, source: Git, commit: str, command: str) -> None:
        self._file = file
        words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
        inputs = [
            (entry.path, entry.object)
            for entry in source.tree(commit)
            if _INPUT.fullmatch(name := entry.path.rpartition("/")[2])
            or "requirements/" in entry.path
            or name in words
            or entry.path in words
        ]
        self._key = hashlib.sha256(json.dumps([command, inputs]).encode()).hexdigest()

    def reusable(self, checkout: Path) -> list[str]:
        """The folders to keep, if they were built from the same inputs and are as setup left them."""
        try:
            saved = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            return []
        folders: list[str] = saved["folders"]
        if saved["key"] == self._key and saved["fingerprint"] == _fingerprint(checkout, folders):
            return folders
        self._file.unlink()
        return []

    def remember(self, checkout: Path, made: list[str]) -> None:
        """`made` is what setup created. Anything built from the source would go stale, so is never kept."""
        folders = [path for path in made if not path.endswith("__pycache__/")]
        environments = [path for path in folders if _is_environment(checkout, path)]
        only_environments = all(p in environments or p.endswith(_CODE_BUILT_BY_SETUP) for p in folders)
        copies = [
            source
            for path in environments
            for packages in (checkout / path).glob("lib/*/site-packages")
            for source in installed_copies(packages)
            if source.is_relative_to(checkout)
        ]
        if environments and only_environments and not copies:
            saved = {"key": self._key, "folders": folders, "fingerprint": _fingerprint(checkout, folders)}
            self._file.write_text(json.dumps(saved))


def _is_environment(checkout: Path, path: str) -> bool:
    name = PurePosixPath(path).name
    return name == "node_modules" or (name in VENV_NAMES and (checkout / path / "pyvenv.cfg").exists())


def _fingerprint(checkout: Path, folders: list[str]) -> str:
    """Changes when a check installs, removes or edits anything there."""
    fingerprint = hashlib.sha256()
    for folder in folders:
        for parent, children, files in os.walk(checkout / folder):
            children[:] = sorted(name for name in children if name not in ("__pycache__", ".cache", ".vite"))
            for name in sorted(files):
                found = os.lstat(f"{parent}/{name}")
                fingerprint.update(os.fsencode(f"{parent}/{name} {found.st_size} {found.st_mtime_ns}\n"))
    return fingerprint.hexdigest()
