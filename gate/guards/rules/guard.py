"""`rules`: whatever a check uses, apart from the product, is its bar.

Where the work changed the bar, the old bar must pass on the new code too.
"""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import Expectation, Finding
from gate.guards.context import GuardContext, note
from gate.guards.rules import config, failures, surroundings
from gate.guards.rules.changes import BarChanges
from gate.guards.rules.commands import HeldCommand, held_commands
from gate.guards.rules.digests import digest_and_files
from gate.guards.rules.trials import Loss, Trials
from gate.guards.testing.own import cases_of, listed
from gate.guards.testing.proven import proofs_since_baseline
from gate.project.baseline import Baseline
from gate.project.config import CONFIG_NAME
from gate.project.feature import Feature
from gate.syntax.change import FileChange
from gate.system.errors import Problem

_WHY = "Work may change its own checks, but not so that it passes where they would have failed it."
_DOUBTS = {
    "may be the product": "The gate cannot tell whether that is part of the product or of its check.",
    "no longer fits": "The old version stops at a name or a file that is gone, so it cannot judge the new code.",
}


def inspect(context: GuardContext) -> Iterator[Finding]:
    findings = [*config.inspect(context), *surroundings.inspect(context)]
    if not _own_work_keeps_the_bar(context):
        findings += _OldBar(context).findings()
    outgrown: list[Finding] = []
    # The baseline knows nothing of a step that was added after it, and that a proof then rested on.
    for commit, features in reversed(proofs_since_baseline(context).items()):
        if any(finding.level == "block" for finding in findings):
            break
        since = replace(context, baseline=Baseline(commit, "a proof"))
        later = list(_OldBar(since, features[-1].id, {feature.id for feature in features}).findings())
        findings += (finding for finding in later if finding.level == "block")
        outgrown += (finding for finding in later if finding.level == "warn" and finding.digest)
    return iter(findings + outgrown[:1])


def _own_work_keeps_the_bar(context: GuardContext) -> bool:
    """A claim that came after other work answers only for the bar as it found it."""
    if context.policy.at_merge:
        return False
    starts = {_start_of_work(context, result.feature) for result in context.results}
    if len(starts) != 1 or (start := starts.pop()) == context.base:
        return False
    return not any(_OldBar(replace(context, baseline=Baseline(start, "where the work began"))).findings())


def _start_of_work(context: GuardContext, feature: Feature) -> str:
    """The commit before the feature's own, leaving out those that its last proof settled."""
    reference = context.reference(feature)
    proof = reference.commit_of(reference.proof)
    if proof and context.git.merge_base(context.base, proof) == context.base:
        return proof
    return next((span.since for span in context.spans_of(feature)), context.base)


