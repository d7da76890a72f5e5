"""Other working trees of the same repository. An environment that was made in one imports that one's code."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from gate.system.git import Git

_NAMED_FOLDERS = {"*.pth": re.compile(rb"^/.*", re.M), "__editable__*.py": re.compile(rb"(?<=')/[^']*")}


def trees_in_reach(origin: Path, checkout: Path, env: Mapping[str, str]) -> list[Path]:
    """All but `checkout` of: `origin`, its worktrees, and clones on Python's path. Innermost first."""
    named = (path for path in _python_path(env) if not path.is_relative_to(checkout))
    trees = {origin, *Git(origin).worktrees(), *(tree_holding(path, origin) for path in named)}
    return sorted((tree for tree in trees if tree and tree != checkout), reverse=True)


def tree_holding(path: Path, origin: Path) -> Path | None:
    """The top of the working tree that holds `path`, if that is `origin` or another of its repository."""
    if path.is_relative_to(origin):
        return origin
    top = next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)
    return top if top and (_knows(origin, top) or _knows(top, origin)) else None


@cache
def _knows(one: Path, other: Path) -> bool:
    head = Git(other).resolve("HEAD")
    # A partial clone would go and ask its remote.
    return bool(head and Git(one, {"GIT_ALLOW_PROTOCOL": ""}).resolve(head))


def _python_path(env: Mapping[str, str]) -> Iterator[Path]:
    entries = env.get("PYTHONPATH", "").split(os.pathsep)
    if venv := env.get("VIRTUAL_ENV"):
        for name, pattern in _NAMED_FOLDERS.items():
            for file in Path(venv).glob(f"lib/*/site-packages/{name}"):
                entries += map(os.fsdecode, pattern.findall(file.read_bytes()))
    return (Path(entry).resolve() for entry in entries if entry[:1] == "/" and "site-packages" not in entry)
