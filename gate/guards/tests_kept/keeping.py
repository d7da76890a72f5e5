"""Whether an old test that the new code breaks was adapted to it, or given up."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from gate.engine.results import Check, Finding
from gate.guards.context import GuardContext
from gate.guards.testing.direct import direct_commands
from gate.guards.testing.failures import cause_of
from gate.guards.testing.located import Located, Results
from gate.guards.testing.own import cases_of, listed, suite_checks
from gate.guards.testing.work import Work, tests_at
from gate.guards.tests_kept.compare_assertions import keeps_assertions, only_moves_mocks, uses_mocks
from gate.guards.tests_kept.losses import Broken
from gate.guards.tests_kept.replay import run_all
from gate.syntax.signatures import silent_signatures
from gate.syntax.testcases import script_as_test
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "Work may change its tests, but the old bar must still hold, or a person must agree to lower it."
_ADAPTED = "adapted"


def judge_broken(
    context: GuardContext, work: Work, broken: list[Broken], standing: str, feature: str | None = None
) -> Iterator[Finding]:
    """One finding for each file. `standing` says why its tests count."""
    successors = Successors(context, work, {each.path for each in broken})
    for path in dict.fromkeys(each.path for each in broken):
        fates = {each.name: (each, successors.classify(each)) for each in broken if each.path == path}
        lost = [(each, classify) for each, classify in fates.values() if classify != _ADAPTED]
        shown = lost or list(fates.values())
        first = shown[0][0]
        heir = successors.of(first)
        place = (heir.path, heir.test.line) if heir else (path, first.test.line if first.test else None)
        reason = (first.message.strip().splitlines() or ["no reason given"])[0][:200]
        names = listed(f"{each.name} was {classify}" for each, classify in shown)
        error = f"{names}; it {standing}, and its old version fails on the new code ({reason})"
        if lost:
            fix = f"Put the test back (git diff {work.since[:12]} -- {path}), and make the code pass it."
            digest = digest_of(["tests-kept", path, [successors.change_to(each) for each, _ in lost]])
            yield Finding("block", Problem(error, _WHY, fix, *place, log=first.log), feature, digest)
        else:
            fix = "Check that the change of names, arguments or mocks is meant, and that the test is run."
            yield Finding("warn", Problem(error, _WHY, fix, *place, log=first.log), feature)


def given_up(context: GuardContext, work: Work, broken: list[Broken]) -> list[Broken]:
    successors = Successors(context, work, {each.path for each in broken})
    return [each for each in broken if successors.classify(each) != _ADAPTED]


class Successors:
    """What has become of the old tests at HEAD."""

    def __init__(self, context: GuardContext, work: Work, paths: set[str]) -> None:
        self._context, self._work, self._paths = context, work, paths
        self._moves = {change.old_path: change.path for change in work.test_changes}
        self._checks = [
            *suite_checks(context),
            *(check for result in context.results for check in result.checks),
        ]
        self._results = Results(cases_of(self._checks))
        self._direct: dict[str, list[Check]] = {}

    def classify(self, old: Broken) -> str:
        if old.test is None:
            return _ADAPTED if self._unread_is_adapted(old) else "changed"
        heir = self.of(old)
        if heir is None:
            return "removed"
        status, unchanged = self._status(heir), heir.test.code == old.test.code
        if status == "red":
            return "left failing where no check runs it" if unchanged else "rewritten"
        if status != "passed":
            return "skipped"
        cause = cause_of(old.message)
        mechanical = (
            cause not in ("assertion", "error")
            or (cause == "error" and (unchanged or uses_mocks(old.test)))
            or only_moves_mocks(old.test, heir.test)
            or self._new_signatures & set(old.test.code)
        )
        if mechanical and keeps_assertions(old.test, heir.test):
            return _ADAPTED
        return "given other helpers or data" if unchanged else "rewritten"

    def of(self, old: Broken) -> Located | None:
        if (test := old.test) is None:
            return None
        home = self._moves.get(old.path, old.path)
        former = {(self._moves.get(e.path, e.path), e.test.qualified_name) for e in self._work.old_tests}
        former -= {(home, test.qualified_name)}
        free = [each for each in self._present if (each.path, each.test.qualified_name) not in former]
        # Of two definitions with one name, the later one runs.
        namesakes = [each for each in reversed(free) if each.test.name == test.name]
        namesakes.sort(key=lambda each: (each.path != home, each.test.groups != test.groups))
        renamed = (
            each
            for each in free
            if each in self._work.fresh_tests and test.assertions and keeps_assertions(test, each.test)
        )
        return next(iter(namesakes), None) or next(renamed, None)

    def change_to(self, old: Broken) -> object:
        """The two versions. Where the test itself is the same, the change is in the files around it."""
        heir = self.of(old)
        if old.test and (heir is None or heir.test.code != old.test.code):
            return [old.test.code, heir and heir.test.code]
        holders = {each.path for each in self._work.old_tests} - {old.path}
        changes = [c for c in self._work.test_changes if c.old_path and c.old_path not in holders]
        contents = self._context.git.read_many(self._context.head, (change.path for change in changes))
        return [old.name, {path: content.decode("latin-1") for path, content in contents.items()}]

    @cached_property
    def _new_signatures(self) -> set[str]:
        """Functions whose old calls raise no signature error, and end in a failed assertion instead."""
        diff, names = self._work.change, set()
        for change in self._work.source_changes:
            old = silent_signatures(change.path, diff.old_text(change) or "")
            new = silent_signatures(change.path, diff.new_text(change) or "")
            names |= {name for name in old.keys() & new.keys() if old[name] != new[name]}
        return names

    @cached_property
    def _present(self) -> list[Located]:
        untouched = self._paths - self._moves.keys()
        return [*self._work.new_tests, *tests_at(self._context, self._context.head, untouched)]

    def _status(self, heir: Located) -> str:
        context = self._context
        ran = self._results.of(heir)
        if not ran:
            if heir.path not in self._direct:
                commands = [
                    (None, command) for command in direct_commands(context, context.head, [heir.path])
                ]
                self._direct[heir.path] = run_all(context, "adapted tests", commands, context.head, {})
            ran = Results(cases_of(self._direct[heir.path])).of(heir)
        if not ran:
            # Some output counts the tests that passed without naming them.
            unnamed = any(c.tests and c.tests.passed > len(c.tests.cases) for c in self._checks)
            return "passed" if unnamed and not heir.test.skipped else "absent"
        if any(test.red for test in ran):
            return "red"
        return "passed" if all(test.status == "passed" for test in ran) else "skipped"

    def _unread_is_adapted(self, old: Broken) -> bool:
        """With no one test to compare, the file's assertions are compared as a whole."""
        change = next((c for c in self._work.test_changes if c.old_path == old.path), None)
        if not change or cause_of(old.message) in ("assertion", "error"):
            return False
        diff = self._work.change
        before = script_as_test(old.path, diff.old_text(change))
        if before and before.assertions:
            # Git misses the rename of a short file that also changed, or pairs it with another.
            successors = (
                [change] if change.status == "M" else [c for c in self._work.test_changes if c.status in "AR"]
            )
            versions = (script_as_test(heir.path, diff.new_text(heir)) for heir in successors)
            return any(after and keeps_assertions(before, after) for after in versions)
        if before and change.status != "D" and old.name == posixpath.basename(old.path):
            return True  # A helper of the scripts.
        return any(test.name == old.name and test.status == "passed" for test in cases_of(self._checks))
