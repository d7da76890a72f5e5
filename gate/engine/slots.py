"""Folders in which clean checkouts are kept between runs, one run at a time in each."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from gate.system.locks import locked, locked_if_free
from gate.system.scratch import remove_tree, scratch_area

_KEPT_FOR_SECONDS = 3 * 24 * 3600


@contextmanager
def slot_for(project: Path) -> Iterator[Path]:
    """A free folder for this project. It holds what the last run left only if that run ended in order."""
    area = scratch_area("checkouts")
    key = hashlib.sha256(os.fsencode(project)).hexdigest()[:12]
    with ExitStack() as stack:
        with locked(area):
            _sweep(area)
            for number in count():
                slot = area / f"{key}-{number}"
                slot.mkdir(mode=0o700, exist_ok=True)
                # What the sweep could not remove belongs to another user, such as a container's root.
                usable = (slot / "idle").exists() or not any(slot.iterdir())
                if usable and stack.enter_context(locked_if_free(slot)):
                    break
            (slot / "idle").unlink(missing_ok=True)
        try:
            yield slot
        except BaseException:
            with locked(area):
                remove_tree(slot)
            raise
        with suppress(OSError):
            (slot / "idle").write_bytes(os.fsencode(project))


def _sweep(area: Path) -> None:
    for slot in area.iterdir():
        with suppress(FileNotFoundError), locked_if_free(slot) as free:
            if free and not _worth_keeping(slot):
                remove_tree(slot)


def _worth_keeping(slot: Path) -> bool:
    idle = slot / "idle"
    return (
        idle.exists()
        and time.time() - idle.stat().st_mtime < _KEPT_FOR_SECONDS
        and Path(os.fsdecode(idle.read_bytes())).is_dir()
    )
