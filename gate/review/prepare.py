"""Preparing one feature's review: the criteria that it is held to, and the work that counts."""

from dataclasses import replace

from gate.engine.approvals import Approvals
from gate.engine.results import FeatureResult
from gate.engine.session import Session
from gate.project.baseline import Baseline
from gate.project.criterion import Criterion
from gate.project.feature import Contract, Feature
from gate.project.project import Project
from gate.review.code.source import SourceFile
from gate.review.code.work import ReviewedWork
from gate.review.criteria import held_to
from gate.review.subject import Subject, wants_comments
from gate.system.decoding import to_text


def contract_to_meet(project: Project, result: FeatureResult, approvals: Approvals) -> Contract:
    """As frozen, with what was added since. Lines that are no commands are among its criteria."""
    now = result.feature.contract
    frozen = _frozen(project, result, approvals)
    written = zip((*now.verification, *now.acceptance), now.lines, strict=True)
    commands = {text for text, line in written if line.kind == "command"}
    return replace(
        now,
        behavior=frozen.behavior if frozen else now.behavior,
        kind=frozen.kind if frozen else now.kind,
        criteria=tuple(held_to(frozen, now)),
        verification=tuple(text for text in now.verification if text in commands),
        acceptance=tuple(text for text in now.acceptance if text in commands),
    )


def where_work_began(
    project: Project, feature: Feature, head: str, baseline: Baseline | None
) -> Baseline | None:
    """A proven feature's work lies before today's baseline, where its proof found it."""
    record = project.ledger.get(feature.proof.get("record")) if feature.proof else None
    earlier = (
        record.body.get("baseline") if record and record.proves and record.feature == feature.id else None
    )
    if earlier and project.git.merge_base(earlier["commit"], head) == earlier["commit"]:
        same = baseline and baseline.commit == earlier["commit"]
        return baseline if same else Baseline(earlier["commit"], f"the baseline of {feature.id}'s proof")
    return baseline


def has_moved_on(project: Project, feature: Feature) -> bool:
    """Whether another feature was started or claimed, on other content, after this one was first proven."""
    ledger, digest = project.ledger, feature.contract.digest
    proofs = (r for r in ledger.records("claim", feature.id) if r.proves and r.body["contract"] == digest)
    proof = next(proofs, None) if feature.state == "passing" else None
    later = (ledger.get(record_id) for record_id in ledger.ids if proof and record_id > proof.id)
    return any(
        record
        and proof
        and record.kind in ("start", "claim")
        and record.feature != feature.id
        and record.content != proof.content
        for record in later
    )


def subject_of(session: Session, result: FeatureResult, contract: Contract, base: str, head: str) -> Subject:
    project = session.project
    comments = wants_comments(contract.criteria, contract.kind)
    work = ReviewedWork.between(project, session.git, base, head, comments=comments)
    references = {c.id: found for c in contract.criteria if (found := _reference(session, c, base))}
    runs = [item for item in result.evidence if item.criterion.enforced]
    return Subject(
        contract.behavior, contract.criteria, work, contract.kind, runs, references, project.prefix
    )


def _frozen(project: Project, result: FeatureResult, approvals: Approvals) -> Contract | None:
    """What a person last agreed to."""
    feature = result.feature
    changes = [
        finding for finding in result.findings if finding.guard == "contract" and finding.level == "block"
    ]
    if changes and not any(finding.blocks for finding in changes):
        return None
    for record in project.ledger.records("approval", feature.id, newest_first=True):
        if record.body.get("guard") == "contract" and approvals.of(record.body["digest"]):
            agreed = _contract_at(project, record.commit, feature)
            if agreed:
                return agreed
    if start := next(project.ledger.records("start", feature.id), None):
        return Contract.from_json(start.body["frozen"])
    baseline = result.baseline
    return _contract_at(project, baseline.commit, feature) if baseline and baseline.upstream else None


def _contract_at(project: Project, commit: str | None, feature: Feature) -> Contract | None:
    features = project.features_at(commit) if commit else None
    return features.by_id[feature.id].contract if features and feature.id in features.by_id else None


def _reference(session: Session, criterion: Criterion, base: str) -> SourceFile | None:
    """From the baseline, or the work could bring the reference in line with itself."""
    path = criterion.options.get("reference") or criterion.options.get("path")
    if criterion.checker != "reference" or not isinstance(path, str) or not path.isprintable():
        return None
    content = session.git.read(base, session.project.prefix + path.removeprefix("./"))
    return None if content is None else SourceFile(path, to_text(content))
