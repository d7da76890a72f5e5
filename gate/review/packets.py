"""Carrying a prompt to any chat, and its answer back."""

import sys
from pathlib import Path

from gate.system import files
from gate.system.errors import BadRequest

STANDARD_STREAM = "-"

_LARGEST = 4 << 20


def write_packet(path: Path, packet: str) -> None:
    """For `-` it writes nothing: the packet is then the command's own output."""
    try:
        if str(path) != STANDARD_STREAM:
            path.write_text(packet, encoding="utf-8", errors="replace")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
        why = "The packet has to go somewhere."
        raise BadRequest(
            f"cannot write {path}: {error.strerror}", why=why, fix="Name a file in a folder that exists."
        ) from None


def read_reply(path: Path) -> str:
    if str(path) == STANDARD_STREAM:
        return files.decode(sys.stdin.buffer.read(_LARGEST + 1), "stdin", _LARGEST)[0]
    return files.decode(files.read_bytes(path, str(path), _LARGEST), str(path), _LARGEST)[0]
