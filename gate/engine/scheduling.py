"""Running many features: some at once, and identical commands only once."""

from collections.abc import Hashable

from gate.engine.criteria import evidence_from, verification_criteria
from gate.engine.feature_run import run_feature
from gate.engine.leftovers import Leftovers
from gate.engine.results import Check, FeatureResult
from gate.engine.session import Session


def run_features(
    session: Session, results: list[FeatureResult], jobs: int, check: Check, leftovers: Leftovers
) -> None:
    groups: dict[Hashable, list[FeatureResult]] = {}
    for result in results:
        if _repeats_the_check(session, result, check):
            result.evidence = [evidence_from(verification_criteria(result.feature)[0], check)]
        else:
            groups.setdefault(_sameness(result), []).append(result)
    session.progress.expect(len(groups))

    def run_group(group: list[FeatureResult]) -> None:
        first, *others = group
        run_feature(session, first)
        for other in others:
            other.evidence, other.obstacle = list(first.evidence), first.obstacle
        session.progress.advance()

    if jobs == 1:
        for number, group in enumerate(groups.values()):
            if number:
                leftovers.remove()
            run_group(group)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(jobs)
    try:
        list(pool.map(run_group, groups.values()))
    finally:
        pool.shutdown(cancel_futures=True)


def _sameness(result: FeatureResult) -> Hashable:
    """Whole verifications are compared, since one command may prepare for the next."""
    feature, contract = result.feature, result.feature.contract
    if contract.services or contract.all_criteria or result.suite_only:
        return feature.id
    return contract.commands, contract.cwd, feature.timeout, result.baseline and result.baseline.commit


def _repeats_the_check(session: Session, result: FeatureResult, check: Check) -> bool:
    return _sameness(result) == ((check.command,), ".", None, session.workdir.env["GATE_BASE"] or None)
