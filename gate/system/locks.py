"""Locks that the kernel releases when their holder dies, even by `kill -9`."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LENT = "GATE_LENT_LOCK"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for the lock, unless its holder is waiting for us. `path` may be an existing folder."""
    if is_lent(path):
        yield
        return
    handle = _open(path)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


@contextmanager
def locked_if_free(path: Path) -> Iterator[bool]:
    """Never waits. Yields whether the lock was taken."""
    handle = _open(path)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            taken = True
        except BlockingIOError:
            taken = False
        yield taken
    finally:
        os.close(handle)


def lending(path: Path) -> dict[str, str]:
    """The variable for a child that we wait for while we hold the lock, such as a git hook that runs the gate."""
    return {_LENT: f"{os.getpid()}:{path}"}


def is_lent(path: Path) -> bool:
    holder, _, lent = os.environ.get(_LENT, "").partition(":")
    if lent != str(path):
        return False
    try:
        # A hook's background job may outlive the holder.
        os.kill(int(holder), 0)
    except (OSError, ValueError):
        return False
    return True


def _open(path: Path) -> int:
    return os.open(path, os.O_RDONLY) if path.is_dir() else os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
