"""`gate start` and `gate block`: the changes of state that need no proof."""

import shlex

from gate.claims.overview import Move
from gate.project.branches import side_branch
from gate.project.claimant import claimant
from gate.project.feature import Feature
from gate.project.list_writer import Update
from gate.project.masking import redactor_for
from gate.project.order import next_to_start, unmet_dependencies
from gate.project.project import Project
from gate.project.standings import passing_ids
from gate.project.worktrees import Taken, one_at_a_time, started_elsewhere, taken_elsewhere
from gate.system import interrupts
from gate.system.errors import BadRequest, GateError


def start(project: Project, feature_id: str | None) -> Move:
    head = project.git.head()
    with project.editing() as features, one_at_a_time(project), interrupts.held():
        passing, taken = passing_ids(project), taken_elsewhere(project)
        feature = features.get(feature_id) if feature_id is not None else _next(project, passing, taken)
        # What would have been taken but for another worktree, or what was named in spite of one.
        wanted = feature if feature_id is not None else next_to_start(features.features, passing) or feature
        notes = (_elsewhere(wanted, taken),) if wanted.id in taken else ()
        frozen = next(project.ledger.records("start", feature.id), None)
        if feature.state == "active" and frozen:
            return Move(feature, None, notes=notes)
        if feature.state != "active":
            _require_startable(project, feature, passing)
        # Starting again after a block resumes the work: the contract stays as it was first frozen.
        contract = frozen.body["frozen"] if frozen else feature.contract.to_json()
        digest = frozen.body["contract"] if frozen else feature.contract.digest
        fields = {"feature": feature.id, "commit": head, "contract": digest, "frozen": contract}
        author = {"by": claimant(project.git), "branch": side_branch(project.git)}
        record = project.ledger.append("start", fields | author)
        project.write({feature.id: Update("active")})
    feature.state = "active"
    return Move(feature, record.id, notes=notes)


def block(project: Project, feature_id: str, reason: str) -> Move:
    if not reason.strip():
        why = "The next person needs to know what is in the way."
        raise BadRequest("the reason is empty", why=why, fix='gate block ID --reason "what is in the way"')
    head = project.git.head()
    # A reason is often a pasted error message.
    reason = redactor_for(project).text(reason)
    with project.editing() as features, interrupts.held():
        feature = features.get(feature_id)
        fields = {"feature": feature.id, "commit": head, "reason": reason, "by": claimant(project.git)}
        record = project.ledger.append("block", fields)
        project.write({feature.id: Update("blocked")})
    feature.state = "blocked"
    return Move(feature, record.id, reason)


def _next(project: Project, passing: set[str], taken: Taken) -> Feature:
    features = project.features.features
    if feature := next_to_start((f for f in features if f.id not in taken), passing):
        return feature
    if feature := next_to_start(features, passing):
        raise GateError(
            f"there is nothing to start that no other worktree has: {_elsewhere(feature, taken)}",
            why="Two agents would build the same feature.",
            fix=f"Merge what the others have finished. To take it all the same: gate start {shlex.quote(feature.id)}",
        )
    raise GateError(
        "there is nothing to start: every feature is active, passing, blocked, or waits for another",
        why="`gate start` takes the first feature not yet started whose dependencies are passing.",
        fix="See where things stand: gate status. Resume a blocked feature with: gate start ID",
    )


def _elsewhere(feature: Feature, taken: Taken) -> str:
    state, tree = taken[feature.id]
    return f"{feature.id} is {state} in the worktree {tree}"


def _require_startable(project: Project, feature: Feature, passing: set[str]) -> None:
    name = shlex.quote(feature.id)
    if feature.id in passing:
        why = "Starting it would throw its proof away."
        raise BadRequest(
            f"{feature.id} is already passing", why=why, fix=f"To prove it again: gate done {name}"
        )
    if unmet := unmet_dependencies(feature, passing):
        raise BadRequest(
            f"{feature.id} depends on {', '.join(unmet)}, which is not passing",
            why="A feature cannot pass before what it depends on.",
            fix=f"Work on that first: gate start {shlex.quote(unmet[0])}",
        )
    active = (other.id for other in project.features.features if other.state == "active")
    inherited = started_elsewhere(project)
    busy = [other for other in active if other not in inherited and not waits_for_a_person(project, other)]
    if len(busy) >= project.config.max_active:
        first = shlex.quote(busy[0])
        raise BadRequest(
            f"{', '.join(busy)} is still active",
            why="Work that is begun gets finished or blocked, not left half done.",
            fix=f'gate done {first}, or gate block {first} --reason "...". Or raise max_active in gate.yaml.',
        )


def waits_for_a_person(project: Project, feature_id: str) -> bool:
    """Its last claim lacked only an approval. Such a feature does not hold up the others."""
    last = project.ledger.last_run(feature_id)
    return last is not None and last.waits_for_a_person
