"""The output of Maven's Surefire and Failsafe."""

import re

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


def read_surefire(output: str, command: str, places: Places) -> TestReport | None:
    rows = [[int(number) for number in row] for row in _SUMMARY.findall(output)]
    if not rows:
        nothing = _NOTHING.findall(output)
        return (
            TestReport(("surefire",), remarks=tuple(nothing[:1]))
            if nothing or _STARTED.search(output)
            else None
        )
    total, failures, errors, skipped = map(sum, zip(*rows, strict=True))
    return TestReport(("surefire",), max(0, total - failures - errors - skipped), failures + errors, skipped)
