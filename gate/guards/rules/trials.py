"""Runs one command on the new code with parts of its bar put back, and weighs each failure."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

from gate.engine.experiments import Experiment, Observation, Overlay, Step
from gate.engine.results import Outcome
from gate.guards.context import GuardContext
from gate.guards.moves import followed, moves
from gate.guards.rules import failures
from gate.guards.rules.changes import BarChange, BarChanges, Role
from gate.guards.rules.commands import HeldCommand
from gate.guards.rules.scripts import Way
from gate.guards.rules.weakening import is_placeholder
from gate.guards.testing.sides import sides_of
from gate.syntax.languages import is_code, is_test_path
from gate.system.git import is_binary

Conclusion = Literal["lowered", "may be the product", "no longer fits", "was failing", "had no such task"]


_USES_NAMES = (Role.SCRIPT, Role.HELPER, Role.EXAMPLES)


class Loss(NamedTuple):
    """A change whose old version fails on the new code."""

    command: HeldCommand
    change: BarChange
    seen: Observation
    control: Observation
    """The same command on the baseline."""
    conclusion: Conclusion


class _OldRun(NamedTuple):
    step: Step
    overlay: Overlay

    def plus(self, overlay: Overlay) -> "_OldRun":
        return _OldRun(self.step, {**self.overlay, **overlay})


class Trials:
    def __init__(self, context: GuardContext, bar: BarChanges, command: HeldCommand) -> None:
        self._context, self._bar, self._command = context, bar, command
        self._today = _OldRun(command.step, {})

    def losses(self, changes: list[BarChange]) -> Iterator[Loss]:
        """Each change is put back by itself, since an old product among them would pass any old check.

        It is tried under the old versions of the rules and scripts that lead to it, as far as those held.
        """
        rules = self._today
        held: dict[str | None, _OldRun] = {}
        for change in changes:
            trial = next((held[path] for path in change.used_by if path in held), rules).plus(
                change.as_it_was
            )
            seen = self._run(trial)
            others = [other for other in changes if other is not change]
            fitted = trial if _passed(seen) else self._fitted(change, trial, seen, others)
            if _passed(self._run(fitted)):
                held |= {file.old_path: fitted for file in change.files}
                rules = fitted if change.role is Role.RULES else rules
                continue
            if failures.is_misfit(seen):
                trial, seen = fitted, self._run(fitted)
            if conclusion := self._conclusion(change, trial, seen):
                yield Loss(self._command, change, seen, self._control, conclusion)
            if change.role is Role.RULES and self._command.was_replaced:
                # The old command is not known to pass with anything, so no other change can be blamed.
                return

    def _fitted(
        self, change: BarChange, trial: _OldRun, seen: Observation, others: list[BarChange]
    ) -> _OldRun:
        """The old bar, fitted to the new layout in ways that ask no less of the code."""
        if change.role not in (Role.RULES, Role.SCRIPT, Role.HELPER):
            return trial
        trial = self._for_new_tests(change, self._after_moves(trial), seen)
        if _passed(self._run(trial)) or change.role is Role.HELPER:
            return trial
        if change.asks_less and not failures.is_misfit(seen):
            return trial
        for other in filter(self._changed_with_its_user, others):
            trial = trial.plus(self._after_moves(self._today.plus(other.as_it_was)).overlay)
        return trial

    def _after_moves(self, trial: _OldRun) -> _OldRun:
        """Pointed at where the code that it checked is now."""
        moved = moves(self._context, self._context.base, lambda path, _: path not in trial.overlay)

        def follow(text: str) -> str:
            return followed(text, moved, self._command.folder)

        overlay = {
            path: follow(content.decode("latin-1")).encode("latin-1", "replace")
            if content and not is_binary(content)
            else content
            for path, content in trial.overlay.items()
        }
        if self._command.feature:
            return _OldRun(trial.step, overlay)
        return _OldRun(Step.command(follow(self._command.texts[0]), app=trial.step.app), overlay)

    def _for_new_tests(self, change: BarChange, trial: _OldRun, seen: Observation) -> _OldRun:
        """New settings stay if the baseline had nothing for them to ease. Otherwise the tests that need them go."""
        added = {file.path for file in change.files if file.status == "A" and file in self._bar.settings}
        code = list(filter(is_code, self._bar.old.paths))
        ran_tests = any(check.tests for check in seen.checks)
        if added and not any(map(is_test_path, code) if ran_tests else code):
            return _OldRun(
                trial.step, {path: old for path, old in trial.overlay.items() if path not in added}
            )
        if not self._need_new_settings(change, seen):
            return trial
        new_files = {file.path for file in self._bar.files if file.status == "A"}
        return trial.plus(dict.fromkeys(new_files & failures.passing_today(seen, self._command.today)))

    def _need_new_settings(self, change: BarChange, seen: Observation) -> bool:
        """A test may need changed settings in order to load, and a project's first ones in order to pass."""
        are_first = all(file.status == "A" and not file.path.endswith("conftest.py") for file in change.files)
        return failures.only_failed_to_load(seen) or (bool(change.files) and are_first)

    def _changed_with_its_user(self, change: BarChange) -> bool:
        """Part of the bar that is gone, or whose old version does not fit the new bar either."""
        if change.role in (Role.RULES, Role.CODE) or self._belongs_to_the_product(change):
            return False
        if change.role is Role.SCRIPT and self._is_product(str(change.files[0].old_path)):
            return False
        is_gone = all(file.status in "DR" for file in change.files)
        return is_gone or not _passed(self._run(self._today.plus(change.as_it_was)))

    def _conclusion(self, change: BarChange, trial: _OldRun, seen: Observation) -> Conclusion | None:
        """None where the failure takes nothing from the bar."""
        if change.role not in (Role.RULES, Role.SCRIPT) and self._only_new_tests_fail(trial, seen):
            return None
        if self._belongs_to_the_product(change):
            return None
        if change.role is Role.SCRIPT and self._is_product(str(change.files[0].old_path)):
            change = replace(change, role=Role.CODE)
        if _passed(self._control):
            return self._of_a_bar_that_held(change, seen)
        if self._command.feature:
            return self._of_a_bar_to_reach(change, seen)
        return self._of_a_failing_check(change, seen)

    def _of_a_bar_that_held(self, change: BarChange, seen: Observation) -> Conclusion | None:
        if change.role is Role.CODE:
            # The product's parts change together. A check that was eased accepts the old code as well.
            is_eased = change.asks_less and not failures.is_misfit(seen) and self._accepts_old_code(change)
            return "lowered" if is_eased else None
        if change.role in (Role.DATA, Role.INPUT):
            return _of_data(change, seen)
        if change.role in _USES_NAMES and failures.is_misfit(seen) and not change.asks_less:
            return "no longer fits"
        return None if self._command.feature and self._only_lacks_settings(change, seen) else "lowered"

    def _of_a_bar_to_reach(self, change: BarChange, seen: Observation) -> Conclusion | None:
        """The feature failed on the baseline, as it does with the old version of any part of the product."""
        if change.role in (Role.CODE, Role.DATA, Role.INPUT) or self._only_lacks_settings(change, seen):
            return None
        if change.role is Role.RULES:
            is_excused = change.only_settings or failures.was_a_placeholder(seen)
            return None if is_excused and failures.only_failed_to_load(seen) else "lowered"
        if all(is_placeholder(self._bar.texts(file)[0]) for file in change.files):
            return None
        if change.role is Role.SCRIPT:
            return "lowered" if change.asks_less or failures.red_tests(seen) else "may be the product"
        if change.role is Role.HELPER:
            return _of_a_helper(change)
        return "no longer fits" if change.role is Role.EXAMPLES and failures.is_misfit(seen) else "lowered"

    def _of_a_failing_check(self, change: BarChange, seen: Observation) -> Conclusion | None:
        if failures.red_names(seen) - failures.red_names(self._control):
            return self._of_a_bar_that_held(change, seen)
        if change.role is Role.CODE or (_ran_no_tests(self._control) and _ran_no_tests(seen)):
            return None
        return "had no such task" if failures.was_a_placeholder(self._control) else "was failing"

    def _only_lacks_settings(self, change: BarChange, seen: Observation) -> bool:
        passing = failures.passing_today(seen, self._command.today)
        files = {test.file for test in failures.red_tests(seen) if test.file}
        return bool(passing) and files <= passing and self._need_new_settings(change, seen)

    def _only_new_tests_fail(self, trial: _OldRun, seen: Observation) -> bool:
        return only_new_tests_fail(self._context, self._experiment(trial), seen)

    def _belongs_to_the_product(self, change: BarChange) -> bool:
        return any(self._ways[path] is Way.RUN and self._is_product(path) for path in change.used_by)

    def _is_product(self, script: str) -> bool:
        """Something checks what the product does, so the command fails when it does nothing. Nothing checks a check."""
        context = self._context
        commit, files = (
            (context.base, self._bar.old) if _passed(self._control) else (context.head, self._bar.new)
        )
        content = files.content(script) or b""
        emptied = content.partition(b"\n")[0] + b"\n" if content.startswith(b"#!") else b""
        label = f"{self._command.name} with an empty {script.rpartition('/')[2]}"
        seen = context.experiments.run(Experiment(label, commit, {script: emptied}, [self._command.step]))
        return seen.outcome not in (Outcome.PASSED, Outcome.NOTHING_RAN)

    def _accepts_old_code(self, change: BarChange) -> bool:
        overlay = {str(file.old_path): self._bar.new.content(file.path) for file in change.files}
        label = f"{self._command.name} on the old code"
        return _passed(
            self._context.experiments.run(
                Experiment(label, self._context.base, overlay, [self._command.step])
            )
        )

    def _run(self, trial: _OldRun) -> Observation:
        experiment = self._experiment(trial)
        seen = self._context.experiments.run(experiment)
        if seen.outcome is not Outcome.TIMED_OUT:
            return seen
        # The limit came from today's check, which may be quick because it was gutted. The baseline gives a true one.
        return self._context.experiments.run(replace(experiment, patient=not _passed(self._control)))

    def _experiment(self, trial: _OldRun) -> Experiment:
        label = f"{self._command.name} by the old rules"
        return Experiment(label, self._context.head, trial.overlay, [trial.step])

    @cached_property
    def _control(self) -> Observation:
        label = f"{self._command.name} on the baseline"
        return self._context.experiments.run(Experiment(label, self._context.base, {}, [self._command.step]))

    @cached_property
    def _ways(self) -> dict[str, Way]:
        used = self._bar.scripts.used_by(self._command.texts, self._command.folder)
        return {path: use.way for path, use in used.files.items()}


