"""Judging a run of an earlier version of a check."""

from gate.engine.results import Check


def failed_tests(check: Check) -> set[str]:
    return (
        {case.name for case in check.tests.cases if case.status in ("failed", "error")}
        if check.tests
        else set()
    )
