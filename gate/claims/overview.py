"""The answers of the commands that run no check."""

from typing import NamedTuple

from gate.project.feature import Feature
from gate.project.pending import Pending
from gate.project.standing import Worth
from gate.system.errors import Problem


class Row(NamedTuple):
    feature: Feature
    worth: Worth
    blocked_reason: str | None = None


class Status(NamedTuple):
    list_name: str
    rows: list[Row]
    notes: list[str]
    waiting: list[Pending]


class Audit(NamedTuple):
    proven: list[str]
    in_review: list[str]
    """Also among the proven."""
    legacy: list[str]
    unproven: list[str]
    problems: list[Problem]
    notes: list[str]


class Move(NamedTuple):
    """What `start` or `block` did."""

    feature: Feature
    record: str | None
    """None when the feature was in that state already."""
    reason: str | None = None
    notes: tuple[str, ...] = ()


class WorkInHand(NamedTuple):
    """The answer of `gate proven`."""

    proven: list[str]
    in_review: list[str]
    """Also among the proven."""
    unproven: list[str]
    problems: list[Problem]


class Resolution(NamedTuple):
    """What `gate merge` did."""

    list_name: str
    conflicts: list[str]
    """What both sides changed. The file has conflict markers there."""
    reopened: list[str]
    staged: bool = False
    kept: str | None = None
    """A copy of the file as it was, in case someone had begun to resolve it."""
