"""Compares two runs of the old tests: one on the old code, one on the new."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from gate.engine.results import Check
from gate.guards.testing.failures import cause_of
from gate.guards.testing.located import Located, Results
from gate.guards.testing.own import cases_of, listed
from gate.runners.report import TestCase
from gate.syntax.testcases import TestFunction

_RAISED = re.compile(r"^(\w*Error\b|Traceback |Node\.js v)", re.MULTILINE)
_SAYS_A_TEST_FAILED = re.compile(r"^(not ok .*|# fail +[1-9].*|\s*\d+ tests? failed)$", re.MULTILINE)


class Broken(NamedTuple):
    path: str
    test: TestFunction | None
    """None for a script, or for a test that we cannot find in the source."""
    name: str
    message: str
    log: str


def is_clean(check: Check) -> bool:
    return check.passed and (check.tests is None or (check.tests.finished and not check.tests.failed))


class Runs:
    """`was` is None for tests that count whether or not they ever passed."""

    def __init__(self, was: Check | None, now: Check) -> None:
        self._was, self._now = was, now
        self._before, self._after = cases_of([was] if was else []), cases_of([now])
        self._passed = {test.name for test in self._before if test.status == "passed"}
        self._results_before, self._results_now = Results(self._before), Results(self._after)
        self._red = [test for test in self._after if test.red]
        # Some output counts the tests that passed without naming them.
        self._unnamed = bool(was and was.tests and was.tests.passed > len(self._passed))

    def lost_script(self, named: set[str], unread: set[str]) -> Iterator[Broken]:
        """Of the `unread` files, the command names some, and may reach others through make or a loop."""
        now = self._now
        if self._red or is_clean(now) or (self._was and not is_clean(self._was)):
            return
        scripts = set() if self._after else named
        if self._was and not scripts:
            # A linter that dislikes the old file raises nothing. A shell script fails without a word.
            raised = bool(_RAISED.search(now.tail))
            scripts = {path for path in unread if raised or path.endswith(".sh")}
        if scripts:
            path = min(scripts, key=lambda path: (posixpath.basename(path) not in now.tail, path))
            errors = re.findall(r"^\w*Error\b.*", now.tail, re.MULTILINE) or [now.tail.rpartition("\n")[2]]
            yield Broken(path, None, posixpath.basename(path), errors[-1], now.log)

    def lost_unreported(self, old: list[Located]) -> Iterator[Broken]:
        """Under a runner that we cannot read, such as tape or AVA, only the exit code and last lines tell."""
        now = self._now
        if now.tests or now.passed or not (old and self._was and is_clean(self._was)):
            return
        said = _SAYS_A_TEST_FAILED.search(now.tail)
        if said and cause_of(now.tail) not in ("import", "signature"):
            paths = sorted({each.path for each in old})
            name = f"a test in {listed(paths)}"
            yield Broken(paths[0], None, name, f"AssertionError: {said[0].strip()}", now.log)

    def lost_tests(self, old: list[Located]) -> Iterator[Broken]:
        for each in old:
            results = self._results_now.of(each)
            failures = [test.message for test in results if test.red and self._counts(test)]
            if not results and self._ran_before(each):
                failures = self._why_absent(each)
            if failures:
                yield Broken(each.path, each.test, each.test.name, failures[0], self._now.log)

    def lost_unread_tests(self, old: list[Located], unread: set[str]) -> Iterator[Broken]:
        """Those with computed names, and those in a language that we cannot read."""
        files = unread | {each.path for each in old}
        for test in self._red:
            if test.title and self._counts(test) and not any(each.is_run_as(test) for each in old):
                path = test.file or (min(unread) if unread and self._was else None)
                if path and path in files:
                    yield Broken(path, None, test.name, test.message, self._now.log)

    def _counts(self, test: TestCase) -> bool:
        if self._was is None or test.name in self._passed:
            return True
        return self._unnamed and all(earlier.name != test.name for earlier in self._before)

    def _ran_before(self, each: Located) -> bool:
        if self._was is None:
            return True
        results = self._results_before.statuses(each)
        unloaded = any(not test.title and test.file == each.path for test in self._before)
        return "passed" in results or (self._unnamed and not (results or unloaded or each.test.skipped))

    def _why_absent(self, each: Located) -> list[str]:
        """Its file did not load or compile, the runner crashed, or it went with its module."""
        errors = [test.message for test in self._red if not test.title and test.file in (None, each.path)]
        if errors or self._red or self._was is None or self._unnamed:
            return errors
        if self._now.tests and not is_clean(self._now):
            return [self._now.tail]
        return ["the code that it tested is gone"] * (each.path.endswith(".rs") and is_clean(self._now))
