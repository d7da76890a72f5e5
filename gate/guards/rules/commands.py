"""The commands whose old bar must hold: the project's own, and each feature's."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gate.engine.experiments import Step
from gate.engine.results import Check, FeatureResult
from gate.guards.context import GuardContext
from gate.guards.testing.own import cases_of, suite_checks
from gate.project.feature import Feature


@dataclass(frozen=True)
class HeldCommand:
    name: str
    step: Step
    folder: str
    """Where it starts, from the top folder."""
    today: list[Check]
    """How it ran on the work as it is."""
    successor: str | None = None
    """For one of the project's own: the command that the work has in its place."""
    holds_settings: bool = True
    """Whether the settings of runners and linters are put back along with its tasks."""
    has_own_tests: bool = False
    """It is proven, and runs tests that `check` does not, so that only it can show what their settings hide."""
    launchers: list[str] = field(default_factory=list)
    """The command that starts its app."""

    @property
    def feature(self) -> Feature | None:
        return self.step.feature

    @property
    def texts(self) -> list[str]:
        return [str(each.options["run"]) for each in self.step.criteria if "run" in each.options]

    @property
    def was_replaced(self) -> bool:
        return self.feature is None and self.texts != [self.successor]


def held_commands(context: GuardContext) -> Iterator[HeldCommand]:
    """The project's as the baseline has them. A feature's as it is now: `contract` sees to the old one."""
    old, new, folder = context.baseline_config, context.project.config, context.project.prefix
    launchers = [old.app.run] if old.app else []
    yield HeldCommand("check", Step.command(old.check), folder, suite_checks(context), new.check)
    if old.e2e and context.policy.at_merge and context.whole_project:
        step = Step.command(old.e2e, app=True)
        yield HeldCommand("e2e", step, folder, suite_checks(context), new.e2e, launchers=launchers)
    for rule in old.rules:
        if rule.run and rule.level == "block":
            yield HeldCommand(
                f"rule {rule.id}", Step.command(rule.run), folder, [], rule.run, holds_settings=False
            )
    for result in context.results:
        if (command := _of_feature(context, result)).step.criteria:
            yield replace(command, launchers=launchers)


def _of_feature(context: GuardContext, result: FeatureResult) -> HeldCommand:
    feature, step = result.feature, Step.verification(result.feature)
    criteria = (each for each in step.criteria if each.options.get("run") != context.baseline_config.check)
    before = context.baseline_list.by_id.get(feature.id) if context.baseline_list else None
    is_proven = before is not None and before.state == "passing"
    runs_tests = any(check.tests for check in result.checks)
    names = {test.name for test in cases_of(result.checks)}
    in_check = context.session.once(
        _of_feature, lambda: {test.name for test in cases_of(suite_checks(context))}
    )
    is_in_check = bool(names) and names <= in_check
    return HeldCommand(
        feature.id,
        replace(step, criteria=tuple(criteria)),
        posixpath.join(context.project.prefix, feature.contract.cwd),
        result.checks,
        holds_settings=runs_tests and not is_proven,
        has_own_tests=runs_tests and is_proven and not is_in_check,
    )
