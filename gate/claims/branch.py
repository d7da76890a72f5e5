"""What a branch did to the list. A merge runs only what is passing, so the rest would go unmentioned."""

import shlex
from collections import defaultdict

from gate.engine.results import BranchFeature
from gate.project.feature import Feature
from gate.project.project import Project
from gate.project.record import Record
from gate.project.standing import PROVEN
from gate.project.standings import standings
from gate.system.errors import Problem

_BY_RECORD = {"start": "started", "claim": "claimed", "block": "blocked"}
_BY_STATE = {"active": "started", "passing": "claimed", "blocked": "blocked"}
_IN_ORDER = ("started", "claimed", "blocked", "removed")


def branch_features(project: Project, base: str, content: str, *, complete: bool) -> list[BranchFeature]:
    """With `complete`, each one that was started and is not proven comes with a problem."""
    listed = project.features_on_base(base)
    before, now = listed.by_id if listed else {}, project.features.by_id
    records, worths = _records_since(project, base), standings(project, content)
    found = []
    for key in {**now, **before, **records}:
        standing = worths[key].standing if key in now else "none"
        did = _deeds(before.get(key), now.get(key), records.get(key, []))
        # Adoption is no claim.
        if not did or (standing == "legacy" and key not in records):
            continue
        state = now[key].state if key in now else None
        remark = "" if standing in PROVEN else _last_word(records.get(key, []))
        each = BranchFeature(key, did, state, standing, remark)
        found.append(each._replace(problem=_unfinished(each)) if complete and each.is_unfinished else each)
    return found


def _records_since(project: Project, base: str) -> dict[str, list[Record]]:
    on_base, by_feature = project.record_ids_at(base), defaultdict(list)
    for record in map(project.ledger.get, (name for name in project.ledger.ids if name not in on_base)):
        if record and record.feature and record.kind in _BY_RECORD:
            by_feature[record.feature].append(record)
    return by_feature


def _deeds(old: Feature | None, new: Feature | None, records: list[Record]) -> tuple[str, ...]:
    """From the ledger, and from the list too, since a state can be set by hand."""
    did = {_BY_RECORD[record.kind] for record in records}
    was = old.state if old else "not_started"
    if new is None:
        did.add("removed")
    elif new.state != was and new.state in _BY_STATE and not (was == "passing" and records):
        did.add(_BY_STATE[new.state])
    # A claim needs no `gate start`.
    if "claimed" in did and was == "not_started":
        did.add("started")
    return tuple(deed for deed in _IN_ORDER if deed in did)


def _last_word(records: list[Record]) -> str:
    last = next((record for record in reversed(records) if record.kind == "block" or record.is_run), None)
    if last is None or last.proves:
        return ""
    if last.kind == "block":
        return str(last.body["reason"])
    return ": ".join(filter(None, (f"its last claim was {last.outcome}", last.body.get("cause"))))


def _unfinished(feature: BranchFeature) -> Problem:
    step = "Finish it" if feature.state else "Put its entry back, finish it"
    return Problem(
        f"{feature.id} was started on this branch, and is not proven",
        "With --complete, a branch merges only when all that it began is finished.",
        f"{step}, commit, and claim it: gate done {shlex.quote(feature.id)} --commit",
    )