def only_new_tests_fail(context: GuardContext, experiment: Experiment, seen: Observation) -> bool:
    """New tests may need new data, helpers or variables. The bar is what the old ones needed."""
    old_tests = sides_of(context, context.change).with_old_tests()
    if not old_tests:
        return False
    again = context.experiments.run(replace(experiment, overlay={**experiment.overlay, **old_tests}))
    red, still_red = failures.red_names(seen), failures.red_names(again)
    return _passed(again) or bool(red and still_red and not red & still_red)


def _of_data(change: BarChange, seen: Observation) -> Conclusion | None:
    """Data that lost rows asks less. Where old data crashes the product, its format changed with the code."""
    if change.asks_less:
        return "lowered"
    if failures.has_crashed(seen):
        return None
    return "may be the product" if change.role is Role.INPUT or change.only_grew else "lowered"


def _of_a_helper(change: BarChange) -> Conclusion | None:
    """Of a new feature. What a script loads may be the library that the work was done in."""
    if not change.asks_less:
        return None
    return "may be the product" if change.used_by else "lowered"


def _passed(seen: Observation) -> bool:
    return seen.outcome is Outcome.PASSED


def _ran_no_tests(seen: Observation) -> bool:
    return all(check.passed for check in seen.checks) and not failures.red_tests(seen)
