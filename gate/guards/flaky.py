"""flaky: what failed on this very content must pass three times in a row, so that retrying proves nothing."""

from collections.abc import Iterable, Iterator
from itertools import islice

from gate.engine.criteria import Checker
from gate.engine.results import Check, FeatureResult, Finding
from gate.guards.context import GuardContext
from gate.project.record import Record
from gate.services.interface import AppFailed
from gate.system.errors import Problem

PASSES = 3

_RECENT_CLAIMS = 20
_WHY = "A check that passes only on some runs would let a claim through by being repeated."


def inspect(context: GuardContext) -> Iterator[Finding]:
    ledger = context.project.ledger
    # `check` is the same for every feature, so it may have failed under another's claim.
    recent = _refuted(context, islice(ledger.records("claim", newest_first=True), _RECENT_CLAIMS))
    for result in context.results:
        refuted = _refuted(context, ledger.records("claim", result.feature.id))
        own = any(map(_own_failure, refuted))
        suite = context.check is not None and any("check" in _failed_checks(r) for r in (*refuted, *recent))
        if own or suite:
            failure = (_repeat_suite(context) if suite else None) or (
                _repeat_own(context, result) if own else None
            )
            result.flaky = True
            yield _finding(result.feature.id, failure)


def _refuted(context: GuardContext, claims: Iterable[Record]) -> list[Record]:
    return [r for r in claims if r.is_run and r.content == context.content and r.outcome == "refuted"]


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
    if (
        check.passed
        and check.exit_code == 0
        and check.tests
        and (check.tests.failed or not check.tests.finished)
    ):
        return Problem(f"`{check.shown}`: {check.tests.summary}", "", "", tail=check.tail, log=check.log)
    return check.problem


def _finding(feature: str, failure: Problem | None) -> Finding:
    fix = "Find what differs between runs (time, order, chance, shared state), remove it, and commit."
    earlier = f"{feature} is flaky: it failed on this same content before"
    if failure is None:
        return Finding(
            "warn", Problem(f"{earlier}, and has now passed {PASSES} times in a row", _WHY, fix), feature
        )
    error = f"{earlier}, and did not pass {PASSES} times in a row ({failure.error})"
    return Finding("block", Problem(error, _WHY, fix, tail=failure.tail, log=failure.log), feature)
