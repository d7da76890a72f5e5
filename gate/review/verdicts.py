"""A review's verdicts, and the score that follows from them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gate.project.baseline import Baseline
from gate.project.criterion import Criterion
from gate.system.errors import Problem

DEFAULT_THRESHOLD = 95

Grade = Literal["covered", "partial", "missing", "unresolved"]

POINTS: dict[Grade, float] = {"covered": 1, "partial": 0.5, "missing": 0, "unresolved": 0}


class Quote(NamedTuple):
    file: str
    line: int
    text: str
    role: Literal["behavior", "wiring"] = "behavior"
    found: bool = False
    """The text is whole lines of that file, at that line."""


class Verdict(NamedTuple):
    criterion: Criterion
    grade: Grade
    decided_by: Literal["run", "gate", "judge", "nobody"]
    """`gate` for a breach, an empty change, or a judge's answer that did not hold up."""
    missing: str = ""
    quotes: tuple[Quote, ...] = ()
    detail: str = ""
    """What a run showed."""

    @property
    def points(self) -> float:
        return POINTS[self.grade] * self.criterion.weight


@dataclass(slots=True)
class Review:
    feature: str
    commit: str
    baseline: Baseline | None
    threshold: float = DEFAULT_THRESHOLD
    verdicts: list[Verdict] = field(default_factory=list)
    judge: str | None = None
    """None when nobody was there to ask."""
    kept: bool = False
    """The judge gave this answer earlier, on the same criteria and evidence."""
    digest: str = ""
    shown: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """What stands in the way whatever the score, such as a failed verification."""
    notes: list[str] = field(default_factory=list)
    exported: str | None = None
    packet: str = ""

    @property
    def earned(self) -> float:
        return sum(verdict.points for verdict in self.verdicts)

    @property
    def possible(self) -> int:
        return sum(verdict.criterion.weight for verdict in self.verdicts)

    @property
    def score(self) -> float:
        return 100 * self.earned / self.possible if self.possible else 0.0

    def count(self, grade: Grade) -> int:
        return sum(verdict.grade == grade for verdict in self.verdicts)

    @property
    def accepted(self) -> bool:
        blocked = self.problems or self.count("missing") or self.count("unresolved")
        return bool(self.judge and self.verdicts) and not blocked and self.score >= self.threshold
