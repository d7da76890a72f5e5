"""The answer of `gate plan`."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Draft:
    features: list[dict[str, Any]] = field(default_factory=list)
    """As entries of the list. For a feature that is there already, `criteria` holds the new ones alone."""
    extends: bool = False
    notes: list[str] = field(default_factory=list)
    kept: bool = False
    written: str | None = None
    """The list's name, once the draft is in it."""
    exported: str | None = None
    packet: str = ""
