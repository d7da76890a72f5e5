"""Runs the old versions of changed tests on the new code, and finds those that it breaks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gate.engine.experiments import Experiment, Step
from gate.engine.results import Check, FeatureResult
from gate.guards.context import GuardContext
from gate.guards.testing.asserts_nothing import is_placeholder
from gate.guards.testing.direct import direct_commands
from gate.guards.testing.located import Located, Results
from gate.guards.testing.own import cases_of, is_suite, named_files, named_tests, own_checks
from gate.guards.testing.work import Files, Work
from gate.guards.tests_kept.affected import Command, affected_tests, commands_of, project_commands
from gate.guards.tests_kept.losses import Broken, Runs, is_clean
from gate.guards.tests_kept.unmark import unmarked
from gate.runners.report import TestCase


class Replay(NamedTuple):
    broken: list[Broken]
    unseen: list[str]
    """Files of which no test could be run."""
    all_passed: bool = False


def run_all(
    context: GuardContext, name: str, commands: Iterable[Command], commit: str, files: Files
) -> list[Check]:
    steps = [Step.command(command, feature) for feature, command in commands]
    return context.experiments.run(Experiment(name, commit, files, steps)).checks if steps else []


def replay_baseline(context: GuardContext, work: Work, only: set[str] | None = None) -> Replay:
    """The files are run directly, which is quick. What that leaves open takes the project's own commands."""
    old, unread = affected_tests(context, work)
    if only is not None:
        old, unread = [each for each in old if each.path in only], unread & only
    direct = [
        (None, command) for command in direct_commands(context, work.since, (each.path for each in old))
    ]
    after = run_all(context, "old tests, new code", direct, context.head, work.with_old_tests())
    undecided = _undecided(work, old, cases_of(after))
    if not undecided and not unread and all(map(is_clean, after)):
        return Replay([], [], all_passed=True)
    broken, ran = _against_baseline(context, work, direct, after, undecided, old, unread)
    before = cases_of(ran)
    # A test that does not pass on the baseline either may only have missed what the makefile gives it.
    on_baseline = Results(before)
    undecided = [each for each in undecided if "passed" not in on_baseline.statuses(each)]
    if not undecided and not unread:
        return Replay(broken, [])
    commands = list(project_commands(context, work, unread))
    after = run_all(context, "old tests, new code", commands, context.head, work.with_old_tests())
    if not all(map(is_clean, after)):
        more, earlier = _against_baseline(context, work, commands, after, undecided, old, unread)
        more += _later_scripts(context, work, commands, earlier, more, unread)
        broken, before = broken + more, before + cases_of(earlier)
    seen = [*before, *cases_of(after)]
    unnamed = any(check.tests and check.tests.passed > len(check.tests.cases) for check in after)
    results = Results(seen)
    heard = {test.file for test in seen} | {each.path for each in old if results.of(each)}
    unseen = {each.path for each in undecided} - heard - {each.path for each in broken}
    return Replay(broken, [] if unnamed else sorted(unseen))


def _undecided(work: Work, old: list[Located], results: list[TestCase]) -> list[Located]:
    kept = {each.test.code for each in work.new_tests}
    holders = {each.path for each in work.old_tests}
    found_in = Results(results)

    def is_decided(each: Located) -> bool:
        found = found_in.statuses(each)
        unchanged = each.test.code in kept or each.path not in holders
        return bool(found) and not found & {"failed", "error"} and ("passed" in found or unchanged)

    return [each for each in old if not is_decided(each)]


def _against_baseline(
    context: GuardContext,
    work: Work,
    commands: Sequence[Command],
    after: list[Check],
    undecided: list[Located],
    old: list[Located],
    unread: set[str],
) -> tuple[list[Broken], list[Check]]:
    """What was lost, and the runs on the baseline."""
    before = run_all(context, "old tests, old code", commands, work.since, {})
    broken: list[Broken] = []
    for (feature, command), was, now in zip(commands, before, after, strict=True):
        scripts = unread & named_files(context, feature, command)
        broken += _losses(Runs(was, now), undecided, old, unread, scripts)
    return broken, before


def _later_scripts(
    context: GuardContext,
    work: Work,
    commands: Sequence[Command],
    before: list[Check],
    found: list[Broken],
    unread: set[str],
) -> Iterator[Broken]:
    """A command stops at its first failing script, so that one makes way for the others."""
    left = set(unread)
    while (failed := left & {each.path for each in found}) and (left := left - failed):
        files = {path: old for path, old in work.with_old_tests().items() if path not in unread - left}
        after = run_all(context, "old tests, new code", commands, context.head, files)
        found = [each for runs in map(Runs, before, after) for each in runs.lost_script(set(), left)]
        yield from found


def _losses(
    runs: Runs, undecided: list[Located], old: list[Located], unread: set[str], scripts: set[str]
) -> list[Broken]:
    return [
        *runs.lost_script(scripts, unread),
        *runs.lost_unreported(undecided),
        *runs.lost_tests(undecided),
        *runs.lost_unread_tests(old, unread),
    ]


def replay_frozen(context: GuardContext, work: Work, result: FeatureResult) -> list[Broken]:
    """The feature's own tests need not have passed back then: they were there to be made to pass."""
    old, unread = affected_tests(context, work)
    frozen_list = context.project.features_at(work.since)
    feature = (frozen_list.by_id.get(result.feature.id) if frozen_list else None) or result.feature
    commands = [(feature, c) for c in commands_of(feature) if not is_suite(context, c)]
    ran = cases_of(own_checks(context, result))
    named = {path for _, command in commands for path in named_files(context, feature, command)}
    reached = named | {test.file for test in ran}
    affected = unread | {each.path for each in old}
    if not affected & reached and all(
        named_tests(context, feature, command) or not ran for _, command in commands
    ):
        return []
    broken: list[Broken] = []
    files = work.with_old_tests(keep_added=not any(path.endswith(".go") for path in affected))
    files = {path: content and unmarked(path, content) for path, content in files.items()}
    for now in run_all(context, f"{feature.id} as frozen", commands, context.head, files):
        scripts = unread if now.tests else unread | {e.path for e in old if not is_placeholder(e.test)}
        broken += _losses(Runs(None, now), old, old, unread, scripts & named)
    still_skipped = {each.test.code for each in work.new_tests if each.test.skipped}
    return [
        each
        for each in broken
        if not (each.test and (is_placeholder(each.test) or each.test.code in still_skipped))
        if each.path in named or not _has_its_tests_elsewhere(work, each, ran)
    ]


def _has_its_tests_elsewhere(work: Work, broken: Broken, ran: list[TestCase]) -> bool:
    """Under a command that runs the whole suite, a test that was red all along may be somebody else's."""
    known = {each.test.name for each in work.old_tests}
    added = {e.path for e in work.fresh_tests if e.test.name not in known and any(map(e.is_run_as, ran))}
    return bool(added) and broken.path not in added and any(e.path == broken.path for e in work.new_tests)