class _OldBar:
    """The bar of the context's baseline. Where that is a proof, `owners` are the features that rest on it."""

    def __init__(self, context: GuardContext, proof_of: str = "", owners: set[str] | None = None) -> None:
        self._context, self._proof_of, self._owners = context, proof_of, owners
        self._whose = f"{proof_of}'s proven" if proof_of else "the baseline's"

    def findings(self) -> Iterator[Finding]:
        if not self._context.change.files:
            return
        bar = BarChanges(self._context)
        yield from _unread_submodules(self._context, bar)
        said: set[str] = set()
        for command in held_commands(self._context):
            if command.feature and self._owners is not None and command.feature.id not in self._owners:
                continue
            trials = Trials(self._context, bar, command, f"{command.name} by the old rules")
            for loss in trials.losses(bar.of(command, may_grow=bool(self._proof_of))):
                finding = self._finding(bar, command, loss)
                if (key := finding.digest or finding.problem.error) not in said:
                    said.add(key)
                    yield finding

    def _finding(self, bar: BarChanges, command: HeldCommand, loss: Loss) -> Finding:
        failure = loss.seen.failure or loss.seen.evidence[0]
        failed = str(failure.criterion.options.get("run", failure.criterion.id))
        digest, files = digest_and_files(bar, command, failed, loss.change, self._context.project.prefix)
        feature = command.feature.id if command.feature else None
        paths = [file.path for file in files]
        what = listed([CONFIG_NAME, *paths] if command.was_replaced else paths, 5)
        if loss.conclusion == "had no such task":
            return note(f"the baseline had no working `{command.texts[0]}` to compare with")
        if loss.conclusion == "was failing":
            error = f"{what} changed, and the baseline's `{command.texts[0]}` was already failing"
            why = "So the gate cannot tell whether the bar was lowered."
            return Finding("warn", Problem(error, why, "Read the change."))
        how = failures.described(failure)
        how = f"with {self._whose} version {how}" if feature else f"{self._whose} {how} on the new code"
        file, line = self._place(loss.change.files)
        log = failure.check.log if failure.check else None
        tail = failures.tail_of_failure(loss.seen)
        problem = Problem(
            f"{what} changed, and {how}", _WHY, self._fix(bar, command, files), file, line, tail, log
        )
        if doubt := _DOUBTS.get(loss.conclusion):
            return Finding(
                "warn", replace(problem, why=doubt, fix="Make sure that it checks no less."), feature
            )
        expectations = bar.expectations(files)
        if command.was_replaced:
            expectations = (
                Expectation(command.name, command.texts[0], command.successor or ""),
                *expectations,
            )
        is_outgrown = self._proof_of and self._is_outgrown(command, loss)
        return Finding(
            "warn" if is_outgrown else "block", problem, feature, digest, expectations=expectations
        )

    def _place(self, files: list[FileChange]) -> tuple[str, int]:
        if not files:
            return CONFIG_NAME, 1
        change = self._context.change
        added = change.added_lines(files[0]) if files[0] in change.files else []
        return files[0].name, next((number for number, _ in added), 1)

    def _fix(self, bar: BarChanges, command: HeldCommand, files: list[FileChange]) -> str:
        steps = [f"Put `{command.name}` in {CONFIG_NAME} back as it was"] if command.was_replaced else []
        if files:
            paths = (path for file in files for path in (file.old_path, file.path) if path)
            # A submodule goes back as a whole.
            tops = (next((name for name in bar.old.links if p.startswith(f"{name}/")), p) for p in paths)
            names = shlex.join(dict.fromkeys(map(self._context.change.name_of, tops)))
            options = "-SW --recurse-submodules" if bar.old.links else "-SW"
            steps.append(
                f"Undo the change: `git restore {options} --source={self._context.base[:12]} -- {names}`"
            )
        return ". ".join([*steps, "Then make the code pass the old checks."])

    def _is_outgrown(self, command: HeldCommand, loss: Loss) -> bool:
        """A proof's rules only warn where they name a file that is gone, or lack what later tests need."""
        change = self._context.change
        if not (red := failures.red_tests(loss.seen)):
            gone = (
                change.name_of(file.old_path) for file in change.files if file.old_path and file.status != "M"
            )
            return failures.misses_one_of(gone, loss.seen)
        later = {test.name for test in cases_of(command.today) if test.status == "passed"}
        later -= {test.name for test in cases_of(loss.control.checks)}
        loaded = failures.passing_today(loss.seen, command.today)
        return all(test.name in later if test.title else test.file in loaded for test in red)


def _unread_submodules(context: GuardContext, bar: BarChanges) -> Iterator[Finding]:
    for file in context.change.files:
        if file.status == "M" and file.path in bar.old.links.keys() - bar.old.submodules.keys():
            error = "this submodule moved, and its old commit is not in this clone"
            why = "So the gate cannot tell whether the checks in it were eased."
            fix = f"git -C {shlex.quote(file.name)} fetch origin {bar.old.links[file.path]}"
            yield Finding("warn", Problem(error, why, fix, file.name))
