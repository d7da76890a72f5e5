"""Things that only one world can use at a time, and that cost too much to start for each."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Pool(Generic[Item]):
    """Lends the oldest free item, and makes another when none is free. `make` gets its number, from 1."""

    def __init__(self, make: Callable[[int], Item]) -> None:
        self._make = make
        self._items: dict[int, Item] = {}
        self._lent: set[int] = set()
        self._lock = threading.Lock()

    @property
    def items(self) -> list[Item]:
        return list(self._items.values())

    @contextmanager
    def borrow(self) -> Iterator[Item]:
        with self._lock:
            number = min(set(range(1, len(self._lent) + 2)) - self._lent)
            self._lent.add(number)
        try:
            if number not in self._items:
                self._items[number] = self._make(number)
            yield self._items[number]
        finally:
            with self._lock:
                self._lent.remove(number)
