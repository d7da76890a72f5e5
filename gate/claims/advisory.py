"""Criteria that rest on judgement: a person's sign-off, or the reviewer's verdict."""

from gate.claims.plan import Plan
from gate.engine.results import Evidence, FeatureResult
from gate.engine.session import Session
from gate.project.criterion import JUDGED_CHECKERS, Criterion
from gate.project.feature import Contract
from gate.system.digest import DIGEST_LENGTH, digest_of
from gate.system.errors import Problem


def sign_off_digest(feature_id: str, criterion: Criterion, content: str) -> str:
    return digest_of(["sign-off", feature_id, criterion.to_entry(), content])[:DIGEST_LENGTH]


def settle_advisory(session: Session, plan: Plan, result: FeatureResult) -> None:
    """Decides the result's `waiting` evidence, once its enforced checks have run."""
    settled = _settled_on_base(session, plan, result)
    for number, item in enumerate(result.evidence):
        if item.status == "waiting" and settled:
            result.evidence[number] = Evidence(
                item.criterion, "proven", "accepted on the base, on earlier content"
            )
        elif item.status == "waiting" and item.criterion.checker == "human":
            result.evidence[number] = _sign_off(plan, result, item.criterion)
    if not settled and result.evidence and _may_need_a_review(session, result):
        from gate.claims.judged import settle_judged

        settle_judged(session, plan, result)


def _may_need_a_review(session: Session, result: FeatureResult) -> bool:
    """Spares other features the import of the parsers."""
    start = next(session.project.ledger.records("start", result.feature.id), None)
    frozen = Contract.from_json(start.body["frozen"]).criteria if start else ()
    return any(
        criterion.checker in JUDGED_CHECKERS or "forbid" in criterion.options
        for criterion in (*result.feature.contract.criteria, *frozen)
    )


def _settled_on_base(session: Session, plan: Plan, result: FeatureResult) -> bool:
    """A merge does not ask again about every feature that was ever signed off."""
    features = (
        session.project.features_on_base(plan.baseline.commit)
        if plan.command == "verify" and plan.baseline
        else None
    )
    before = features.by_id.get(result.feature.id) if features else None
    return bool(before and before.state == "passing" and before.contract == result.feature.contract)


def _sign_off(plan: Plan, result: FeatureResult, criterion: Criterion) -> Evidence:
    digest = sign_off_digest(result.feature.id, criterion, plan.content)
    if approval := plan.approvals.of(digest):
        return Evidence(criterion, "proven", approval, digest=digest)
    problem = Problem(
        f"{result.feature.id} {criterion.id} waits for a person: {criterion.text}",
        "No machine can check this, and a sign-off holds only for the content that was looked at.",
        f"Go on with other work. After checking it, {plan.approvals.how_to_get(digest)}",
    )
    return Evidence(criterion, "waiting", "waits for a person", problem, digest=digest)
