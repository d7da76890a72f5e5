"""`gate score`: a rehearsal and its change, weighed into a scorecard. It never sets a state."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from gate.claims.plan import Plan
from gate.claims.run import run_plan
from gate.engine.approvals import Approvals
from gate.engine.preconditions import refuse_nesting
from gate.engine.results import FeatureResult, RunResult
from gate.project.baseline import ClaimBaselines
from gate.project.criterion import Criterion
from gate.project.project import Project
from gate.project.scorecards import MARKDOWN, REPORT, write_files
from gate.project.standings import passing_ids
from gate.review.judges.settings import Settings
from gate.score import change as score_change
from gate.score import dimensions, pipeline
from gate.score.change import ScoredWork
from gate.score.conditions import condition_of, outcomes, tie
from gate.score.inputs import Inputs, ScoreOptions
from gate.score.scorecard import Condition, Dimension, Issue, Scorecard
from gate.system import interrupts
from gate.system.errors import BrokenEnvironment, Problem
from gate.system.locks import locked
from gate.system.secrets import redact
from gate.terminal.progress import Progress

# Those that decide whether a green command is evidence. The others judge a claim, and this is none.
_GUARDS = frozenset({"no-tests", "canary", "services-used", "contract"})

Renderer = Callable[[Scorecard], str]


def score(
    project: Project,
    id: str,
    request: ScoreOptions,
    progress: Progress,
    *,
    markdown: Renderer,
    report: Renderer,
) -> Scorecard:
    refuse_nesting(project, "score")
    listed = project.features.get(id)
    inputs = Inputs(project, listed, request)
    head = project.git.head()
    baseline = ClaimBaselines(project, head, request.base).of(listed)
    work = (
        score_change.look_at_work(project, head, baseline.commit, inputs.is_paperwork) if baseline else None
    )

    feature, ties = tie(listed, inputs.harness)
    result = FeatureResult(replace(feature, depends_on=()), baseline=baseline)
    plan = Plan(
        "try", head, "", [result], Approvals(project), baseline, 1, passing_ids(project), guards=_GUARDS
    )
    run = run_plan(project, plan, progress)
    if run.broken:
        raise BrokenEnvironment.of(run.broken)

    judge = bool(Settings.of(project.config.review).judge)
    must, should = (_shown(outcomes(result.evidence, ties, required=r, judge=judge)) for r in (True, False))
    card = Scorecard(
        feature=listed.id,
        timestamp=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        iteration=inputs.iteration,
        dimensions=tuple(_dimensions(run, work, inputs, must, should)),
        must=must,
        should=should,
        obstacles=tuple(_obstacles(result)),
        pass_mark=inputs.pass_mark,
        baseline=baseline,
        files=tuple(os.path.relpath(inputs.out / name, project.root) for name in (MARKDOWN, REPORT)),
    )
    _write(project, inputs, card, markdown(card), report(card))
    return card


def _shown(conditions: list[Condition]) -> tuple[Condition, ...]:
    return tuple(condition._replace(text=redact(condition.text)) for condition in conditions)


def _dimensions(
    run: RunResult,
    work: ScoredWork | None,
    inputs: Inputs,
    must: tuple[Condition, ...],
    should: tuple[Condition, ...],
) -> Iterator[Dimension]:
    [result] = run.features
    functionality = dimensions.functionality(must, should)
    if inputs.pipeline and not inputs.harness:
        unread = Issue(
            "major", f"{pipeline.HARNESS} states no MUST or SHOULD condition", "List each under ## MUST."
        )
        functionality = functionality._replace(issues=(*functionality.issues, unread))
    yield functionality

    checks = [*run.checks, *(check for check in result.checks if check not in run.checks)]
    reports = [check.tests for check in checks if check.tests and check.tests.counted]
    yield dimensions.tests(reports, score_change.changed_coverage(work, inputs.coverage_report()))

    decided = (item for item in result.evidence if item.status in ("proven", "failed"))
    tagged = [condition_of(item, judge=True) for item in decided if _is_visual(item.criterion)]
    yield dimensions.visual(score_change.interface_files(work) if work else None, tagged)
    yield score_change.code_quality(work)
    yield score_change.plan_adherence(work, inputs.plan, inputs.deviations, inputs.names_paperwork)


def _is_visual(criterion: Criterion) -> bool:
    tags = [criterion.options.get(key) for key in ("tags", "tag", "dimension")]
    return any(tag == "visual" or (isinstance(tag, list) and "visual" in tag) for tag in tags)


def _obstacles(result: FeatureResult) -> Iterator[Issue]:
    problems: list[Problem | None] = [result.obstacle, *(f.problem for f in result.findings if f.blocks)]
    for problem in filter(None, problems):
        description = problem.headline + (f" (log: {problem.log})" if problem.log else "")
        yield Issue("blocker", description, problem.fix, problem.file, problem.line)


def _write(project: Project, inputs: Inputs, card: Scorecard, markdown: str, report: str) -> None:
    files = {inputs.out / MARKDOWN: markdown.encode(errors="replace"), inputs.out / REPORT: report.encode()}
    with locked(project.root), interrupts.held():
        if inputs.pipeline:
            outputs = [f"{pipeline.OUTPUT}/{name}" for name in (MARKDOWN, REPORT)]
            stage = {"status": "completed", "completedAt": card.timestamp, "outputFiles": outputs}
            event = {
                "timestamp": card.timestamp,
                "agent": "score",
                "action": "completed",
                "feature": card.feature,
            }
            event_figures = {"iteration": card.iteration, "overallScore": card.overall, "passed": card.passed}
            # Last, so that the state never names a score that is not there.
            files[inputs.pipeline.folder / pipeline.STATE] = inputs.pipeline.with_score(
                stage, event | event_figures
            )
        write_files(project.root, files)
