"""What changed between two commits."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from gate.system.git import Git

_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


class FileChange(NamedTuple):
    status: str
    """A, M, D or R."""
    path: str
    """Relative to the repository's top folder. For a deletion, where the file was."""
    old_path: str | None
    """None for an added file."""


class Diff:
    def __init__(
        self, git: Git, base: str, head: str, ignore: Callable[[str], bool] = lambda _: False
    ) -> None:
        self.git, self.base, self.head = git, base, head
        self._ignore = ignore

    @cached_property
    def changes(self) -> list[FileChange]:
        fields = iter(self.git.fields("diff-tree", "-r", "-z", "-M", "--name-status", self.base, self.head))
        changes = []
        for code in fields:
            status, old_path = code[0].replace("T", "M"), next(fields)
            path = next(fields) if status == "R" else old_path
            if not self._ignore(path):
                changes.append(FileChange(status, path, None if status == "A" else old_path))
        return changes

    def old_text(self, change: FileChange) -> str | None:
        """None for an added or binary file."""
        return _as_text(self._old.get(change.old_path or ""))

    def new_text(self, change: FileChange) -> str | None:
        """None for a deleted or binary file."""
        return _as_text(self._new.get(change.path))

    def patch(self, change: FileChange, context: int = 3) -> str:
        # `--text`, or a line in .gitattributes could hide a file from every guard.
        options = ("-p", "-M", "--text", f"--unified={context}")
        paths = {change.path, change.old_path or change.path}
        return self.git.raw("diff-tree", *options, self.base, self.head, "--", *paths).decode(
            errors="replace"
        )

    def added_lines(self, change: FileChange) -> list[tuple[int, str]]:
        """With their numbers in the new file."""
        text = self.new_text(change)
        if text is None:
            return []
        if change.status == "A":
            return list(enumerate(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), 1))
        added, number = [], 0
        for line in self.patch(change, context=0).split("\n"):
            if hunk := _HUNK.match(line):
                number = int(hunk[1])
            elif number and line.startswith("+"):
                added.append((number, line[1:].removesuffix("\r")))
                number += 1
        return added

    @cached_property
    def _old(self) -> dict[str, bytes]:
        return self.git.read_many(self.base, (c.old_path for c in self.changes if c.old_path))

    @cached_property
    def _new(self) -> dict[str, bytes]:
        return self.git.read_many(self.head, (c.path for c in self.changes if c.status != "D"))


def _as_text(content: bytes | None) -> str | None:
    return (
        None if content is None or b"\0" in content[:8000] else content.decode("utf-8-sig", errors="replace")
    )
