"""`gate status`: every feature, its state and its proof."""

from gate.claims.overview import Row, Status
from gate.project.feature import Feature
from gate.project.pending import Pending, Waiting
from gate.project.project import Project
from gate.project.standings import current_content, standings


def status(project: Project) -> Status:
    features = project.features
    has_proofs = any(feature.proof for feature in features.features)
    worths = standings(project, current_content(project) if has_proofs else None)
    rows = [
        Row(feature, worths[feature.id], _blocked_reason(project, feature)) for feature in features.features
    ]
    return Status(features.name, rows, features.notes(), _waiting(project, rows))


def _waiting(project: Project, rows: list[Row]) -> list[Pending]:
    waiting, found = Waiting(project), []
    for feature, worth, _ in rows:
        if worth.standing == "in_review" and (proof := project.ledger.get((feature.proof or {})["record"])):
            found += waiting.under(proof)
        elif feature.state != "passing" and project.ledger.ids:
            found += waiting.in_the_way_of(feature)
    named = {each.digest for each in found}
    latest = {each.digest: each for each in waiting.not_yet_claimed() if each.digest not in named}
    return [*found, *latest.values()]


def _blocked_reason(project: Project, feature: Feature) -> str | None:
    if feature.state != "blocked":
        return None
    record = next(project.ledger.records("block", feature.id, newest_first=True), None)
    return record.body["reason"] if record else None
