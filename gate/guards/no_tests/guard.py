"""no-tests: a command that started a test runner and exited 0 must have passed tests to show for it."""

from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import Check, Finding, Outcome
from gate.guards.context import GuardContext
from gate.guards.testing.own import claiming_checks, listed, suite_checks
from gate.runners.invocations import named_runners
from gate.runners.report import TestReport
from gate.system.errors import Problem

_WHY = "Exit 0 is not evidence by itself: where a test runner started, tests must have passed."


def inspect(context: GuardContext) -> Iterator[Finding]:
    suite = suite_checks(context)
    for check in suite:
        yield from _judge(check)
    for result in context.results:
        checks = [check for check in claiming_checks(result) if check.tests]
        found = [each for check in checks if check not in suite for each in _judge(check)]
        yield from (replace(finding, feature=result.feature.id) for finding in found)
        if not found and any(check.tests and check.tests.passed and check.tests.skipped for check in checks):
            from gate.guards.no_tests.skipped_tests import judge_skips

            yield from judge_skips(context, result, checks)


def _judge(check: Check) -> Iterator[Finding]:
    tests = check.tests
    if tests is None or (fault := _fault(check, tests)) is None:
        return
    error, fix = fault
    place = next((test for test in tests.cases if (test.red if tests.failed else test.skipped)), None)
    problem = Problem(
        "; ".join([f"`{check.shown}` exited 0, but {error}", *tests.remarks]),
        _WHY,
        fix,
        tests.shadows[0] if tests.shadows else place.file if place else None,
        place.line if place else None,
        log=check.log,
    )
    could_not_tell = check.outcome is Outcome.PASSED and not tests.counted
    yield Finding("warn" if could_not_tell else "block", problem)


def _fault(check: Check, tests: TestReport) -> tuple[str, str] | None:
    """What is wrong, and its fix."""
    idle = [runner for runner in named_runners(check.command) if runner in tests.idle]
    if tests.shadows:
        return (
            f"{tests.shadows[0]} ran in the test runner's place",
            "Rename or remove that file, so that the real runner is imported.",
        )
    if check.outcome is Outcome.FAILED:
        names = listed(test.name for test in tests.cases if test.red)
        return (
            f"{tests.failed} of its tests failed" + (f": {names}" if names else ""),
            "Make them pass, and take away what hides the failure, such as `|| true` or a hook. "
            "A command that is meant to fail belongs in a `cmd` criterion with `exit`.",
        )
    if check.outcome is Outcome.UNFINISHED:
        return (
            "the test runner never reached the end of its report",
            "Find what ends the run early or keeps it from starting, such as a call of `os._exit`.",
        )
    if check.outcome is Outcome.NOTHING_RAN or (tests.counted and idle):
        return (
            f"no test passed under {listed(idle or tests.runners)} ({tests.summary})",
            "Make the command select and run at least one real test, without a skip or xfail mark.",
        )
    if not tests.counted:
        return (
            "the gate could not tell how many tests passed",
            "Let the runner print its usual summary, or have it write JUnit XML.",
        )
    return None
