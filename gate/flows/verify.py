"""`gate verify`: the merge gate. It believes no stamp, and runs everything again."""

from collections.abc import Sequence

from gate.flows import baseline as baselines
from gate.flows.approvals import Approvals
from gate.flows.audit import audit, audit_against_base
from gate.flows.plan import Plan
from gate.flows.preconditions import committed_head, refuse_nesting
from gate.flows.run import run_plan
from gate.model.progress import Progress
from gate.model.results import Baseline, FeatureResult, RunResult
from gate.store.project import Project


def verify(
    project: Project,
    progress: Progress,
    *,
    base: str | None = None,
    strict: bool = False,
    accepted: Sequence[str] = (),
    jobs: int = 1,
) -> RunResult:
    refuse_nesting(project, "verify")
    head = committed_head(project)
    baseline = baselines.for_verify(project.git, head, base)
    audited = audit(project)
    problems = audited.problems + (audit_against_base(project, baseline.commit) if baseline else [])
    results, unrunnable = _to_run(project, head, baseline, set(audited.legacy))
    approvals = Approvals(
        project, strict=strict, base=baseline.commit if baseline else None, accepted=accepted
    )
    passing = {*audited.proven, *audited.legacy}
    run = run_plan(
        project,
        Plan("verify", head, project.content_at(head), results, approvals, baseline, jobs, passing),
        progress,
    )
    run.problems[:0] = problems
    run.notes += audited.notes
    if unrunnable:
        run.notes.append(f"legacy, with no command to run, so not proven: {', '.join(unrunnable)}")
    return run


def _to_run(
    project: Project, head: str, baseline: Baseline | None, legacy: set[str]
) -> tuple[list[FeatureResult], list[str]]:
    """Every feature passing here or on the base, and the legacy ones that cannot be run."""
    here = project.features.by_id
    committed, before = project.features_at(head), project.features_at(baseline.commit) if baseline else None
    claimed = {
        f.id
        for version in (project.features, committed)
        if version
        for f in version.features
        if f.state == "passing"
    }
    results, unrunnable = [], []
    for feature in here.values():
        if feature.id in legacy and not feature.contract.runnable:
            unrunnable.append(feature.id)
        elif feature.id in claimed:
            results.append(FeatureResult(feature, baseline=baseline))
    for feature in before.features if before else ():
        if feature.state == "passing" and feature.id not in claimed:
            results.append(FeatureResult(here.get(feature.id, feature), baseline=baseline, retired=True))
    return results, unrunnable
