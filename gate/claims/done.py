"""`gate done`: the claim, and the only way to `passing`."""

from collections.abc import Sequence

from gate.claims.plan import Plan
from gate.claims.run import run_plan
from gate.claims.stamp import commit_stamps, record_claim
from gate.engine.approvals import Approvals
from gate.engine.preconditions import committed_head, refuse_nesting, require_writable
from gate.engine.results import FeatureResult, RunResult
from gate.project.baseline import ClaimBaselines
from gate.project.feature import Feature
from gate.project.project import Project
from gate.project.standings import passing_dependencies, standings
from gate.system.errors import GateError
from gate.terminal.progress import Progress


def claim(
    project: Project,
    ids: Sequence[str] | None,
    progress: Progress,
    *,
    base: str | None = None,
    jobs: int = 1,
    commit: bool = False,
) -> RunResult:
    """`ids` is None for all."""
    refuse_nesting(project, "done")
    features = _all_claimable(project) if ids is None else chosen(project, ids)
    head = committed_head(project)
    branch = project.git.branch()
    require_writable(project)
    baselines = ClaimBaselines(project, head, base)
    results = [FeatureResult(feature, baseline=baselines.of(feature)) for feature in features]
    plan = Plan(
        "done",
        head,
        project.content_at(head),
        results,
        Approvals(project),
        results[0].baseline,
        jobs,
        passing_dependencies(project, features),
    )
    run = run_plan(project, plan, progress)
    record_claim(project, run, branch)
    if commit:
        commit_stamps(project, run, branch)
    return run


def chosen(project: Project, ids: Sequence[str]) -> list[Feature]:
    return list({feature.id: feature for feature in map(project.features.get, ids)}.values())


def _all_claimable(project: Project) -> list[Feature]:
    """All but the blocked, and the legacy entries that have nothing to run."""
    worths = standings(project)
    features = [
        feature
        for feature in project.features.features
        if feature.state != "blocked"
        if feature.contract.runnable or project.config.suite_only or worths[feature.id].standing != "legacy"
    ]
    if not features:
        raise GateError(
            "there is nothing to run: no feature can be claimed",
            file=project.list_name,
            why="Running nothing proves nothing.",
            fix="Add a feature with a verification, or resume a blocked one with: gate start ID",
        )
    return features
