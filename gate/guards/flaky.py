"""flaky: what failed on this very code must pass three times in a row, so that retrying proves nothing."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from gate.engine.criteria import Checker
from gate.engine.results import Check, FeatureResult, Finding, Outcome
from gate.guards.context import GuardContext, note
from gate.project.record import Record
from gate.services.interface import AppFailed
from gate.syntax.change import Change, FileChange
from gate.syntax.languages import language_of
from gate.system.errors import Problem

PASSES = 3

_RECENT_CLAIMS = 20
_WHY = "A check that passes only on some runs would let a claim through by being repeated."
_FIX = "Find what differs between runs (time, order, chance, shared state), remove it, and commit."
_PROSE = re.compile(r"\.(md|rst|adoc)$|(^|/)README[^/]*$")
_COMMENT = re.compile(r"(^|\s)(#|//|--\s).*|/\*.*?\*/|<!--.*?-->")


def inspect(context: GuardContext) -> Iterator[Finding]:
    ledger = context.project.ledger
    # `check` is the same for every feature, so it may have failed under another's claim.
    recent = list(_refuted(context, islice(ledger.records("claim", newest_first=True), _RECENT_CLAIMS)))
    for result in context.results:
        refuted = list(_refuted(context, ledger.records("claim", result.feature.id, newest_first=True)))
        own = [r for r in refuted if _own_failure(r) and r.body["contract"] == result.feature.contract.digest]
        suite = [r for r in (*refuted, *recent) if context.check and "check" in _failed_checks(r)]
        if own or suite:
            failure = _repeat_suite(context) if suite else None
            failure = failure or (_repeat_own(context, result) if own else None)
            yield _finding(result, failure, any(r.content == context.content for r in (*own, *suite)))


def _refuted(context: GuardContext, newest_first: Iterable[Record]) -> Iterator[Record]:
    """On this same content; or, since the last proof, on content that differs only in comments and prose."""
    is_settled = False
    for record in newest_first:
        is_settled = is_settled or record.proves
        if not record.is_run or record.outcome != "refuted":
            continue
        if record.content == context.content or (not is_settled and _has_the_same_code(context, record)):
            yield record


def _has_the_same_code(context: GuardContext, record: Record) -> bool:
    commit = context.git.resolve(record.commit or "")
    if commit is None:
        return False
    change = context.change_since(commit, whole=True)
    return all(_leaves_the_code(change, file) for file in change.files)


def _leaves_the_code(change: Change, file: FileChange) -> bool:
    if _PROSE.search(file.path):
        return True
    old, new = change.old_text(file), change.new_text(file)
    if file.status != "M" or old is None or new is None or old == new:
        return False
    if language_of(file.path):
        from gate.guards.testing.sides import code_of

        return code_of(file.path, old) == code_of(file.path, new)
    return _COMMENT.sub("", old).split() == _COMMENT.sub("", new).split()


def _own_failure(record: Record) -> bool:
    """As opposed to a guard's objection, or a judge's."""
    required = [c for c in record.body.get("criteria", ()) if c["required"] and c["level"] == "ENFORCED"]
    names = {f"{record.feature} {criterion['id']}" for criterion in required}
    return any(c["status"] == "failed" for c in required) or bool(names & _failed_checks(record))


def _failed_checks(record: Record) -> set[str]:
    return {
        check["name"]
        for check in record.body.get("checks", ())
        if not check["passed"] or (check["exit_code"] == 0 and check["tests"] and check["tests"]["failed"])
    }


# These repeat the real run in its own tree. An experiment is run once, and a copy could fail for being one.


def _repeat_suite(context: GuardContext) -> Problem | None:
    session, command = context.session, context.project.config.check
    runs = (session.run_command(f"check, run {n}", command) for n in range(2, PASSES + 1))
    return session.once(_repeat_suite, lambda: next(filter(None, map(_failure_of, runs)), None))


def _repeat_own(context: GuardContext, result: FeatureResult) -> Problem | None:
    session, feature = context.session, result.feature
    criteria = [
        item.criterion for item in result.required if item.criterion.enforced and not result.suite_only
    ]
    for number in range(2, PASSES + 1):
        try:
            with (
                session.progress.step(f"{feature.id}, run {number}"),
                session.service_env(feature) as service_env,
            ):
                for criterion in criteria:
                    item = Checker(session, feature, session.workdir, service_env.env).check(criterion)
                    if failure := item.problem or (item.check and _failure_of(item.check)):
                        return failure
        except AppFailed as failed:
            return failed.problem
    return None


def _failure_of(check: Check) -> Problem | None:
    """A run in which no test passed is for `no-tests` to judge."""
    if check.problem or check.outcome in (Outcome.PASSED, Outcome.NOTHING_RAN):
        return check.problem
    return Problem(f"`{check.shown}` {check.failure_reason}", "", "", tail=check.tail, log=check.log)


def _finding(result: FeatureResult, failure: Problem | None, on_same_content: bool) -> Finding:
    name = result.feature.id
    earlier = (
        "on this same content before"
        if on_same_content
        else "before, with only comments or prose changed since"
    )
    if failure is None and not on_same_content:
        # A comment or a layout can be the real fix, as for a linter.
        return note(f"{name} failed {earlier}, and has now passed {PASSES} times in a row", name)
    result.flaky = True
    error = f"{name} is flaky: it failed {earlier}, and "
    if failure is None:
        return Finding("warn", Problem(f"{error}has now passed {PASSES} times in a row", _WHY, _FIX), name)
    error += f"did not pass {PASSES} times in a row ({failure.error})"
    return Finding("block", Problem(error, _WHY, _FIX, tail=failure.tail, log=failure.log), name)
