"""Runs the guards that `project/known_guards.py` lists, each as its setting says."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Literal

from gate.engine.results import Expectation, Finding
from gate.guards.context import GuardContext, note
from gate.guards.warnings import is_beside_the_work
from gate.project.config import GuardSetting
from gate.project.known_guards import GUARDS, Guard
from gate.system.digest import DIGEST_LENGTH

_STRICTNESS: list[GuardSetting] = ["off", "warn", "block", "strict"]
_LEVELS: dict[tuple[GuardSetting, str], Literal["block", "warn"]] = {
    ("warn", "block"): "warn",
    ("strict", "warn"): "block",
}


def run_guards(context: GuardContext, only: frozenset[str] | None = None) -> Iterator[Finding]:
    idle = []
    redactor = context.session.redactor
    for guard in GUARDS:
        setting = _setting(guard, context)
        if setting == "off" or (only is not None and guard.name not in only):
            continue
        if guard.compares and not context.comparable:
            idle.append(guard.name)
            if not guard.runs_anyway:
                continue
        for finding in import_module(f"gate.guards.{guard.module}").inspect(context):
            if is_beside_the_work(finding, context):
                continue
            yield replace(
                finding,
                guard=finding.guard or guard.name,
                level=_LEVELS.get((setting, finding.level), finding.level),
                problem=redactor.problem(finding.problem),
                expectations=tuple(
                    Expectation(*map(redactor.text, (e.name, e.old, e.new))) for e in finding.expectations
                ),
                digest=finding.digest and finding.digest[:DIGEST_LENGTH],
            )
    if idle:
        cause = "the baseline is HEAD itself" if context.baseline else "there is no baseline"
        yield note(f"{cause}, so these guards had nothing to compare: {', '.join(idle)}")


def asked_once(findings: list[Finding]) -> list[Finding]:
    """A script that is named like a test is held by `tests-kept` and by `rules`. Only the first asks about it."""
    as_tests = [
        set(each.expectations) for each in findings if (each.guard, each.level) == ("tests-kept", "block")
    ]

    def is_repeated(finding: Finding) -> bool:
        is_open = finding.guard == "rules" and not (finding.approval or finding.request)
        shown = set(finding.expectations)
        return is_open and bool(shown) and any(shown <= other for other in as_tests)

    return [each for each in findings if not is_repeated(each)]


def _setting(guard: Guard, context: GuardContext) -> GuardSetting:
    """The baseline decides. The work may make a guard stricter on itself, never milder."""
    setting = context.baseline_config.guards.get(guard.name, "block")
    return max(setting, context.project.config.guards.get(guard.name, "off"), key=_STRICTNESS.index)
