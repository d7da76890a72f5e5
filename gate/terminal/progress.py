"""How a run tells what it is doing. This base class tells nobody."""

from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    @contextmanager
    def step(self, label: str) -> Iterator[None]:
        """One stage, or one feature. Several may be under way at once, in different threads."""
        yield

    def expect(self, total: int) -> None:
        """Announces how many times `advance` will be called."""

    def advance(self) -> None:
        pass

    def say(self, line: str) -> None:
        pass
