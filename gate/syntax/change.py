"""What changed between two commits: files, lines and definitions."""

import posixpath
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gate.syntax.languages import is_code, is_test_path, is_vendored, language_of
from gate.system.decoding import to_text
from gate.system.git import Git
from gate.system.sources import MAX_SOURCE_BYTES, read_sources

if TYPE_CHECKING:
    from gate.syntax.definitions import Definition

_HUNK = re.compile(r"@@ -\S+ \+(\d+)")
# Of a file. What is longer is data, and is read no further.
_MOST_TEXT = 16 << 20


class FileChange(NamedTuple):
    status: str
    """A, M, D or R."""
    path: str
    """Relative to the repository's top folder. For a deletion, where the file was."""
    old_path: str | None
    """None for an added file."""
    name: str
    """`path`, relative to the project."""

    @property
    def in_project(self) -> bool:
        return not self.name.startswith("../")


class Change:
    """`prefix` is the project's folder, with a slash, or empty. `ignore` is given paths from the top."""

    def __init__(
        self,
        git: Git,
        base: str,
        head: str,
        prefix: str = "",
        ignore: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self.git, self.base, self.head, self.prefix = git, base, head, prefix
        self._ignore = ignore

    @cached_property
    def files(self) -> list[FileChange]:
        fields = iter(self.git.fields("diff-tree", "-r", "-z", "-M", "--name-status", self.base, self.head))
        files = []
        for code in fields:
            status, old_path = code[0].replace("T", "M"), next(fields)
            path = next(fields) if status == "R" else old_path
            if not self._ignore(path):
                files.append(
                    FileChange(status, path, None if status == "A" else old_path, self.name_of(path))
                )
        return files

    def name_of(self, path: str) -> str:
        """A path from the top folder, as seen from the project, which may itself live under `tests/`."""
        inside = path.startswith(self.prefix)
        return path.removeprefix(self.prefix) if inside else "../" * self.prefix.count("/") + path

    def path_of(self, name: str) -> str:
        """The reverse of `name_of`."""
        return posixpath.normpath(self.prefix + name)

    @cached_property
    def before(self) -> dict[str, str]:
        """The changed source files that can be parsed, by name. A renamed one is under its new name."""
        texts = {file.name: self.old_text(file) for file in self._code}
        return {name: text for name, text in texts.items() if text is not None and _is_readable(name, text)}

    @cached_property
    def after(self) -> dict[str, str]:
        """The same files now, if they are inside the project."""
        texts = {file.name: self.new_text(file) for file in self._code if file.in_project}
        return {name: text for name, text in texts.items() if text is not None and _is_readable(name, text)}

    @cached_property
    def unread(self) -> list[str]:
        """The paths of changed product source that cannot be parsed."""
        return [
            file.path
            for file in self._code
            if file.status != "D" and file.in_project and file.name not in self.after
            if self.new_text(file) != self.old_text(file) and not is_test_path(file.name)
        ]

    @cached_property
    def lineage(self) -> "dict[Definition, Definition | None]":
        """Outside tests: each definition in a changed file, with its earlier self if it has one."""
        from gate.syntax.lineage import lineage

        return {found: old for found, old in lineage(self.before, self.after).items() if not found.test}

    @cached_property
    def repository(self) -> dict[str, str]:
        """Every file of `head` that could refer to code, by name."""
        from gate.syntax.usages import may_refer

        sources = read_sources(self.git, self.head, lambda path: may_refer(self.name_of(path)))
        return {self.name_of(path): text for path, text in sources.items()} | self.after

    def old_text(self, file: FileChange) -> str | None:
        """None for an added or binary file."""
        return self._old.get(file.old_path or "")

    def new_text(self, file: FileChange) -> str | None:
        """None for a deleted or binary file."""
        return self._new.get(file.path)

    def patch(self, file: FileChange, context: int = 3) -> str:
        # `--text`, or a line in .gitattributes could hide a file from every guard.
        options = ("-p", "-M", "--text", f"--unified={context}")
        paths = {file.path, file.old_path or file.path}
        return self.git.raw("diff-tree", *options, self.base, self.head, "--", *paths).decode(
            errors="replace"
        )

    def added_lines(self, file: FileChange) -> list[tuple[int, str]]:
        """With their numbers in the new file."""
        text = self.new_text(file)
        if text is None:
            return []
        if self.old_text(file) is None:
            return list(enumerate(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), 1))
        added, number = [], 0
        for line in self.patch(file, context=0).split("\n"):
            if hunk := _HUNK.match(line):
                number = int(hunk[1])
            elif number and line.startswith("+"):
                added.append((number, line[1:].removesuffix("\r")))
                number += 1
        return added

    @cached_property
    def _code(self) -> list[FileChange]:
        return [file for file in self.files if is_code(file.name) and not is_vendored(file.name)]

    @cached_property
    def _old(self) -> dict[str, str]:
        return self._texts(self.base, [file.old_path for file in self.files if file.old_path])

    @cached_property
    def _new(self) -> dict[str, str]:
        return self._texts(self.head, [file.path for file in self.files if file.status != "D"])

    def _texts(self, commit: str, paths: list[str]) -> dict[str, str]:
        found = self.git.read_texts((f"{commit}:{path}" for path in paths), _MOST_TEXT)
        return {name[len(commit) + 1 :]: to_text(content) for name, content in found.items()}


def _is_readable(name: str, text: str) -> bool:
    return bool(language_of(name)) and len(text) <= MAX_SOURCE_BYTES
