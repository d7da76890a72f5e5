"""Progress on stderr: live on a terminal, one stable line per stage when piped."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gate.terminal.progress import Progress
from gate.terminal.text import one_line, say_aside

_MOST_LINES = 10


class PipedProgress(Progress):
    def __init__(self) -> None:
        self._total = self._finished = 0

    @contextmanager
    def step(self, label: str) -> Iterator[None]:
        # A line for each of many features would bury the report that follows.
        if self._total <= _MOST_LINES or self._finished == self._total:
            self.say(label)
        yield

    def expect(self, total: int) -> None:
        self._total, self._finished = total, 0

    def advance(self) -> None:
        self._finished += 1
        if self._total > _MOST_LINES and self._finished % -(-self._total // 4) == 0:
            self.say(f"{self._finished} of {self._total}")

    def say(self, line: str) -> None:
        say_aside(f"gate: {one_line(line, 300)}")


@contextmanager
def progress_on_stderr() -> Iterator[Progress]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield PipedProgress()
        return
    from gate.terminal.live import live_progress

    with live_progress() as progress:
        yield progress
