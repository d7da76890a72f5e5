"""Progress on a terminal: what is running now, and for how long. It leaves nothing on the screen."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from gate.terminal.progress import Progress
from gate.terminal.text import one_line


class LiveProgress(Progress):
    def __init__(self, display: bars.Progress) -> None:
        self._display = display
        self._overall: bars.TaskID | None = None

    @contextmanager
    def step(self, label: str) -> Iterator[None]:
        task = self._display.add_task(one_line(label, 60), total=None)
        try:
            yield
        finally:
            self._display.remove_task(task)

    def expect(self, total: int) -> None:
        if self._overall is not None:
            self._display.remove_task(self._overall)
        self._overall = self._display.add_task("in all", total=total) if total > 1 else None

    def advance(self) -> None:
        if self._overall is not None:
            self._display.advance(self._overall)

    def say(self, line: str) -> None:
        self._display.console.print(one_line(line), markup=False, highlight=False)


@contextmanager
def live_progress() -> Iterator[Progress]:
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=20),
        bars.TaskProgressColumn("{task.completed:.0f}/{task.total:.0f}"),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as display:
        yield LiveProgress(display)
