"""One feature's verification and enforced criteria, in a world of its own."""

from collections.abc import Iterator
from dataclasses import replace

from gate.engine.criteria import Checker, verification_criteria
from gate.engine.results import Evidence, FeatureResult
from gate.engine.session import Session
from gate.project.config import Config
from gate.project.criterion import Criterion
from gate.project.feature import Feature
from gate.project.project import Project
from gate.services.interface import AppFailed
from gate.system.errors import APP_LOG_HEADING, Problem
from gate.system.workdir import Workdir


def nothing_to_run(project: Project, feature: Feature) -> Problem:
    ambiguous = [line.text for line in feature.contract.lines if line.kind == "ambiguous"]
    hint = f' If "{ambiguous[0]}" is a command, put "Run: " before it.' if ambiguous else ""
    listed = project.features.by_id.get(feature.id)
    return Problem(
        f"{feature.id} has no command to run",
        "Prose is never sent to a shell, and judgement alone never makes a feature pass.",
        f'Add a command to the entry, such as "verification": "pytest tests/test_it.py".{hint} To let '
        f"`{project.config.check}` alone prove it, set `suite_only: true` in gate.yaml.",
        project.list_name,
        project.features.line_of(listed) if listed else None,
    )


def run_feature(session: Session, result: FeatureResult, workdir: Workdir | None = None) -> None:
    feature, workdir = result.feature, workdir or session.workdir
    try:
        with session.progress.step(feature.id), session.service_env(feature, workdir) as service_env:
            env = {**service_env.env, "GATE_BASE": result.baseline.commit if result.baseline else ""}
            result.evidence += _evidence(
                Checker(session, feature, workdir, env),
                feature,
                _is_light(session.project.config, feature),
            )
    except AppFailed as failure:
        result.obstacle = failure.problem
        return
    result.usage = service_env.usage
    for number, item in enumerate(result.evidence):
        if item.problem and service_env.app_tail:
            tail = f"{item.problem.tail}\n{APP_LOG_HEADING}\n{service_env.app_tail}".lstrip()
            result.evidence[number] = replace(item, problem=replace(item.problem, tail=tail))
            break


def not_run(feature: Feature) -> list[Evidence]:
    criteria = (*verification_criteria(feature), *feature.contract.all_criteria)
    return [Evidence(criterion, "not_run", "not run") for criterion in criteria]


def _evidence(checker: Checker, feature: Feature, light: bool) -> Iterator[Evidence]:
    stopped = False
    for criterion in verification_criteria(feature):
        item = Evidence(criterion, "not_run", "not run") if stopped else checker.check(criterion)
        stopped = item.status != "proven"
        yield item
    for criterion in feature.contract.all_criteria:
        yield _criterion_evidence(checker, criterion, light)


def _criterion_evidence(checker: Checker, criterion: Criterion, light: bool) -> Evidence:
    if light and not criterion.required:
        return Evidence(criterion, "not_run", "left out: proportionality is light")
    if criterion.enforced:
        return checker.check(criterion)
    if criterion.required or criterion.checker == "human":
        return Evidence(criterion, "waiting", "")
    return Evidence(criterion, "not_run", "not judged")


def _is_light(config: Config, feature: Feature) -> bool:
    if config.proportionality == "auto":
        return feature.contract.kind in ("fix", "docs")
    return config.proportionality == "light"
