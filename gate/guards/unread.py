"""Saying which source files the guards that read syntax could not look at."""

from collections.abc import Iterator

from gate.engine.results import Finding
from gate.guards.context import note
from gate.syntax.change import Change

_FILES_NAMED = 5


def unread(change: Change) -> Iterator[Finding]:
    if paths := change.unread:
        more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
        yield note(
            f"did not look at {', '.join(paths[:_FILES_NAMED])}{more}: "
            "only Python, JavaScript, TypeScript, Go, Rust and Java are read, up to 1 MB a file"
        )
