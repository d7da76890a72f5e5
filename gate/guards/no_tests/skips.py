"""Which of the tests that a feature's commands skipped are tests of that feature."""

import re
from collections.abc import Iterator

from gate.engine.results import Check, FeatureResult, Finding
from gate.guards.context import GuardContext
from gate.guards.no_tests.old_skips import is_bystander, was_accepted
from gate.guards.testing.located import Located
from gate.guards.testing.own import cases_of, is_suite, listed, named_tests
from gate.guards.testing.work import work_since
from gate.project.feature import Feature
from gate.runners.report import TestCase
from gate.system.digest import digest_of
from gate.system.errors import Problem

_PLATFORM = re.compile(r"\b(windows|win32|darwin|mac ?os|os ?x|linux|posix|unix|platform)\b", re.IGNORECASE)


def judge_skips(context: GuardContext, result: FeatureResult, checks: list[Check]) -> Iterator[Finding]:
    feature = result.feature
    fresh = work_since(context, context.base).fresh_tests if context.comparable else []
    passed = [test for test in cases_of(checks) if test.status == "passed"]
    passed_names = {test.name for test in passed}
    brought = [new for new in fresh if not new.test.skipped]
    brings_tests = any(new.is_run_as(test) for new in brought for test in passed) if passed else bool(brought)
    own: list[TestCase] = []
    others: list[TestCase] = []
    for check in checks:
        for test in _skipped(check):
            if test.name not in passed_names:
                is_own = _is_own(context, feature, check, test, fresh, brings_tests)
                (own if is_own else others).append(test)
    if own:
        digest = digest_of(["no-tests", feature.id, sorted(test.name for test in own)])
        fix = "Make it run and pass. If it is no test of this feature, narrow the command to those that are."
        yield Finding("block", _problem(f"a test of {feature.id} was skipped", own, fix), feature.id, digest)
    elif others and not all(is_suite(context, check.command) for check in checks):
        error = f"the command of {feature.id} skipped tests that seem to belong to other work"
        yield Finding(
            "warn", _problem(error, others, "Check that none is a test of this feature."), feature.id
        )


def _skipped(check: Check) -> list[TestCase]:
    assert check.tests
    named = [test for test in check.tests.cases if test.skipped]
    unnamed = check.tests.skipped - len(named)
    return named + [TestCase(f"{unnamed} that the runner did not name", "skipped")] * (unnamed > 0)


def _is_own(
    context: GuardContext,
    feature: Feature,
    check: Check,
    test: TestCase,
    fresh: list[Located],
    brings_tests: bool,
) -> bool:
    for_platform = bool(_PLATFORM.search(test.message))
    is_fresh = any(_may_be(new, test) for new in fresh)
    if is_suite(context, check.command):
        return is_fresh and not for_platform and context.reference(feature).is_new
    named = named_tests(context, feature, check.command)
    if test.file in named if test.file else named:
        if is_fresh:
            return True
        if (for_platform and brings_tests) or was_accepted(context, feature, check, test):
            return False
        return not (brings_tests and is_bystander(context, feature, check, test, named))
    # A command that runs many files: the feature's tests are those that came with it, or else all of them.
    if not context.reference(feature).is_new:
        return False
    return is_fresh or (feature.contract.kind in ("feature", "fix") and not for_platform and not brings_tests)


def _may_be(new: Located, test: TestCase) -> bool:
    if test.title:
        return new.is_run_as(test)
    return new.path == test.file if test.file else new.test.skipped


def _problem(error: str, tests: list[TestCase], fix: str) -> Problem:
    reasons = (test.message.partition("\n")[0][:80] or test.status for test in tests)
    names = listed(f"{test.name} ({reason})" for test, reason in zip(tests, reasons, strict=True))
    why = "A test that was skipped, or expected to fail, proves nothing about the behaviour it describes."
    return Problem(f"{error}: {names}", why, fix, tests[0].file, tests[0].line)
