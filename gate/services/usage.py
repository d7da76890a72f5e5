"""What a service saw of a verification."""

from collections.abc import Mapping
from typing import NamedTuple


class Usage(NamedTuple):
    service: str
    counts: Mapping[str, int]
    """By plural noun: `transactions`, `sessions`, `messages`, `connections`."""
    used: bool | None
    """None when the backend cannot observe this service, or saw traffic that may be idle."""
    summary: str
    """For people: `14 transactions`."""
