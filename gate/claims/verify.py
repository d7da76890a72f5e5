"""`gate verify`: the merge gate. It believes no stamp, and runs everything again."""

from collections.abc import Sequence

from gate.claims.audit import audit, audit_against_base
from gate.claims.plan import Plan
from gate.claims.run import run_plan
from gate.engine.approvals import Approvals
from gate.engine.preconditions import committed_head, refuse_nesting
from gate.engine.results import FeatureResult, RunResult
from gate.engine.shards import Shard, share_of
from gate.project import baseline as baselines
from gate.project.baseline import Baseline
from gate.project.feature import Feature
from gate.project.feature_list import FeatureList
from gate.project.project import Project
from gate.terminal.progress import Progress


def verify(
    project: Project,
    progress: Progress,
    *,
    base: str | None = None,
    strict: bool = False,
    accepted: Sequence[str] = (),
    jobs: int = 1,
    shard: Shard | None = None,
) -> RunResult:
    refuse_nesting(project, "verify")
    head = committed_head(project)
    baseline = baselines.for_verify(project.git, head, base, strict=strict)
    base_commit = baseline.commit if baseline else None
    audited = audit(project)
    results, unrunnable = features_to_verify(project, head, baseline, audited.legacy)
    plan = Plan(
        "verify",
        head,
        project.content_at(head),
        _share(project, results, shard) if shard else results,
        Approvals(project, strict=strict, base=base_commit, accepted=accepted),
        baseline,
        jobs,
        passing={*audited.proven, *audited.legacy},
        whole_project=shard is None or shard.number == 1,
    )
    run = run_plan(project, plan, progress)
    run.shard = shard
    run.problems[:0] = audited.problems + (audit_against_base(project, base_commit) if base_commit else [])
    run.notes += audited.notes
    if unrunnable:
        run.notes.append(f"legacy, with no command to run, so not proven: {', '.join(unrunnable)}")
    return run


def features_to_verify(
    project: Project, head: str, baseline: Baseline | None, legacy: Sequence[str]
) -> tuple[list[FeatureResult], list[str]]:
    """Every feature passing here or on the base; and apart, the legacy ones that have nothing to run."""
    here = project.features.by_id
    claimed = _passing(project.features) | _passing(project.features_at(head))
    on_base = _passing(project.features_on_base(baseline.commit)) if baseline else {}
    unrunnable = [
        key
        for key in legacy
        if not (here[key].contract.runnable or on_base.get(key, here[key]).contract.runnable)
    ]
    running = claimed.keys() - set(unrunnable)
    results = [FeatureResult(feature, baseline=baseline) for key, feature in here.items() if key in running]
    results += [
        FeatureResult(here.get(key, feature), baseline=baseline, retired=True)
        for key, feature in on_base.items()
        if key not in claimed
    ]
    return results, unrunnable


def _passing(features: FeatureList | None) -> dict[str, Feature]:
    return (
        {feature.id: feature for feature in features.features if feature.state == "passing"}
        if features
        else {}
    )


def _share(project: Project, results: list[FeatureResult], shard: Shard) -> list[FeatureResult]:
    """Durations come from the proofs' records, which are committed, so every machine has the same."""

    def seconds(feature: Feature) -> float | None:
        record = project.ledger.get(feature.proof.get("record")) if feature.proof else None
        return record.body.get("seconds") if record else None

    share = share_of(shard, {result.feature.id: seconds(result.feature) for result in results})
    return [result for result in results if result.feature.id in share]
