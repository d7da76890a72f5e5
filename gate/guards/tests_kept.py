"""tests-kept: a test may be changed or removed, as long as its old version passes on the new code."""

from collections.abc import Iterator

from gate.guards.case import Case, note
from gate.guards.testing.keeping import judge_broken
from gate.guards.testing.own import is_first_proof, listed, own_checks, started_at
from gate.guards.testing.replay import Replay, replay_baseline, replay_frozen
from gate.guards.testing.work import Work, work_since
from gate.model.errors import Problem
from gate.model.results import FeatureResult, Finding


def inspect(case: Case) -> Iterator[Finding]:
    replay = Replay([], [], all_passed=True)
    if not case.comparable:
        yield note("tests-kept had no baseline's tests to compare with")
    elif _touches_old_tests(work := work_since(case, case.base)):
        replay = replay_baseline(case, work)
        yield from judge_broken(case, work, replay.broken, "passed on the baseline")
        if replay.unseen:
            yield Finding("warn", _could_not_tell(replay.unseen))
    judged = {(each.path, each.name) for each in replay.broken}
    for result in case.results:
        frozen = _frozen_at(case, result)
        if not frozen or (case.comparable and frozen == case.base and replay.all_passed):
            continue
        if _touches_old_tests(work := work_since(case, frozen)):
            broken = [
                each for each in replay_frozen(case, work, result) if (each.path, each.name) not in judged
            ]
            yield from judge_broken(
                case, work, broken, f"was frozen with {result.feature.id}", result.feature.id
            )


def _touches_old_tests(work: Work) -> bool:
    return any(change.old_path or change.path.endswith("conftest.py") for change in work.test_changes)


def _frozen_at(case: Case, result: FeatureResult) -> str | None:
    """A feature that was never started is held to its entry on the baseline."""
    feature = result.feature
    if not own_checks(case, result) or (case.command == "verify" and not is_first_proof(case, feature)):
        return None
    on_baseline = case.comparable and case.baseline_list and feature.id in case.baseline_list.by_id
    return started_at(case, feature) or (case.base if on_baseline else None)


def _could_not_tell(files: list[str]) -> Problem:
    return Problem(
        f"could not run the old tests of {listed(files)}, so cannot tell whether they still hold",
        "A changed test is trusted only once its old version has passed on the new code.",
        "Have `check` run these tests, or review the change to them.",
        files[0],
    )
