"""All that `gate report` shows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from gate.claims.overview import Row, Status
from gate.gap.counting import Task
from gate.project.record import Record

# In the order of the page: what needs somebody's attention comes first.
GROUPS = ("unproven", "in_review", "blocked", "active", "fresh", "stale", "legacy", "not_started")


def group_of(row: Row) -> str:
    return row.feature.state if row.worth.standing == "none" else row.worth.standing


class Event(NamedTuple):
    """The little of a record that a history shows. A large ledger would not fit in memory whole."""

    record: str
    at: str
    what: str
    """A claim's outcome, or the kind of any other record."""
    source: str | None
    commit: str | None
    who: str | None
    remark: str | None

    @classmethod
    def of(cls, record: Record) -> "Event":
        body = record.body
        remark = body.get("cause") or body.get("reason") or body.get("note")
        if record.kind in ("request", "approval") and body.get("subject"):
            remark = f"{body['subject']}: {remark}"
        who = body["by"]["agent"] or body["by"]["user"]
        return cls(
            record.id,
            record.at,
            record.outcome or record.kind,
            body.get("source"),
            record.commit,
            who,
            remark,
        )


@dataclass
class Report:
    name: str
    commit: str | None
    status: Status
    read: Callable[[object], Record | None]
    records: int = 0
    tasks: list[Task] = field(default_factory=list)
    events: dict[str, list[Event]] = field(default_factory=dict)
    """By feature, oldest first."""
    approvals: list[Event] = field(default_factory=list)
    refusals: Counter[str] = field(default_factory=Counter)
    """How many refuted claims each check or guard had a part in."""
    notes: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(map(group_of, self.status.rows))
        return {group: found[group] for group in GROUPS}


def refused_by(claim: Record) -> set[str]:
    body = claim.body
    if not claim.is_run or claim.outcome != "refuted":
        return set()
    causes = {f"guard: {g['guard']}" for g in claim.blocking}
    causes |= {c["name"] for c in body["checks"] if not c["passed"] and c["name"] in ("check", "migrations")}
    for item in body["criteria"]:
        if item["required"] and item["status"] == "failed":
            own = "verification" if item["id"].startswith("verification") else "a criterion"
            causes.add(own if item["level"] == "ENFORCED" else "the review")
    return causes or {"something else"}
