"""One command of a derived check."""

from typing import NamedTuple


class Step(NamedTuple):
    command: str
    source: str
    """The file that it was found in."""
