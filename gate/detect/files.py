"""A project's files, as they are in the working tree or were in a commit."""

import json
import os
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from gate.system import globs
from gate.system.decoding import to_text
from gate.system.errors import BadRequest
from gate.system.files import read_bytes
from gate.system.git import Git
from gate.system.yaml_read import YamlDocument

_MAX_BYTES = 4 << 20


class Files:
    """Names are relative to the project, so those above it start with `../`. What is unreadable is empty."""

    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes | None], prefix: str = "") -> None:
        """`paths` and `read` go by the repository's top folder, and `prefix` leads from there to the project."""
        self.prefix, self.top = prefix, "../" * prefix.count("/")
        self.unreadable: dict[str, str] = {}
        self._paths, self._read = frozenset(paths), read
        self._texts: dict[str, str] = {}

    @classmethod
    def in_working_tree(cls, git: Git, prefix: str) -> "Files":
        paths = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return cls(paths, lambda path: _content(git.top / path), prefix)

    @classmethod
    def in_commit(cls, git: Git, commit: str, prefix: str) -> "Files":
        return cls((entry.path for entry in git.tree(commit)), lambda path: git.read(commit, path), prefix)

    def inside(self, folder: str) -> "Files":
        path = self._path(folder)
        inner = Files(self._paths, self._read, "" if path == "." else f"{path}/")
        inner.unreadable = self.unreadable
        return inner

    def first(self, *names: str) -> str | None:
        return next((name for name in names if self._path(name) in self._paths), None)

    def matching(self, *patterns: str) -> list[str]:
        """The project's own files. A pattern starts at its folder, unless it opens with `**/`."""
        names = (path.removeprefix(self.prefix) for path in self._paths if path.startswith(self.prefix))
        anchored = [f"/{pattern}" for pattern in patterns]
        return sorted(name for name in names if globs.matches(name, anchored))

    def text(self, name: str) -> str:
        if name not in self._texts:
            content = self._read(self._path(name)) if self.first(name) else None
            self._texts[name] = to_text((content or b"")[:_MAX_BYTES]).replace("\r\n", "\n")
        return self._texts[name]

    def data(self, name: str) -> dict[str, Any]:
        """A JSON, TOML or YAML file's keys."""
        content = self.text(name)
        try:
            if name.endswith((".json", ".toml")) and content:
                return table(json.loads(content) if name.endswith(".json") else tomllib.loads(content))
            return table(YamlDocument(content, name, allow_tags=True).value)
        except (ValueError, RecursionError, BadRequest) as error:
            self.unreadable[self._path(name)] = (
                error.problem.error if isinstance(error, BadRequest) else str(error)
            )
            return {}

    def _path(self, name: str) -> str:
        return os.path.normpath(self.prefix + name)


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The mapping under these keys, or an empty one: these files come in any shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _content(path: Path) -> bytes | None:
    try:
        return read_bytes(path, path.name, _MAX_BYTES)
    except BadRequest:
        return None
