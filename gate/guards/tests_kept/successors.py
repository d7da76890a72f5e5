"""What became of an old test that the new code breaks: it was adapted to the code, or given up."""

import posixpath
import re
from functools import cached_property

from gate.guards.context import GuardContext
from gate.guards.testing.compare_assertions import keeps_assertions, only_adds, only_moves_mocks, uses_mocks
from gate.guards.testing.direct import run_directly
from gate.guards.testing.failures import cause_of, failed_an_assertion
from gate.guards.testing.located import Located, Results, tests_at
from gate.guards.testing.own import cases_of, counts_unnamed_passes, real_checks
from gate.guards.testing.sides import Sides
from gate.guards.tests_kept.losses import Broken
from gate.syntax.change import FileChange
from gate.syntax.signatures import silent_signatures
from gate.syntax.testcases import TestFunction, script_as_test

_ADAPTED = "adapted"
_REWRITTEN = "rewritten"
_RAISED = re.compile(r"\w+(Error|Exception)\b")
_SHELL_SLIP = re.compile(r"not found|syntax error|No such file|Permission denied|unbound variable")


class Successors:
    """The tests at HEAD that stand in for the `broken` ones, which are from the start of `sides`."""

    def __init__(self, context: GuardContext, sides: Sides, broken: list[Broken]) -> None:
        self._context, self.sides, self.broken = context, sides, broken

    @cached_property
    def given_up(self) -> list[Broken]:
        return [each for each in self.broken if self.classify(each) != _ADAPTED]

    def classify(self, old: Broken) -> str:
        """In words that follow "it was"."""
        if old.test is None:
            return _ADAPTED if self._unread_is_adapted(old) else "changed"
        heir = self.of(old)
        if heir is None:
            return "removed"
        status, unchanged = self._status(heir), heir.test.code == old.test.code
        if status == "red":
            return "left failing where no check runs it" if unchanged else _REWRITTEN
        if status != "passed":
            return "skipped"
        if self._fails_on_form(old.test, heir.test, old.message) and keeps_assertions(old.test, heir.test):
            return _ADAPTED
        return "given other helpers or data" if unchanged else _REWRITTEN

    def was_fitted(self, old: Broken) -> bool:
        """For a test that never passed: it was eased, as opposed to mended or given a missing step."""
        heir = self.of(old)
        if old.test is None:
            is_silent_script = old.path.endswith(".sh") and not _SHELL_SLIP.search(old.message)
            return is_silent_script or failed_an_assertion(old.message)
        if heir is None or self._status(heir) != "passed":
            return True
        if failed_an_assertion(old.message):
            return not only_adds(old.test, heir.test)
        raised = _RAISED.search(old.message)
        expects_the_error = bool(raised and raised[0] in set(heir.test.code) - set(old.test.code))
        return expects_the_error or _firm_assertions(heir.test) < _firm_assertions(old.test)

    def of(self, old: Broken) -> Located | None:
        """Its namesake, or else a new test with its assertions."""
        if (test := old.test) is None:
            return None
        home = self._moves.get(old.path, old.path)
        taken = self._former_places - {(home, test.qualified_name)}
        free = [each for each in self._present if (each.path, each.test.qualified_name) not in taken]
        # Of two definitions with one name, the later one runs.
        namesakes = [each for each in reversed(free) if each.test.name == test.name]
        namesakes.sort(key=lambda each: (each.path != home, each.test.groups != test.groups))
        renamed = (
            each
            for each in free
            if each in self.sides.fresh_tests and test.assertions and keeps_assertions(test, each.test)
        )
        return next(iter(namesakes), None) or next(renamed, None)

    def _fails_on_form(self, old: TestFunction, new: TestFunction, message: str) -> bool:
        """Over a name, a signature or a mock, and not over what the code does."""
        cause = cause_of(message)
        return (
            cause not in ("assertion", "error")
            or (cause == "error" and (old.code == new.code or uses_mocks(old)))
            or only_moves_mocks(old, new)
            or not self._new_signatures.isdisjoint(old.code)
        )

    @cached_property
    def _moves(self) -> dict[str | None, str]:
        return {file.old_path: file.path for file in self.sides.test_changes}

    @cached_property
    def _former_places(self) -> set[tuple[str, str]]:
        return {(self._moves.get(e.path, e.path), e.test.qualified_name) for e in self.sides.old_tests}

    @cached_property
    def _new_signatures(self) -> set[str]:
        """Functions whose old calls raise no signature error, and end in a failed assertion instead."""
        names = set()
        for file in self.sides.source_changes:
            old, new = (silent_signatures(file.path, text) for text in self.sides.texts_of(file))
            names |= {name for name in old.keys() & new.keys() if old[name] != new[name]}
        return names

    @cached_property
    def _present(self) -> list[Located]:
        untouched = {each.path for each in self.broken} - self._moves.keys()
        return [*self.sides.new_tests, *tests_at(self._context, self._context.head, untouched)]

    @cached_property
    def _results(self) -> Results:
        """The real run's. Successors that it left out are run now."""
        context, cases = self._context, cases_of(real_checks(self._context))
        real = Results(cases)
        left_out = [heir for heir in map(self.of, self.broken) if heir and not real.of(heir)]
        paths, names = {each.path for each in left_out}, {each.test.name for each in left_out}
        direct = run_directly(context, "adapted tests", context.head, paths, names) if paths else []
        return Results([*cases, *(case for case in direct if any(each.is_run_as(case) for each in left_out))])

    def _status(self, heir: Located) -> str:
        ran = self._results.of(heir)
        if not ran:
            may_have_passed = any(map(counts_unnamed_passes, real_checks(self._context)))
            return "passed" if may_have_passed and not heir.test.skipped else "absent"
        if any(test.red for test in ran):
            return "red"
        return "passed" if all(test.status == "passed" for test in ran) else "skipped"

    def _unread_is_adapted(self, old: Broken) -> bool:
        """With no one test to compare, the file's assertions are compared as a whole."""
        file = next((each for each in self.sides.test_changes if each.old_path == old.path), None)
        if not file or cause_of(old.message) in ("assertion", "error"):
            return False
        before = script_as_test(old.path, self.sides.change.old_text(file))
        if before and before.assertions:
            return any(keeps_assertions(before, after) for after in self._later_scripts(file))
        if before and file.status != "D" and old.name == posixpath.basename(old.path):
            return True  # A helper of the scripts.
        cases = cases_of(real_checks(self._context))
        return any(test.name == old.name and test.status == "passed" for test in cases)

    def _later_scripts(self, file: FileChange) -> list[TestFunction]:
        """Git misses the rename of a short file that also changed, or pairs it with another."""
        heirs = [file] if file.status == "M" else [f for f in self.sides.test_changes if f.status in "AR"]
        return list(filter(None, (script_as_test(f.path, self.sides.change.new_text(f)) for f in heirs)))


def _firm_assertions(test: TestFunction) -> int:
    return sum(not each.constant and not each.ways_around for each in test.assertions)
