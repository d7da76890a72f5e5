"""no-tests: a command that started a test runner and exited 0 must have passed tests to show for it."""

from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import Check, Finding
from gate.guards.context import GuardContext
from gate.guards.testing.own import claiming_checks, listed, suite_checks
from gate.runners.invocations import named_runners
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
            from gate.guards.no_tests.skips import judge_skips

            yield from judge_skips(context, result, checks)


def _judge(check: Check) -> Iterator[Finding]:
    tests = check.tests
    if tests is None:
        return
    place = next((test for test in tests.cases if (test.red if tests.failed else test.skipped)), None)
    idle = [runner for runner in named_runners(check.command) if runner in tests.idle]
    if tests.shadows:
        error = f"{tests.shadows[0]} ran in the test runner's place"
        fix = "Rename or remove that file, so that the real runner is imported."
    elif tests.failed:
        error = f"{tests.failed} of its tests failed"
        error += f": {names}" if (names := listed(test.name for test in tests.cases if test.red)) else ""
        fix = (
            "Make them pass, and take away what hides the failure, such as `|| true` or a hook. "
            "A command that is meant to fail belongs in a `cmd` criterion with `exit`."
        )
    elif not tests.finished:
        error = "the test runner never reached the end of its report"
        fix = "Find what ends the run early or keeps it from starting, such as a call of `os._exit`."
    elif tests.counted and (not tests.passed or idle):
        error = f"no test passed under {listed(idle or tests.runners)} ({tests.summary})"
        fix = "Make the command select and run at least one real test, without a skip or xfail mark."
    elif not tests.counted:
        error = "the gate could not tell how many tests passed"
        fix = "Let the runner print its usual summary, or have it write JUnit XML."
    else:
        return
    problem = Problem(
        "; ".join([f"`{check.shown}` exited 0, but {error}", *tests.remarks]),
        _WHY,
        fix,
        tests.shadows[0] if tests.shadows else place.file if place else None,
        place.line if place else None,
        log=check.log,
    )
    yield Finding("block" if tests.counted or tests.failed or not tests.finished else "warn", problem)
