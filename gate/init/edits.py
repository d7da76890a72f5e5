"""Making, showing and applying planned edits."""

import difflib
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from gate.init.planned import Edit, ShownEdit
from gate.system import files
from gate.system.decoding import codec_of, encode_like, to_text
from gate.system.errors import BadRequest

_MAX_BYTES = 16 << 20


def content_of(path: Path) -> bytes | None:
    return files.read_bytes(path, path.name, _MAX_BYTES) if path.exists() else None


def text_of(path: Path) -> str:
    """For searching: empty where there is no file, and with LF line endings."""
    return to_text(content_of(path) or b"").replace("\r\n", "\n")


def appended(path: Path, addition: str, summary: str) -> Edit:
    """Keeps every byte, and follows the file's encoding and line endings."""
    old = content_of(path) or b""
    codec = codec_of(old)
    before = text_of(path)
    gap = "" if not before or before.endswith("\n\n") else "\n" if before.endswith("\n") else "\n\n"
    newline = "\r\n" if "\r\n" in to_text(old) else "\n"
    return Edit(path, old + (gap + addition).replace("\n", newline).encode(codec, "replace"), summary)


def needed(edits: Iterable[Edit]) -> list[Edit]:
    """Those that would change something."""
    return [edit for edit in edits if edit.content != content_of(edit.path)]


def described(edit: Edit, root: Path) -> ShownEdit:
    name = os.path.relpath(edit.path, root)
    action = "remove" if edit.content is None else "update" if edit.path.exists() else "create"
    after = to_text(edit.content or b"")
    lines = difflib.unified_diff(text_of(edit.path).splitlines(), after.splitlines(), n=0, lineterm="")
    return ShownEdit(
        name, action, edit.summary, "\n".join(line for line in list(lines)[2:] if line[0] != "@")
    )


def require_writable(edits: Iterable[Edit], root: Path) -> None:
    """Before the first write, so that a refusal leaves nothing half done."""
    for edit in edits:
        existing = next(path for path in (edit.path, *edit.path.parents) if path.exists())
        if existing != edit.path and not existing.is_dir():
            raise BadRequest(
                "is a file, and `gate init` needs a folder there",
                file=os.path.relpath(existing, root),
                why="It never overwrites what is there.",
                fix="Rename it, then run `gate init` again.",
            )


def apply(edits: Iterable[Edit], staging: Callable[[], Path]) -> None:
    for edit in edits:
        if edit.content is None:
            edit.path.unlink(missing_ok=True)
            # An empty .claude/ would be taken for a sign of that host, and bring its hooks back.
            with suppress(OSError):
                os.removedirs(edit.path.parent)
            continue
        edit.path.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(edit.path, edit.content, staging())
        if edit.executable:
            edit.path.chmod(edit.path.stat().st_mode | 0o111)


def without(path: Path, passage: re.Pattern[str], summary: str) -> list[Edit]:
    """Undoes `appended`. A file with nothing else in it is removed."""
    old = content_of(path) or b""
    before = text_of(path)
    if not (found := passage.search(before)):
        return []
    head, tail = before[: found.start()], before[found.end() :]
    after = (head[:-1] if head.endswith("\n\n") else head) + tail
    if not after.strip() and not path.is_symlink():
        return [Edit(path, None, summary)]
    newline = "\r\n" if "\r\n" in to_text(old) else "\n"
    return [Edit(path, encode_like(old, after.replace("\n", newline)), summary)]
