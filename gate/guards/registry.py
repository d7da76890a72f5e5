"""The guards, cheapest first, and how their settings apply."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Literal, NamedTuple

from gate.engine.results import Expectation, Finding
from gate.guards.context import GuardContext, note
from gate.guards.warnings import is_beside_the_work
from gate.project.config import GuardSetting
from gate.system.digest import DIGEST_LENGTH

_STRICTNESS: list[GuardSetting] = ["off", "warn", "block", "strict"]
_LEVELS: dict[tuple[GuardSetting, str], Literal["block", "warn"]] = {
    ("warn", "block"): "warn",
    ("strict", "warn"): "block",
}


class Guard(NamedTuple):
    name: str
    """Its key under `guards:`."""
    module: str
    """Under `gate.guards`. It is imported only if the guard runs."""
    compares: bool = False
    """It needs a baseline that differs from HEAD."""
    runs_anyway: bool = False
    """Part of its work needs none."""


GUARDS: tuple[Guard, ...] = (
    # The features' own runs.
    Guard("no-tests", "no_tests.guard"),
    # The services.
    Guard("services-used", "services_used"),
    Guard("migrations", "migrations"),
    # The text of the change.
    Guard("secrets", "secrets", compares=True),
    Guard("progress", "progress"),
    Guard("env-example", "env_example", compares=True),
    Guard("stubs", "stubs", compares=True),
    Guard("unwired", "unwired", compares=True),
    Guard("project-rules", "project_rules"),
    # The old bar.
    Guard("contract", "contract.guard"),
    Guard("rules", "rules.guard", compares=True),
    # Extra runs of the tests.
    Guard("snapshots", "snapshots"),
    Guard("canary", "canary.guard"),
    Guard("tests-kept", "tests_kept.guard", compares=True, runs_anyway=True),
    Guard("fails-before", "fails_before.guard", compares=True, runs_anyway=True),
    Guard("evidence", "evidence.guard", compares=True),
    Guard("flaky", "flaky"),
)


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


def _setting(guard: Guard, context: GuardContext) -> GuardSetting:
    """The baseline decides. The work may make a guard stricter on itself, never milder."""
    setting = context.baseline_config.guards.get(guard.name, "block")
    return max(setting, context.project.config.guards.get(guard.name, "off"), key=_STRICTNESS.index)
