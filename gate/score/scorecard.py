"""The scorecard, and the arithmetic that turns five dimensions into a pass or a fail."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from gate.project.baseline import Baseline
from gate.system.errors import Exit

WEIGHTS = {"functionality": 30, "tests": 25, "visual": 20, "codeQuality": 15, "planAdherence": 10}
PASS_MARK = 70

_GRADES = ((90, "A"), (80, "B"), (70, "C"), (0, "D"))
_TRIES_BEFORE_REPLANNING = 3
_PLAN_ABANDONED_BELOW = 50

Severity = Literal["blocker", "major", "minor"]
SEVERITIES: tuple[Severity, ...] = ("blocker", "major", "minor")


class Issue(NamedTuple):
    severity: Severity
    description: str
    suggestion: str
    file: str | None = None
    line: int | None = None


class Condition(NamedTuple):
    """How one criterion, or one condition of a pipeline's harness, came out."""

    id: str
    text: str
    passed: bool
    reason: str
    checkable: bool = True
    """False when no command, judge or person is set up to decide it."""


class Dimension(NamedTuple):
    key: str
    score: float | None
    """From 0 to 100. None when it could not be measured."""
    basis: str
    """How the score came about, or why there is none."""
    issues: tuple[Issue, ...] = ()
    default: bool = False

    @property
    def weight(self) -> int:
        return WEIGHTS[self.key]

    @property
    def weighted(self) -> float | None:
        return None if self.score is None else round(self.score * self.weight / 100, 2)


class Advice(NamedTuple):
    action: Literal["retry-generator", "back-to-plan"]
    reason: str


@dataclass(frozen=True, slots=True)
class Scorecard:
    feature: str
    timestamp: str
    iteration: int
    dimensions: tuple[Dimension, ...]
    must: tuple[Condition, ...]
    should: tuple[Condition, ...] = ()
    obstacles: tuple[Issue, ...] = ()
    """Failures that belong to no dimension, such as a red `make check`."""
    pass_mark: float = PASS_MARK
    baseline: Baseline | None = None
    files: tuple[str, ...] = ()
    """Where it is written."""

    @property
    def points(self) -> float:
        return round(sum(dimension.weighted or 0 for dimension in self.dimensions), 2)

    @property
    def measured_weight(self) -> int:
        return sum(dimension.weight for dimension in self.dimensions if dimension.score is not None)

    @property
    def overall(self) -> float:
        """What was not measured counts neither for the work nor against it."""
        return percent(self.points, self.measured_weight) if self.measured_weight else 0

    @property
    def grade(self) -> str:
        return next(grade for floor, grade in _GRADES if self.overall >= floor)

    @property
    def issues(self) -> list[Issue]:
        found = [*self.obstacles, *(issue for dimension in self.dimensions for issue in dimension.issues)]
        return sorted(found, key=lambda issue: SEVERITIES.index(issue.severity))

    @property
    def passed(self) -> bool:
        proven = bool(self.must) and all(condition.passed for condition in self.must)
        return proven and not self.obstacles and self.overall >= self.pass_mark

    @property
    def exit_code(self) -> Exit:
        return Exit.OK if self.passed else Exit.NOT_PROVEN

    @property
    def advice(self) -> Advice | None:
        if self.passed:
            return None
        if not self.must or not all(condition.checkable for condition in self.must):
            return Advice("back-to-plan", "no new code can pass until every requirement has a check")
        adherence = next((d.score for d in self.dimensions if d.key == "planAdherence"), None)
        if adherence is not None and adherence < _PLAN_ABANDONED_BELOW:
            return Advice("back-to-plan", "the work and the plan name mostly different files")
        if self.iteration >= _TRIES_BEFORE_REPLANNING:
            return Advice("back-to-plan", f"it still fails in iteration {self.iteration}")
        return Advice("retry-generator", "the issues above can be fixed within the plan")


def percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 2)
