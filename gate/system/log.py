"""A command's output on disk: any size, any encoding, flat memory."""

import hashlib
import io
import re
import shutil
from collections import deque
from pathlib import Path
from typing import BinaryIO

HEAD_BYTES = 8 << 20
TAIL_BYTES = 8 << 20

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]+")
_UNDECODED = re.compile("\ufffd.*\ufffd")
_BLOCK = 64 << 10


class CappedLog:
    """Keeps the start and the end of the output, and says how much lay between."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("w+b", buffering=0)
        self._hash = hashlib.sha256()
        self._written = 0
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self._dropped = 0

    def write(self, chunk: bytes) -> None:
        if self._written < HEAD_BYTES:
            self._put(chunk)
            return
        self._tail.append(chunk)
        self._tail_size += len(chunk)
        while self._tail_size > TAIL_BYTES:
            oldest = self._tail.popleft()
            self._tail_size -= len(oldest)
            self._dropped += len(oldest)

    def close(self) -> str:
        """Returns the digest of the file."""
        with self._file:
            if self._dropped:
                self._put(f"\n[gate: {self._dropped} bytes left out]\n".encode())
            while self._tail:
                self._put(self._tail.popleft())
            # A `git clean -x` meanwhile takes the logs with it.
            if not self._path.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file.seek(0)
                with self._path.open("wb") as copy:
                    shutil.copyfileobj(self._file, copy)
        return self._hash.hexdigest()

    def _put(self, chunk: bytes) -> None:
        self._hash.update(chunk)
        self._written += len(chunk)
        while chunk:
            chunk = chunk[self._file.write(chunk) :]


def plain_text(output: bytes) -> str:
    """Output without colours, cursor movement or other control characters."""
    return _read_plain(io.BytesIO(output))


def read_log(path: Path) -> str:
    """As `plain_text`."""
    with path.open("rb") as file:
        return _read_plain(file)


def _read_plain(file: BinaryIO) -> str:
    """In blocks, and with what is binary left out: as text it would take many times its size."""
    blocks = []
    while block := file.read(_BLOCK) + file.readline(_BLOCK):
        text = block.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\ufffd") > _BLOCK // 10:
            text = _UNDECODED.sub("\ufffd", text)
        blocks.append(_CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text)))
    return "".join(blocks)


def last_lines(text: str, count: int = 20, width: int = 240) -> str:
    lines = [line.rstrip() for line in text[-count * 4096 :].split("\n") if line.strip()]
    return "\n".join(line if len(line) <= width else line[:width] + "..." for line in lines[-count:])


def tail_of(path: Path, count: int = 20) -> str:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - count * 4096))
            return last_lines(plain_text(file.read()), count)
    except FileNotFoundError:
        return ""
