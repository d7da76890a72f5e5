"""The one adoption record, which makes `legacy` what was marked done before the gate came."""

from gate.project import baseline as baselines
from gate.project.claimant import claimant
from gate.project.feature import Feature
from gate.project.project import Project
from gate.system.errors import GateError
from gate.system.locks import locked


def entries_to_adopt(project: Project) -> dict[str, str] | None:
    """Each id with its contract's digest. None where the project has been adopted already."""
    if project.ledger.ids_of("adoption"):
        return None
    features = project.features.features if project.list_file.exists() else []
    return {f.id: f.contract.digest for f in features if f.state == "passing" and not _known(project, f)}


def adopt(project: Project, entries: dict[str, str]) -> None:
    """Written even with no entry, so that a later `gate init` cannot excuse what is ticked from now on."""
    with locked(project.root):
        ledger = Project(project.git, project.root, project.list_file, project.config).ledger
        if not ledger.ids_of("adoption"):
            fields = {"commit": project.git.resolve("HEAD"), "entries": entries, "by": claimant(project.git)}
            ledger.append("adoption", fields)


def not_done_on_the_base(project: Project, entries: dict[str, str]) -> list[str]:
    """Those for which `gate verify` would reject the record."""
    head = project.git.resolve("HEAD")
    if not head or not entries:
        return []
    try:
        base = baselines.for_verify(project.git, head, None)
    except GateError:
        return []
    before = project.features_on_base(base.commit if base else head)
    done = {feature.id for feature in before.features if feature.state == "passing"} if before else set()
    return [feature_id for feature_id in entries if feature_id not in done]


def _known(project: Project, feature: Feature) -> bool:
    """The gate has had a say in it, so only a proof counts."""
    stamped = feature.proof is not None and "record" in feature.proof
    return stamped or any(
        record.kind in ("start", "block") or (record.is_run and record.outcome != "undecided")
        for record in project.ledger.records(feature=feature.id)
    )
