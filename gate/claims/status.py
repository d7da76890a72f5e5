"""`gate status`: every feature, its state and its proof."""

from gate.claims.overview import Row, Status
from gate.project.feature import Feature
from gate.project.project import Project
from gate.project.standings import current_content, standings


def status(project: Project) -> Status:
    features = project.features
    has_proofs = any(feature.proof for feature in features.features)
    worths = standings(project, current_content(project) if has_proofs else None)
    rows = [
        Row(feature, worths[feature.id], _blocked_reason(project, feature)) for feature in features.features
    ]
    return Status(features.name, rows, features.notes())


def _blocked_reason(project: Project, feature: Feature) -> str | None:
    if feature.state != "blocked":
        return None
    record = next(project.ledger.records("block", feature.id, newest_first=True), None)
    return record.body["reason"] if record else None
