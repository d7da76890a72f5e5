"""One command, run again on altered copies of the work and of the baseline."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gate.engine.experiments import Experiment, Observation, Overlay, Step
from gate.engine.results import Outcome
from gate.guards.context import GuardContext
from gate.guards.rules import failures
from gate.guards.rules.changes import BarChange, BarChanges, Role
from gate.guards.rules.commands import HeldCommand
from gate.guards.rules.scripts import Way
from gate.guards.testing.sides import sides_of


class OldRun(NamedTuple):
    """A command on the new code, with some files put back."""

    step: Step
    overlay: Overlay

    def plus(self, overlay: Overlay) -> "OldRun":
        return OldRun(self.step, {**self.overlay, **overlay})


class Reruns:
    def __init__(self, context: GuardContext, bar: BarChanges, command: HeldCommand) -> None:
        self.context, self.bar, self.command = context, bar, command

    def run(self, trial: OldRun) -> Observation:
        experiment = self._experiment(trial)
        seen = self.context.experiments.run(experiment)
        if seen.outcome is not Outcome.TIMED_OUT:
            return seen
        # The limit came from today's check, which may be quick because it was gutted. The baseline gives a true one.
        return self.context.experiments.run(replace(experiment, patient=not self.passed_before))

    def passes(self, trial: OldRun) -> bool:
        return self.run(trial).outcome is Outcome.PASSED

    @cached_property
    def control(self) -> Observation:
        return self._on(self.context.base, {}, "on the baseline")

    @property
    def passed_before(self) -> bool:
        return self.control.outcome is Outcome.PASSED

    def only_new_tests_fail(self, trial: OldRun) -> bool:
        return only_new_tests_fail(self.context, self._experiment(trial), self.run(trial))

    def accepts_old_code(self, change: BarChange) -> bool:
        overlay = {str(file.old_path): self.bar.new.content(file.path) for file in change.files}
        return self._on(self.context.base, overlay, "on the old code").outcome is Outcome.PASSED

    def true_role(self, change: BarChange) -> Role | None:
        """A script that proves to be the product is mere code. None for what such a script uses."""
        if any(self._is_product(path) for path in change.used_by if path in self._programs):
            return None
        is_product = change.role is Role.SCRIPT and self._is_product(str(change.files[0].old_path))
        return Role.CODE if is_product else change.role

    def _is_product(self, script: str) -> bool:
        """Something checks what the product does, so the command fails when it does nothing. Nothing checks a check."""
        files = self.bar.old if self.passed_before else self.bar.new
        content = files.content(script) or b""
        emptied = content.partition(b"\n")[0] + b"\n" if content.startswith(b"#!") else b""
        seen = self._on(files.commit, {script: emptied}, f"with an empty {script.rpartition('/')[2]}")
        return seen.outcome not in (Outcome.PASSED, Outcome.NOTHING_RAN)

    @cached_property
    def _programs(self) -> set[str]:
        used = self.bar.scripts.used_by(self.command.texts, self.command.folder)
        return {path for path, use in used.files.items() if use.way is Way.RUN}

    def _on(self, commit: str, overlay: Overlay, how: str) -> Observation:
        label = f"{self.command.name} {how}"
        return self.context.experiments.run(Experiment(label, commit, overlay, [self.command.step]))

    def _experiment(self, trial: OldRun) -> Experiment:
        label = f"{self.command.name} by the old rules"
        return Experiment(label, self.context.head, trial.overlay, [trial.step])


def only_new_tests_fail(context: GuardContext, experiment: Experiment, seen: Observation) -> bool:
    """New tests may need new data, helpers or variables. The bar is what the old ones needed."""
    old_tests = sides_of(context, context.change).with_old_tests()
    if not old_tests:
        return False
    again = context.experiments.run(replace(experiment, overlay={**experiment.overlay, **old_tests}))
    red, still_red = failures.red_names(seen), failures.red_names(again)
    return again.outcome is Outcome.PASSED or bool(red and still_red and not red & still_red)
