"""`gate proven`: whether the work in hand ended with a proof. For scripts, since a headless host exits 0 anyway."""

import shlex
from collections.abc import Sequence

from gate.claims.audit import audit
from gate.claims.overview import WorkInHand
from gate.project.feature import Feature
from gate.project.project import Project
from gate.project.standing import PROVEN, Worth
from gate.project.standings import current_content, standings
from gate.project.worktrees import active_here
from gate.system.errors import Problem

_WHY = "Work is proven when `gate done` has answered VERIFIED for what the working tree holds now."


def proven(project: Project, ids: Sequence[str]) -> WorkInHand:
    """With no ids: the active features, or else the one that was last started, claimed or blocked."""
    features = [project.features.get(key) for key in ids] or active_here(project) or _last_in_hand(project)
    worths = standings(project, current_content(project))
    fresh = [feature.id for feature in features if worths[feature.id].is_fresh]
    lacking = [feature for feature in features if feature.id not in fresh]
    problems = audit(project).problems
    problems += [_lack(f, worths[f.id]) for f in lacking if worths[f.id].standing != "unproven"]
    if not features:
        problems.append(Problem("no feature has been started or claimed", _WHY, "Take one with: gate start"))
    in_review = [key for key in fresh if worths[key].standing == "in_review"]
    return WorkInHand(fresh, in_review, [feature.id for feature in lacking], problems)


def _last_in_hand(project: Project) -> list[Feature]:
    features = project.features.by_id
    for record in project.ledger.records(newest_first=True):
        if record.is_act and record.feature in features:
            return [features[record.feature]]
    return []


def _lack(feature: Feature, worth: Worth) -> Problem:
    if worth.standing in PROVEN:
        lack = "was proven on earlier content"
    elif worth.standing == "legacy":
        lack = "was marked done before the gate, and never proven"
    else:
        lack = f"is {feature.state.replace('_', ' ')}"
    return Problem(
        f"{feature.id} {lack}", _WHY, f"Commit the work, then run: gate done {shlex.quote(feature.id)}"
    )
