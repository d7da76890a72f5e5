"""Judging a run of an earlier version of a check."""

from gate.engine.results import Check


def failure_reason(check: Check) -> str | None:
    """Why it does not pass. No other guard sees these runs, so exit 0 is not enough here either."""
    if not check.passed:
        return (
            "times out"
            if check.timed_out
            else f"exits {check.exit_code}"
            if check.exit_code
            else "runs nothing"
        )
    tests = check.tests
    if tests and tests.counted and (tests.failed or not tests.passed or not tests.finished):
        return f"ends with {tests.summary}"
    return None


def failed_tests(check: Check) -> set[str]:
    return (
        {case.name for case in check.tests.cases if case.status in ("failed", "error")}
        if check.tests
        else set()
    )
