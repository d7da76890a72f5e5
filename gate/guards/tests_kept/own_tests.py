"""A feature's own tests, which bind it though they may never have passed: as frozen, and as they refused a claim."""

import re
from collections.abc import Mapping
from typing import Any

from gate.engine.experiments import Experiment, Step
from gate.engine.results import Check, FeatureResult, Outcome
from gate.guards.context import GuardContext
from gate.guards.testing.asserts_nothing import is_placeholder
from gate.guards.testing.located import Located, Results, tests_at
from gate.guards.testing.own import cases_of, commands_of, is_suite, named_files, named_tests, own_checks
from gate.guards.testing.sides import Sides
from gate.guards.tests_kept.affected import Affected, affected_by
from gate.guards.tests_kept.losses import Broken, OldTestsRun
from gate.project.feature import Feature
from gate.project.record import Record
from gate.runners.report import TestCase
from gate.syntax.languages import language_of

_ARGUMENTS = r"(?:\((?:[^()]|\([^()]*\))*\))?"
_PYTHON_MARK = re.compile(
    rf"^[ \t]*(?:@|pytestmark = )(?:pytest\.mark\.|unittest\.)?(?:skip|xfail|expectedFailure)\b{_ARGUMENTS}[ \t]*$",
    re.MULTILINE,
)
_OTHER_MARK = re.compile(
    r"(?:(?<=\bit)|(?<=\btest)|(?<=\bdescribe))\.(?:skip|fixme|fails|failing)(?=\(['\"`])"
    r"|\bx(?=(?:it|test|describe)\()|#\[ignore\b[^\]]*\]"
)


def broken_since_frozen(
    context: GuardContext, sides: Sides, result: FeatureResult, passed: set[Located]
) -> list[Broken]:
    """Those that its commands ran at the start of `sides`, and that fail on the new code. `passed` do not."""
    steps = _own_steps(context, sides, result.feature)
    named = _named(context, steps)
    # What another feature did to a file that these commands do not name is that feature's to answer for.
    own = affected_by(context, context.change_since(sides.change.base)).paths
    affected = affected_by(context, sides.change).within(own | named).without(passed)
    ran = cases_of(own_checks(context, result))
    is_narrow = not ran or all(named_tests(context, step.feature, _command(step)) for step in steps)
    if is_narrow and not affected.paths & (named | {case.file for case in ran}):
        return []
    broken = _broken(context, sides, result.feature, steps, affected)
    return [each for each in broken if each.path in named or not _belongs_to_other_work(sides, each, ran)]


def broken_since_refusal(
    context: GuardContext, sides: Sides, feature: Feature, refusal: Record
) -> list[Broken]:
    """Those that came with the work, failed in the refused claim, and still fail as they were."""
    affected = affected_by(context, sides.change)
    steps = _steps_that_refused(context, sides, feature, refusal) if affected.paths else []
    broken = _broken(context, sides, feature, steps, affected)
    if not broken:
        return []
    refused = context.experiments.run(Experiment(f"{feature.id} as refused", sides.change.base, {}, steps))
    cases = cases_of(refused.checks)
    # One that was red on the baseline already is no test of this work, and may be repaired.
    older = tests_at(context, context.base, (each.path for each in broken)) if context.comparable else []
    inherited = {each.test.code for each in older if each.path not in _named(context, steps)}
    return [
        each
        for each in broken
        if refused.failure and not (each.test and each.test.code in inherited) and not _passed(each, cases)
    ]


def unmarked(path: str, content: bytes) -> bytes:
    """A test is often marked as skipped until its feature exists. Conditional skips stay."""
    language = language_of(path)
    if language is None:
        return content
    mark = _PYTHON_MARK if language == "python" else _OTHER_MARK
    return mark.sub("", content.decode("latin-1")).encode("latin-1")


def _broken(
    context: GuardContext, sides: Sides, feature: Feature, steps: list[Step], affected: Affected
) -> list[Broken]:
    if not steps or not affected.paths:
        return []
    # Go compiles a package's tests together, so new ones may need the new helpers.
    files = sides.with_old_tests(keep_added=not any(path.endswith(".go") for path in affected.paths))
    overlay = {path: content and unmarked(path, content) for path, content in files.items()}
    seen = context.experiments.run(Experiment(f"{feature.id} as frozen", context.head, overlay, steps))
    named = _named(context, steps)
    broken = [each for check in seen.checks for each in _failures(check, named, sides, affected)]
    if not broken or not seen.prepared:
        return []
    # The control is today's verification, whose command may have followed a file that moved.
    step = Step.verification(feature) if steps[0].feature else steps[0]
    return broken if context.experiments.control(feature.id, [step]).outcome is Outcome.PASSED else []


def _failures(check: Check, named: set[str], sides: Sides, affected: Affected) -> list[Broken]:
    """Not those of placeholders, nor of tests that were skipped then and still are."""
    still_skipped = {each.test.code for each in sides.new_tests if each.test.skipped}
    tests = [
        each
        for each in affected.tests
        if not is_placeholder(each.test) and not (each.test.skipped and each.test.code in still_skipped)
    ]
    # With no runner's report, a file of tests was run as a script.
    scripts = affected.scripts if check.tests else affected.scripts | {each.path for each in tests}
    return OldTestsRun(check, named).broken(tests, affected._replace(scripts=scripts))


def _steps_that_refused(context: GuardContext, sides: Sides, feature: Feature, refusal: Record) -> list[Step]:
    """None where only a guard or a linter did. The feature's own commands are quicker than `check`."""
    failed = {row["name"]: row for row in refusal.body["checks"] if not row["passed"] or _failed_tests(row)}
    steps = _own_steps(context, sides, feature, with_suite=True)
    if "check" not in failed:
        return steps if failed else []
    if not _failed_tests(failed["check"]):
        return []
    reaches_them = affected_by(context, sides.change).paths <= _named(context, steps)
    return steps if reaches_them else [Step.command(context.project.config.check)]


def _own_steps(
    context: GuardContext, sides: Sides, feature: Feature, *, with_suite: bool = False
) -> list[Step]:
    """The feature's commands as they were then."""
    listed = context.project.features_at(sides.change.base)
    then = (listed.by_id.get(feature.id) if listed else None) or feature
    return [
        Step.command(each, then) for each in commands_of(then) if with_suite or not is_suite(context, each)
    ]


def _failed_tests(row: Mapping[str, Any]) -> int:
    """In one of a record's checks."""
    return int((row.get("tests") or {}).get("failed", 0))


def _command(step: Step) -> str:
    return str(step.criteria[0].options["run"])


def _named(context: GuardContext, steps: list[Step]) -> set[str]:
    return {path for step in steps for path in named_files(context, step.feature, _command(step))}


def _passed(broken: Broken, cases: list[TestCase]) -> bool:
    if broken.test:
        return Results(cases).statuses(Located(broken.path, broken.test)) == {"passed"}
    return any(case.name == broken.name and case.status == "passed" for case in cases)


def _belongs_to_other_work(sides: Sides, broken: Broken, ran: list[TestCase]) -> bool:
    """Under a command that runs the whole suite, a test that was red all along may be somebody else's."""
    known = {each.test.name for each in sides.old_tests}
    added = {e.path for e in filter(Results(ran).of, sides.fresh_tests) if e.test.name not in known}
    return bool(added) and broken.path not in added and any(e.path == broken.path for e in sides.new_tests)
