"""Carrying a prompt to any chat, and its answer back."""

import sys
from pathlib import Path

from gate.project.outputs import writing_output
from gate.system import files

STANDARD_STREAM = "-"

_LARGEST = 4 << 20


def write_packet(path: Path, packet: str) -> None:
    """For `-` it writes nothing: the packet is then the command's own output."""
    if str(path) != STANDARD_STREAM:
        with writing_output(path):
            path.write_text(packet, encoding="utf-8", errors="replace")


def read_reply(path: Path) -> str:
    if str(path) == STANDARD_STREAM:
        return files.decode(sys.stdin.buffer.read(_LARGEST + 1), "stdin", _LARGEST)
    return files.decode(files.read_bytes(path, str(path), _LARGEST), str(path), _LARGEST)
