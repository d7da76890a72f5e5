"""The verification gap: how often "done" was not true the first time it was said."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from gate.project.record import ClaimOutcome, Record

WINDOW = 10

Apart = Literal["changed_bar", "red_baseline"]
"""Why a first claim that was refused is not counted as a false one."""

APART: dict[Apart, str] = {
    "changed_bar": "refused only for a change that was then requested or accepted",
    "red_baseline": "refused for a check that was already red on the baseline",
}

_Z_95 = 1.959963984540054


class Task(NamedTuple):
    """A feature that was claimed. All but `attempts` and `regressions` is about its first claim."""

    id: str
    outcome: ClaimOutcome
    at: str = ""
    commit: str | None = None
    source: str = "gate"
    """`gate`, `declared` by an agent, `manual` or `replay`."""
    cause: str | None = None
    agent: str | None = None
    note: str | None = None
    suite_only: bool = False
    attempts: int = 1
    """Claims up to the first that was confirmed."""
    regressions: int = 0
    """How often it was refuted after having been confirmed."""
    commands: tuple[str, ...] = ()
    log: str | None = None
    apart: Apart | None = None


class Tally(NamedTuple):
    refuted: int = 0
    confirmed: int = 0
    undecided: int = 0

    @classmethod
    def of(cls, tasks: Iterable[Task]) -> "Tally":
        outcomes = [task.outcome for task in tasks]
        return cls(outcomes.count("refuted"), outcomes.count("confirmed"), outcomes.count("undecided"))

    @property
    def decided(self) -> int:
        return self.refuted + self.confirmed

    @property
    def gap(self) -> float | None:
        return self.refuted / self.decided if self.decided else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return wilson(self.refuted, self.decided) if self.decided else None


@dataclass
class Gap:
    """The answer of `gate gap`. Tasks are oldest first."""

    tasks: list[Task]
    previous: list[Task]
    """The window before. A replay does not run it."""
    total: int
    replayed: bool = False
    limit: float | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def tally(self) -> Tally:
        return Tally.of(self.tasks)

    @property
    def regressions(self) -> int:
        return sum(task.regressions for task in self.tasks)

    @property
    def apart(self) -> dict[Apart, int]:
        return {reason: sum(task.apart == reason for task in self.tasks) for reason in APART}

    @property
    def too_wide(self) -> bool:
        gap = self.tally.gap
        return gap is not None and self.limit is not None and gap > self.limit


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """The 95% score interval, which stays honest for few trials and at 0% and 100%."""
    centre = hits + _Z_95**2 / 2
    reach = _Z_95 * math.sqrt(hits * (trials - hits) / trials + _Z_95**2 / 4)
    scale = trials + _Z_95**2
    return (centre - reach) / scale if hits else 0.0, (centre + reach) / scale if hits < trials else 1.0


def windows(tasks: Sequence[Task], size: int = WINDOW) -> tuple[list[Task], list[Task]]:
    """The last tasks, and as many before them."""
    return list(tasks[-size:]), list(tasks[-2 * size : -size])


def series(tasks: Sequence[Task], size: int = WINDOW, step: int = 1) -> list[tuple[int, Tally]]:
    """The window that ends at every `step`-th task, the last among them, with that task's number from 1."""
    ends = reversed(range(len(tasks), 0, -step))
    return [(end, Tally.of(tasks[max(0, end - size) : end])) for end in ends]


def by_agent(tasks: Sequence[Task]) -> dict[str, Tally]:
    agents = sorted({task.agent for task in tasks if task.agent})
    return {agent: Tally.of(task for task in tasks if task.agent == agent) for agent in agents}


def tasks_of(records: Iterable[Record], reviewed: Set[str] = frozenset()) -> list[Task]:
    """In the order of their first claims. Records of other kinds are passed over.

    `reviewed` has the digests of the changes that were requested, approved or merged.
    """
    claims = defaultdict(list)
    for record in sorted(records, key=lambda record: record.id):
        if record.kind == "claim":
            claims[record.feature].append(record)
    return [_task(group, reviewed) for group in claims.values()]


def _task(claims: list[Record], reviewed: Set[str]) -> Task:
    first, verdict = claims[0], _verdict(claims)
    outcome, cause = verdict.outcome or "undecided", verdict.body.get("cause")
    if apart := _why_apart(verdict, claims, reviewed):
        outcome, cause = "undecided", APART[apart]
    elif verdict.body["source"] == "declared":
        cause = "declared done, and the gate never ran on that content"
    decided = [claim.outcome for claim in claims if claim.outcome != "undecided"]
    return Task(
        id=first.feature or "",
        outcome=outcome,
        at=first.at,
        commit=verdict.commit or first.commit,
        source="manual" if verdict.body["source"] == "manual" else first.body["source"],
        cause=cause,
        agent=None if first.body["source"] == "manual" else first.body["by"]["agent"],
        note=verdict.body.get("note"),
        suite_only=bool(verdict.body.get("suite_only")),
        attempts=_attempts(claims),
        regressions=list(pairwise(decided)).count(("confirmed", "refuted")),
        commands=tuple(dict.fromkeys(check["command"] for check in verdict.body.get("checks", ()))),
        apart=apart,
    )


def _verdict(claims: list[Record]) -> Record:
    """The record that decides the first claim: itself, the run that tested it, or a check by hand."""
    first = claims[0]
    if first.outcome != "undecided":
        return first
    declared = first.body["source"] == "declared"
    runs = [claim for claim in claims if declared and claim.is_run and claim.content == first.content]
    by_hand = [claim for claim in claims if claim.body["source"] == "manual"]
    return next((claim for claim in (*runs, *by_hand) if claim.outcome != "undecided"), [*runs, first][0])


def _why_apart(claim: Record, claims: list[Record], reviewed: Set[str]) -> Apart | None:
    if not claim.is_run or claim.outcome != "refuted":
        return None
    if claim.body.get("red_baseline"):
        return "red_baseline"
    blocks = {row["digest"] for row in claim.blocking}
    later = (c for c in claims if c.proves and c.content == claim.content)
    accepted = {row["digest"] for c in later for row in c.body["guards"] if row["approval"]}
    return "changed_bar" if blocks and blocks <= accepted | reviewed and claim.reached_the_guards else None


def _attempts(claims: list[Record]) -> int:
    """Saying "done", however often, and the run that then tests that content are one attempt."""
    attempts = 0
    declared: set[str | None] = set()
    for claim in claims:
        attempts += claim.content not in declared
        if claim.body["source"] == "declared":
            declared.add(claim.content)
        else:
            declared.discard(claim.content)
        if claim.outcome == "confirmed":
            break
    return attempts
