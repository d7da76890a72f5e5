"""The output of Maven's Surefire and Failsafe."""

import re

from gate.runners.invocations import invocations
from gate.runners.places import Places
from gate.runners.report import TestReport

# The lines for single classes go on with the time elapsed.
_SUMMARY = re.compile(
    r"^(?:\[\w+\] )?Tests run: (\d{1,9}), Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: (\d{1,9})"
    r"(?:, Flakes: \d+)?$",
    re.MULTILINE,
)
_NOTHING = re.compile(r"^\[INFO\] (No tests to run|Tests are skipped)\.$", re.MULTILINE)
_STARTED = re.compile(r"^\[INFO\] --- (?:maven-)?surefire(?:-plugin)?:[\w.-]+:test ", re.MULTILINE)
_TEST_GOAL = re.compile(r"(?:.*:)?(?:test|integration-test|verify)")


def read_surefire(output: str, command: str, places: Places) -> TestReport | None:
    rows = [[int(number) for number in row] for row in _SUMMARY.findall(output)]
    if not rows:
        return _without_tests(output, command)
    total, failures, errors, skipped = map(sum, zip(*rows, strict=True))
    return TestReport(("surefire",), max(0, total - failures - errors - skipped), failures + errors, skipped)


def _without_tests(output: str, command: str) -> TestReport | None:
    nothing = tuple(_NOTHING.findall(output)[:1])
    if not nothing and not _STARTED.search(output):
        return None
    calls = [call for call in invocations(command) if call.program not in ("cd", "echo")]
    maven = [call for call in calls if call.program in ("mvn", "mvnw")]
    asks_for_tests = any(_TEST_GOAL.fullmatch(word) for call in maven for word in call.words[1:])
    if maven and not asks_for_tests and calls[-1] not in maven:
        # `mvn package -DskipTests && ./smoke.sh` only builds what it goes on to check.
        return None
    # Under -q, in a script or a makefile, it may be such a build too.
    return TestReport(("surefire",), counted=bool(maven or _STARTED.search(output)), remarks=nothing)
