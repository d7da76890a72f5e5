"""Runs the checks of an old contract on the new code."""

import posixpath
from dataclasses import replace

from gate.engine.criteria import verification_criteria
from gate.engine.experiments import Experiment, Step
from gate.engine.results import Evidence, Outcome
from gate.guards.context import GuardContext
from gate.guards.contract.bars import Bar
from gate.guards.moves import followed, moves
from gate.guards.testing.own import is_check_name
from gate.project.criterion import Criterion
from gate.project.feature import Contract, Feature
from gate.runners.invocations import is_plain
from gate.syntax.languages import is_test_path, language_of


def after_moves(context: GuardContext, bar: Bar, new: Contract) -> Contract:
    """A check that only moved is the same check. What else happened to a test is for `tests-kept` to judge."""

    def is_check(path: str, unchanged: bool) -> bool:
        return is_check_name(path) and (unchanged or bool(is_test_path(path) and language_of(path)))

    old, since = bar.contract, bar.commit and context.git.resolve(bar.commit)
    moved = moves(context, since, is_check) if since else {}
    kept = {*new.verification, *(criterion.options.get("run") for criterion in new.criteria)}

    def follow(command: str) -> str:
        if command in kept or is_plain(command):
            return command
        return followed(command, moved, posixpath.join(context.project.prefix, old.cwd))

    verification = tuple(follow(text) if text in old.commands else text for text in old.verification)
    criteria = tuple(
        c._replace(options={**c.options, "run": follow(c.options["run"])}) if "run" in c.options else c
        for c in old.criteria
    )
    return replace(old, verification=verification, criteria=criteria)


def failures(context: GuardContext, as_it_was: Feature, asked: list[Criterion]) -> list[Evidence]:
    """Of the `asked` criteria. The whole old contract runs in its old order, since one check may prepare the next."""
    if not asked:
        return []
    criteria = (*verification_criteria(as_it_was), *(c for c in as_it_was.contract.criteria if c.enforced))
    step = Step(criteria, as_it_was, app=True)
    seen = context.experiments.run(Experiment(f"{as_it_was.id} as it was", context.head, {}, [step]))
    failed = [
        replace(item, criterion=criterion)
        for criterion, item in zip(criteria, seen.evidence, strict=True)
        if item.outcome is not Outcome.PASSED and criterion in asked
    ]
    return failed[:1] if failed and failed[0].detail.startswith("cannot start") else failed


def passes_in_a_copy(context: GuardContext, feature: Feature) -> bool:
    """The control. If today's checks fail in a copy too, the old ones' failure says nothing of the work."""
    experiment = Experiment(f"{feature.id} as it is", context.head, {}, [Step.verification(feature)])
    return context.experiments.run(experiment).outcome is Outcome.PASSED


def reason_of(failure: Evidence) -> str:
    reason = failure.check.failure_reason if failure.check and not failure.check.expected_exit else None
    return failure.detail if failure.detail.startswith("cannot start") else reason or failure.detail
