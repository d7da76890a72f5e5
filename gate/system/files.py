"""Text files as editors save them, and writes that happen whole or not at all."""

import errno
import os
import re
from pathlib import Path

from gate.system.decoding import to_text
from gate.system.errors import BadRequest


def read_bytes(path: Path, name: str, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, limit) + 1)
    except OSError as error:
        raise BadRequest(
            f"cannot be read: {error.strerror}",
            file=name,
            why="The gate takes its instructions from this file.",
            fix="Check the path and the file's permissions.",
        ) from None


def decode(content: bytes, name: str, limit: int) -> str:
    """The text of a file that the gate takes instructions from. Refuses what it could misread."""
    if len(content) > limit:
        raise BadRequest(
            f"is larger than {limit >> 20} MB",
            file=name,
            why="The limit is far above real use, so this is probably not the file it seems.",
            fix="Move the bulk to other files.",
        )
    try:
        text = to_text(content, "strict")
    except UnicodeDecodeError as error:
        raise BadRequest(
            f"is not valid {error.encoding.upper()} (byte 0x{error.object[error.start]:02x})",
            file=name,
            line=error.object[: error.start].count(b"\n") + 1,
            why="Guessing an encoding could change what a command says.",
            fix="Save the file as UTF-8.",
        ) from None
    if "<<<<<<<" in text and (marker := re.search(r"^<{7}(?: |\r?$)", text, re.MULTILINE)):
        raise BadRequest(
            "has an unresolved merge conflict",
            file=name,
            line=line_at(text, marker.start()),
            why="Nothing can be read from two versions at once.",
            fix="Resolve the conflict. For the list, `gate merge` does that entry by entry.",
        )
    return text


def line_at(text: str, position: int) -> int:
    return text.count("\n" if "\n" in text else "\r", 0, position) + 1


class EditedMeanwhile(Exception):
    """The file no longer holds what the write was to replace."""


def write_atomically(path: Path, content: bytes, staging: Path, *, replacing: bytes | None = None) -> None:
    """`staging` is an ignored folder, so that a killed write leaves no untracked file behind.

    Raises EditedMeanwhile if the file holds anything but `replacing` at the last moment.
    """
    path = path.resolve()
    try:
        _write_through(staging / f"{os.urandom(8).hex()}.tmp", path, content, replacing)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _write_through(path.with_name(f".{path.name}.tmp"), path, content, replacing)


def _write_through(temporary: Path, path: Path, content: bytes, replacing: bytes | None) -> None:
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        if replacing is not None and not (path.exists() and path.read_bytes() == replacing):
            raise EditedMeanwhile
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
