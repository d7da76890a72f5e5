"""`rules`: where the work changed its own checks, the baseline's checks must pass on it too."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from gate.engine.criteria import verification_criteria
from gate.engine.results import Check, FeatureResult, Finding
from gate.guards.context import GuardContext, note
from gate.guards.old_bar import failed_tests
from gate.guards.rules import config as rule_config
from gate.guards.rules.changes import CHECKING_NAME, Files, RuleChanges
from gate.guards.testing.own import cases_of, suite_checks
from gate.guards.testing.proven import proofs_since_baseline
from gate.project.baseline import Baseline
from gate.project.config import CONFIG_NAME
from gate.project.feature import Feature
from gate.syntax.change import FileChange
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "Work may change its own checks, but not so that it passes where they would have failed it."
_FIX = "Make the code pass the old checks too."
_MISSES_A_FILE = re.compile(
    r"(?im)^.*(?:no such file|not found|not exist|(?:could ?n.t|can ?n?.t) (?:find|read|open)).*"
)
_HAD_NO_SUCH_TASK = re.compile(
    r"No rule to make target|No targets specified|[Mm]issing script|TODO|[Nn]ot implemented"
)


def inspect(context: GuardContext) -> Iterator[Finding]:
    findings = [*rule_config.inspect(context), *_Rules(context).findings()]
    outgrown: list[Finding] = []
    # The baseline knows nothing of a step that was added after it, and that a proof then rested on.
    for commit, features in reversed(proofs_since_baseline(context).items()):
        if not any(finding.level == "block" for finding in findings):
            ids = {feature.id for feature in features}
            proven = [result for result in context.results if result.feature.id in ids]
            since = replace(context, baseline=Baseline(commit, "a proof"), results=proven)
            later = list(_Rules(since, features[-1].id).findings())
            findings += (finding for finding in later if finding.level == "block")
            outgrown += (finding for finding in later if finding.level == "warn" and finding.digest)
    return iter(findings + outgrown[:1])


class _Rules:
    def __init__(self, context: GuardContext, proof_of: str | None = None) -> None:
        self._context, self._diff, self._proof_of = context, context.change, proof_of
        self._whose = f"{proof_of}'s proven" if proof_of else "the baseline's"
        self._changed = RuleChanges(context)
        self._folder = context.project.prefix.rstrip("/")

    def findings(self) -> Iterator[Finding]:
        context = self._context
        if not context.change.files:
            return
        old, new = context.baseline_config, context.project.config
        yield from self.project_check("check", old.check, new.check)
        if context.policy.at_merge and old.e2e and context.whole_project:
            yield from self.project_check("e2e", old.e2e, new.e2e)
        for rule in old.rules:
            if rule.run and rule.level == "block" and self._changed.scripts(rule.run, self._folder):
                yield from self.project_check(f"rule {rule.id}", rule.run, rule.run)
        for result in context.results:
            yield from self.verification(result)

    def project_check(self, name: str, old_command: str, new_command: str | None) -> Iterator[Finding]:
        context = self._context
        changes = list(
            dict.fromkeys([*self._changed.settings, *self._changed.scripts(old_command, self._folder)])
        )
        if not changes and old_command == new_command:
            return
        old_files = self._changed.as_it_was(changes)
        # Many proofs of one branch rest on the same rules.
        passed: set[str] = context.session.once("old rules that pass", set)
        if (key := repr([old_command, sorted(old_files.items())])) in passed:
            return
        on_new_code = self._on_new_code(name, old_command, old_files)
        if not (failure := on_new_code.failure_reason):
            passed.add(key)
            return
        command, files = self._after_moves(old_command, old_files)
        if not _asserted(on_new_code):
            added = {change.path for change in self._diff.files if change.status == "A"}
            files |= dict.fromkeys(added & _passing_today(on_new_code, suite_checks(context)))
        if (command, files) != (old_command, old_files) and not self._on_new_code(
            name, command, files
        ).failure_reason:
            return
        with context.session.variant(context.base) as workdir:
            before = context.session.rerun(
                f"{name} on the baseline", old_command, workdir=workdir, app=name == "e2e", migrate=True
            )
        what = self._names(changes, old_command != new_command)
        if before.passed and before.failure_reason and on_new_code.passed and not failed_tests(on_new_code):
            return
        if not before.passed and failed_tests(on_new_code) <= failed_tests(before):
            if _HAD_NO_SUCH_TASK.search(before.tail):
                yield note(f"the baseline had no working `{before.shown}` to compare with")
            else:
                error = f"{what} changed, and the baseline's `{before.shown}` was already failing"
                yield Finding(
                    "warn",
                    Problem(
                        error, "So the gate cannot tell whether the bar was lowered.", "Read the change."
                    ),
                )
            return
        finding = self._finding(
            f"{what} changed, and {self._whose} `{on_new_code.shown}` {failure} on the new code",
            changes,
            on_new_code,
            [old_command, new_command],
        )
        yield self._unless_outgrown(finding, on_new_code, suite_checks(context), [before])

    def _unless_outgrown(
        self, finding: Finding, old_run: Check, today: list[Check], before: list[Check]
    ) -> Finding:
        """A proof's rules only warn where they name a file that is gone, or lack what later tests need."""
        red = [test for test in cases_of([old_run]) if test.red]
        later = {test.name for test in cases_of(today) if test.status == "passed"}
        later -= {test.name for test in cases_of(before)}
        loaded = _passing_today(old_run, today)
        prefix = self._context.project.prefix
        gone = (c.old_path.removeprefix(prefix) for c in self._diff.files if c.old_path and c.status != "M")
        outgrown = (
            all(test.name in later if test.title else test.file in loaded for test in red)
            if red
            else any(path in line for path in gone for line in _MISSES_A_FILE.findall(old_run.tail))
        )
        return replace(finding, level="warn") if self._proof_of and outgrown else finding

    def _on_new_code(self, name: str, command: str, files: Files) -> Check:
        with self._context.session.variant(self._context.head, files) as workdir:
            return self._context.session.rerun(
                f"{self._whose} {name}", command, workdir=workdir, app=name == "e2e"
            )

    def _after_moves(self, command: str, files: Files) -> tuple[str, Files]:
        """The old checks, pointed at where the code that they checked is now."""
        from gate.guards.moves import followed, moves

        moved = moves(self._context, self._context.base, lambda path, _: path not in files)
        return followed(command, moved, self._folder), {
            path: content and followed(content.decode(), moved, self._folder).encode()
            for path, content in files.items()
        }

    def verification(self, result: FeatureResult) -> Iterator[Finding]:
        """A feature's command is only as good as the target or script that it calls."""
        context, feature = self._context, result.feature
        for command in _commands(feature):
            folder = posixpath.normpath(posixpath.join(self._folder, feature.contract.cwd))
            scripts = [
                change
                for change in self._changed.scripts(command, folder)
                # Any other script may be the product itself, whose old version lacks the feature.
                if change.old_path and CHECKING_NAME.search(change.path.removeprefix(context.project.prefix))
            ]
            runs_tests = any(check.command == command and check.tests for check in result.checks)
            settings = self._changed.settings if runs_tests and not self._passed_on_baseline(feature) else []
            changes = list(dict.fromkeys([*scripts, *settings]))
            if not changes or command == context.baseline_config.check:
                continue
            _, files = self._after_moves(command, self._changed.as_it_was(changes))
            with context.session.variant(context.head, files) as workdir:
                check = context.session.rerun(f"{feature.id} by the old rules", command, feature, workdir)
            failure = check.failure_reason
            excused = (
                not scripts or _HAD_NO_SUCH_TASK.search(check.tail) or _passing_today(check, result.checks)
            )
            if failure and (_asserted(check) or not excused):
                error = f"{self._names(changes)} changed, and with {self._whose} version `{check.shown}` {failure}"
                finding = self._finding(error, changes, check, [feature.id, command], feature.id)
                yield self._unless_outgrown(finding, check, result.checks, [])

    def _passed_on_baseline(self, feature: Feature) -> bool:
        before = self._context.baseline_list.by_id.get(feature.id) if self._context.baseline_list else None
        return before is not None and before.state == "passing"

    def _names(self, changes: list[FileChange], command_changed: bool = False) -> str:
        return ", ".join([CONFIG_NAME] * command_changed + [change.path for change in changes[:5]])

    def _finding(
        self, error: str, changes: list[FileChange], check: Check, about: object, feature: str | None = None
    ) -> Finding:
        versions = [self._changed.versions(change) for change in changes]
        first = changes[0] if changes else None
        line = next((number for number, _ in self._diff.added_lines(first)), 1) if first else 1
        file = posixpath.relpath(first.path, self._folder or ".") if first else CONFIG_NAME
        problem = Problem(error, _WHY, _FIX, file, line, check.tail, check.log)
        return Finding("block", problem, feature, digest_of(["rules", about, repr(versions)]))


def _commands(feature: Feature) -> list[str]:
    criteria = (*verification_criteria(feature), *feature.contract.criteria)
    return [
        c.options["run"]
        for c in criteria
        if c.required and c.enforced and "run" in c.options and not c.options.get("exit")
    ]


def _passing_today(old_run: Check, today: list[Check]) -> set[str]:
    """The files that it found red and that pass today, as when they need a new alias or import path."""
    red = [test for test in cases_of([old_run]) if test.red]
    # unittest names a module that did not load, and not its file.
    modules = {f"{test.name.rpartition('.')[2]}.py" for test in red if not test.file}
    files = {test.file for test in red}
    passing = {test.file for test in cases_of(today) if test.file and test.status == "passed"}
    return {file for file in passing if file in files or posixpath.basename(file) in modules}


def _asserted(check: Check) -> bool:
    """A new test may need new settings in order to load, but not in order to hold."""
    return any(test.status == "failed" for test in cases_of([check]))
