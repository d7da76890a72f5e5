"""tests-kept: a test may be changed or removed, as long as its old version passes on the new code."""

from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import FeatureResult, Finding
from gate.guards.context import GuardContext
from gate.guards.testing.own import listed, own_checks
from gate.guards.testing.proven import files_of, proofs_since_baseline
from gate.guards.tests_kept.changed_after_refusal import judge_refitted
from gate.project.feature import Feature
from gate.runners.invocations import is_plain
from gate.system.errors import Problem


def inspect(context: GuardContext) -> Iterator[Finding]:
    frozen = [(result, commit) for result in context.results if (commit := _frozen_at(context, result))]
    said: set[tuple[str, str]] = set()
    if frozen or (context.comparable and context.change.files):
        yield from _replay(context, frozen, said)
    for result in context.results:
        yield from judge_refitted(context, result, said)


def _replay(
    context: GuardContext, frozen: list[tuple[FeatureResult, str]], said: set[tuple[str, str]]
) -> Iterator[Finding]:
    """Adds to `said` the tests that it reports."""
    from gate.guards.testing.work import work_since

    proofs = proofs_since_baseline(context)
    if not frozen and not proofs and not work_since(context, context.base).touches_old_tests:
        return
    from gate.guards.tests_kept.keeping import judge_broken
    from gate.guards.tests_kept.replay import Replay, replay_baseline, replay_frozen

    replay = Replay([], [], all_passed=True)
    if context.comparable and (work := work_since(context, context.base)).touches_old_tests:
        replay = replay_baseline(context, work)
        yield from judge_broken(context, work, replay.broken, "passed on the baseline")
        if replay.unseen:
            yield Finding("warn", _could_not_tell(replay.unseen))
    judged = {(each.path, each.name) for each in replay.broken}
    # Features that share a frozen test each answer for it.
    said |= judged
    for result, commit in frozen:
        work, name = work_since(context, commit), result.feature.id
        if work.touches_old_tests and not (
            context.comparable and commit == context.base and replay.all_passed
        ):
            broken = [b for b in replay_frozen(context, work, result) if (b.path, b.name) not in judged]
            yield from judge_broken(context, work, broken, f"was frozen with {name}", name)
            said |= {(each.path, each.name) for each in broken}
    yield from _since_proofs(context, proofs, said)


def _since_proofs(
    context: GuardContext, proofs: dict[str, list[Feature]], said: set[tuple[str, str]]
) -> Iterator[Finding]:
    """A test may be tidied for one proof and follow a rename for the next. The latest then holds its heir."""
    from gate.guards.testing.failures import cause_of
    from gate.guards.testing.work import tests_at, work_since
    from gate.guards.tests_kept.keeping import judge_broken
    from gate.guards.tests_kept.replay import replay_baseline

    latest = next(reversed(proofs), "")
    for commit, features in proofs.items():
        if not (work := work_since(context, commit)).touches_old_tests:
            continue
        owners = [feature for each in proofs.values() for feature in each] if commit == latest else features
        found = replay_baseline(context, work, files_of(context, owners)).broken
        found = [each for each in found if (each.path, each.name) not in said]
        current = {each.test.code for each in tests_at(context, latest, (each.path for each in found))}
        outdated = [
            each
            for each in found
            if each.test and each.test.code not in current
            if cause_of(each.message) not in ("assertion", "error")
        ]
        broken = [each for each in found if each not in outdated]
        standing = f"passed at the proof of {features[-1].id}"
        yield from judge_broken(context, work, broken, standing)
        yield from (replace(each, level="warn") for each in judge_broken(context, work, outdated, standing))
        said |= {(each.path, each.name) for each in broken}


def _frozen_at(context: GuardContext, result: FeatureResult) -> str | None:
    if all(is_plain(check.command) for check in own_checks(context, result)):
        return None
    return context.reference(result.feature).binding


def _could_not_tell(files: list[str]) -> Problem:
    return Problem(
        f"did not see the old tests of {listed(files)} run, so cannot tell whether they still hold",
        "A changed test is trusted only once its old version has passed on the new code.",
        "Have `check` run these tests, or review the change to them.",
        files[0],
    )
