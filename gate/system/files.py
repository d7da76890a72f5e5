"""Text files as editors save them, and writes that happen whole or not at all."""

import codecs
import errno
import os
import re
from pathlib import Path
from typing import NamedTuple

from gate.system.errors import BadRequest

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Encoding(NamedTuple):
    mark: bytes
    codec: str

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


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


def decode(content: bytes, name: str, limit: int) -> tuple[str, Encoding]:
    """Encoding the text again gives the same bytes."""
    if len(content) > limit:
        raise BadRequest(
            f"is larger than {limit >> 20} MB",
            file=name,
            why="The limit is far above real use, so this is probably not the file it seems.",
            fix="Move the bulk to other files.",
        )
    encoding = encoding_of(content)
    try:
        text = content[len(encoding.mark) :].decode(encoding.codec)
    except UnicodeDecodeError as error:
        raise BadRequest(
            f"is not valid {encoding.codec.upper()} (byte 0x{error.object[error.start]:02x})",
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
            fix="Resolve the conflict. Between two stamps of one feature, either side is valid.",
        )
    return text, encoding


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


def encoding_of(content: bytes) -> Encoding:
    for mark, codec in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            # A tool that did not know the mark may have put another before it.
            return Encoding(mark * 2 if content.startswith(mark * 2) else mark, codec)
    # Both formats begin with an ASCII character, so a zero byte gives UTF-16 away.
    if b"\0" in content[:2]:
        return Encoding(b"", "utf-16-be" if content[0] == 0 else "utf-16-le")
    return Encoding(b"", "utf-8")
