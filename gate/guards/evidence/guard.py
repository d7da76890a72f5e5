"""evidence: the verification must run the work, and fail when the work is broken."""

from collections.abc import Iterator
from typing import Literal

from gate.engine.results import Finding, WorkEvidence
from gate.guards.context import GuardContext, note
from gate.guards.evidence.judging import Judging
from gate.guards.evidence.work import work_of
from gate.system.digest import digest_of


def inspect(context: GuardContext) -> Iterator[Finding]:
    results = [each for each in context.results if context.reference(each.feature).is_new]
    judgings = [Judging(work_of(context, result.feature), result) for result in results]
    # Features that are claimed together may share their work, and each run a part of it.
    accounted_for = {(each.path, each.line) for judging in judgings for each in judging.ran}
    for judging in judgings:
        work, verdict = judging.work, judging.verdict()
        doubts = list(verdict.doubts)
        judging.result.work_evidence = WorkEvidence(verdict.seen, verdict.summary, judging.traced_functions())
        if verdict.seen == "could_not_tell":
            yield note(f"{work.feature.id}: {verdict.summary}", work.feature.id)
        if verdict.refusal:
            level: Literal["block", "warn"] = "block" if judging.may_block else "warn"
            yield Finding(level, verdict.refusal, work.feature.id, judging.digest)
        else:
            doubts += judging.never_run(accounted_for)
            accounted_for |= {(each.path, each.line) for each in work.functions}
        for doubt in [*doubts, *judging.swallowed_errors(), *judging.canned_answers()]:
            # Under `strict` it blocks, and a person must be able to accept it.
            yield Finding("warn", doubt, work.feature.id, digest_of([work.digest, doubt.why, doubt.file]))
