"""`gate try`: the same checks in the working tree, dirty or not. Not a claim."""

from collections.abc import Sequence

from gate.claims.done import chosen
from gate.claims.plan import Plan
from gate.claims.run import run_plan
from gate.engine.approvals import Approvals
from gate.engine.preconditions import refuse_nesting
from gate.engine.results import FeatureResult, RunResult
from gate.project.baseline import ClaimBaselines
from gate.project.feature import Feature
from gate.project.project import Project
from gate.project.standings import passing_dependencies
from gate.system import globs
from gate.system.errors import GateError
from gate.terminal.progress import Progress


def rehearse(
    project: Project,
    ids: Sequence[str],
    progress: Progress,
    *,
    base: str | None = None,
    jobs: int = 1,
    changed: bool = False,
) -> RunResult:
    """With no ids: the active features; with `changed`, the passing ones too."""
    refuse_nesting(project, "try")
    states = ("active", "passing") if changed else ("active",)
    features = chosen(project, ids) or [f for f in project.features.features if f.state in states]
    head = project.git.head()
    if not features:
        raise GateError(
            "there is nothing to run: no feature is active",
            why="Running nothing proves nothing.",
            fix="Name one (gate try ID), or start the next: gate start",
        )
    baselines = ClaimBaselines(project, head, base)
    everything = [FeatureResult(feature, baseline=baselines.of(feature)) for feature in features]
    results = _affected(project, head, everything) if changed else everything
    plan = Plan(
        "try",
        head,
        "",
        results,
        Approvals(project),
        everything[0].baseline,
        jobs,
        passing_dependencies(project, features),
    )
    run = run_plan(project, plan, progress)
    if left_out := len(everything) - len(results):
        run.notes.append(
            f"--changed left out {left_out} of {len(everything)} features, whose inputs did not change"
        )
    return run


def _affected(project: Project, head: str, results: list[FeatureResult]) -> list[FeatureResult]:
    """Those whose contract or `inputs` changed since they were last proven, or else since their baseline."""
    uncommitted = list(project.git.changed_paths())
    since: dict[str, list[str] | None] = {}

    def is_affected(feature: Feature, baseline: str | None) -> bool:
        record = project.ledger.get(feature.proof.get("record")) if feature.proof else None
        commit = record.commit if record else baseline
        if not feature.inputs or not commit:
            return True
        if feature.contract.digest != (
            record.body["contract"] if record else _contract_at(project, commit, feature)
        ):
            return True
        if commit not in since:
            listing = project.git.maybe("diff-tree", "-r", "-z", "--name-only", commit, head)
            since[commit] = None if listing is None else [*listing.split("\0")[:-1], *uncommitted]
        paths = since[commit]
        return paths is None or any(globs.in_scope(project.relative(p), feature.inputs) for p in paths)

    return [r for r in results if is_affected(r.feature, r.baseline.commit if r.baseline else None)]


def _contract_at(project: Project, commit: str, feature: Feature) -> str | None:
    features = project.features_at(commit)
    old = features.by_id.get(feature.id) if features else None
    return old.contract.digest if old else None
