"""Deciding whether the environment that `setup` built for an earlier commit serves this one."""

import filecmp
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from gate.engine.borrow_python import installed_copies
from gate.engine.environment import VENV_NAMES
from gate.syntax.languages import is_code
from gate.system.digest import digest_of
from gate.system.git import Git

_INPUT = re.compile(
    r".*\.lock[b]?|.*-lock\.(?:json|yaml)|npm-shrinkwrap\.json|package\.json|pnpm-workspace\.yaml|\.npmrc"
    r"|pyproject\.toml|setup\.(?:py|cfg)|uv\.toml|Pipfile|pylock.*\.toml|.*(?:requirements|constraints).*"
    r"|\.(?:python|node)-version|\.tool-versions|(?:GNU)?[Mm]akefile|.*\.(?:mk|sh|patch|prisma|whl|tgz|tar\.gz)"
)
_CODE_BUILT_BY_SETUP = (".egg-info/", "__pycache__/")


class SetupCache:
    def __init__(
        self, file: Path, source: Git, commit: str, command: str, variables: Mapping[str, str | None]
    ) -> None:
        self._file, self._entries = file, source.tree(commit)
        words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", command)}
        inputs = [
            (entry.path, entry.object)
            for entry in self._entries
            if _INPUT.fullmatch(name := entry.path.rpartition("/")[2])
            or "requirements/" in entry.path
            or name in words
            or entry.path in words
        ]
        self._key = digest_of([command, variables, inputs])

    def reusable(self, checkout: Path) -> list[str]:
        """The folders to keep, if they were built from the same inputs and are as setup left them."""
        try:
            saved = json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):
            return []
        folders: list[str] = saved["folders"]
        same_inputs = saved["key"] == self._key_with(saved.get("copied", []))
        if same_inputs and saved["fingerprint"] == _fingerprint(checkout, folders):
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
            if not self._is_committed(checkout, source)
        ]
        if environments and only_environments and not copies:
            copied = sorted(set(self._copied_folders(checkout, environments)))
            saved = {"key": self._key_with(copied), "copied": copied, "folders": folders}
            self._file.write_text(json.dumps(saved | {"fingerprint": _fingerprint(checkout, folders)}))

    def _is_committed(self, checkout: Path, source: Path) -> bool:
        """Only a committed wheel is known to be the same next time. A folder is built, and so is any other wheel."""
        return any(
            checkout / entry.path == source for entry in self._entries if entry.path.endswith(source.name)
        )

    def _key_with(self, copied: list[str]) -> str:
        """What `setup` copied is one of its inputs."""
        inside = tuple(f"{folder}/" if folder != "." else "" for folder in copied)
        files = [
            entry for entry in self._entries if entry.path.startswith(inside) and ".gate/" not in entry.path
        ]
        return digest_of([self._key, files])

    def _copied_folders(self, checkout: Path, environments: list[str]) -> Iterator[str]:
        """The commit's folders of which a source file turns up in an environment, whichever tool put it there."""
        sources: dict[str, list[PurePosixPath]] = {}
        for entry in self._entries:
            if is_code(entry.path) or entry.path.endswith("package.json"):
                sources.setdefault(entry.path.rpartition("/")[2], []).append(PurePosixPath(entry.path))
        by_size = cache(lambda name: _by_size(checkout, sources[name]))
        for environment in environments:
            for parent, _, names in os.walk(checkout / environment):
                for name in filter(sources.__contains__, names):
                    file = Path(parent, name)
                    for source in by_size(name).get(file.lstat().st_size, ()):
                        if not file.is_symlink() and filecmp.cmp(file, checkout / source, shallow=False):
                            yield str(_package_of(source, file))


def _by_size(checkout: Path, paths: list[PurePosixPath]) -> dict[int, list[PurePosixPath]]:
    """Empty files are left out: they are alike without being copies."""
    found: dict[int, list[PurePosixPath]] = {}
    for path in paths:
        if (checkout / path).is_file() and (size := (checkout / path).stat().st_size):
            found.setdefault(size, []).append(path)
    return found


def _package_of(source: PurePosixPath, copy: Path) -> PurePosixPath:
    """The outermost folder that the two paths end in alike, or else the source's own."""
    package = source.parent
    for ours, theirs in zip(source.parents, copy.parents, strict=False):
        if ours.name != theirs.name:
            break
        package = ours
    return package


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
