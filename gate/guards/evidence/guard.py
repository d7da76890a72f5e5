"""evidence: the verification must run the work, and fail when the work is broken."""

from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import Finding
from gate.guards.context import GuardContext, note
from gate.guards.evidence.judging import Judging
from gate.guards.evidence.work import work_of
from gate.system.digest import digest_of
from gate.system.errors import Problem


def inspect(context: GuardContext) -> Iterator[Finding]:
    results = [each for each in context.results if context.reference(each.feature).is_new]
    judgings = [Judging(work_of(context, result.feature), result) for result in results]
    # Features that are claimed together may share their work, and each run a part of it.
    accounted_for = {(each.path, each.line) for judging in judgings for each in judging.ran}
    for judging in judgings:
        feature, verdict = judging.work.feature, judging.verdict()
        doubts = list(verdict.doubts)
        if verdict.refusal and judging.may_block:
            yield Finding("block", verdict.refusal, feature.id, judging.work.digest)
        elif verdict.refusal:
            doubts.insert(0, verdict.refusal)
        else:
            yield note(f"{feature.id}: {verdict.summary}", feature.id)
            doubts += judging.never_run(accounted_for)
            accounted_for |= {(each.path, each.line) for each in judging.work.functions}
        if doubts := doubts + judging.swallowed_errors():
            yield Finding("warn", _joined(doubts), feature.id, digest_of([judging.work.digest, "doubts"]))


def _joined(doubts: list[Problem]) -> Problem:
    return replace(
        doubts[0],
        error="; ".join(each.error for each in doubts),
        why=" ".join(dict.fromkeys(each.why for each in doubts)),
        fix=" ".join(each.fix for each in doubts),
    )
