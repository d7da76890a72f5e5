"""The change as the syntax-based guards see it: the project's own code, before and after."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from gate.engine.results import Finding
from gate.guards.context import GuardContext, note
from gate.syntax.languages import is_code, is_test_path, is_vendored, language_of
from gate.system.sources import MAX_SOURCE_BYTES, read_sources

if TYPE_CHECKING:
    from gate.syntax.definitions import Definition

_FILES_NAMED = 5


class ChangedCode:
    """Paths are relative to the project, which may itself live under `tests/` or `examples/`."""

    def __init__(self, context: GuardContext) -> None:
        self._context = context
        self.before: dict[str, str] = {}
        """A renamed file is here under its new path."""
        self.after: dict[str, str] = {}
        self._unread: list[str] = []
        for change in context.diff.changes:
            path = self._from_project(change.path)
            if not is_code(path) or is_vendored(path):
                continue
            old, new = context.diff.old_text(change), context.diff.new_text(change)
            if old is not None and language_of(path) and len(old) <= MAX_SOURCE_BYTES:
                self.before[path] = old
            if change.status == "D" or path.startswith("../"):
                continue
            if new is not None and language_of(path) and len(new) <= MAX_SOURCE_BYTES:
                self.after[path] = new
            elif new != old and not is_test_path(path):
                self._unread.append(change.path)

    @cached_property
    def lineage(self) -> "dict[Definition, Definition | None]":
        """Outside tests: each definition in a changed file, with its earlier self if it has one."""
        from gate.syntax.changes import lineage

        return {found: old for found, old in lineage(self.before, self.after).items() if not found.test}

    @cached_property
    def repository(self) -> dict[str, str]:
        """Every file of HEAD that could refer to code."""
        from gate.syntax.usages import may_refer

        sources = read_sources(
            self._context.git, self._context.head, lambda p: may_refer(self._from_project(p))
        )
        return {self._from_project(path): text for path, text in sources.items()} | self.after

    def _from_project(self, path: str) -> str:
        prefix = self._context.project.prefix
        return path.removeprefix(prefix) if path.startswith(prefix) else "../" * prefix.count("/") + path

    def unread(self) -> Iterator[Finding]:
        if paths := self._unread:
            more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
            yield note(
                f"did not look at {', '.join(paths[:_FILES_NAMED])}{more}: "
                "only Python, JavaScript, TypeScript, Go, Rust and Java are read, up to 1 MB a file"
            )


def changed_code(context: GuardContext) -> ChangedCode:
    key = f"changed code since {context.base}"
    if key not in context.shared:
        context.shared[key] = ChangedCode(context)
    code: ChangedCode = context.shared[key]
    return code
