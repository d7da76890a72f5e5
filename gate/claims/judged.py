"""The review inside `done`, `try` and `verify`: judged criteria, and prohibitions."""

import shlex
from dataclasses import replace

from gate.claims.plan import Plan
from gate.engine.results import Evidence, FeatureResult
from gate.engine.session import Session
from gate.project.criterion import Criterion
from gate.project.pending import Pending, remember
from gate.review.criteria import is_prohibition, needs_a_judge
from gate.review.judges.choose import choose_judge, open_judge
from gate.review.prepare import contract_to_meet, has_moved_on, subject_of, where_work_began
from gate.review.reviewer import Reviewer
from gate.review.subject import Subject
from gate.review.verdict_cache import VerdictCache
from gate.review.verdicts import Review, Verdict
from gate.system.digest import DIGEST_LENGTH, digest_of
from gate.system.errors import Problem

_WHY = "The author does not judge their own work."


def settle_judged(session: Session, plan: Plan, result: FeatureResult) -> None:
    contract = contract_to_meet(session.project, result, plan.approvals)
    required = [c for c in contract.criteria if c.required and (needs_a_judge(c) or "forbid" in c.options)]
    began = result.baseline
    if not plan.approvals.strict:
        began = where_work_began(session.project, result.feature, plan.head, began)
    if required:
        subject = subject_of(session, result, contract, began.commit if began else plan.head, plan.head)
        subject.moved_on = not plan.approvals.strict and has_moved_on(session.project, result.feature)
        _hold_to_prohibitions(plan, result, subject, required)
        if judged := [c for c in required if needs_a_judge(c) and not subject.breach(c)]:
            for item in _judge(session, plan, result, subject, judged):
                _put(result, item)
    # What still waits was put in the place of a criterion that is frozen as something else.
    for number, item in enumerate(result.evidence):
        if item.status == "waiting" and not item.detail:
            problem = Problem(
                f"{result.feature.id} {item.criterion.id} is not as it was frozen", _WHY, "Put it back."
            )
            result.evidence[number] = Evidence(item.criterion, "failed", "not as it was frozen", problem)


def _hold_to_prohibitions(
    plan: Plan, result: FeatureResult, subject: Subject, required: list[Criterion]
) -> None:
    for criterion in required:
        if broken := subject.breach(criterion):
            digest = _digest(plan, result, [criterion])
            approval = plan.approvals.of(digest)
            if approval and criterion.enforced:
                continue
            fix = f"Undo that. If it is meant, {plan.approvals.how_to_get(digest)}"
            problem = Problem(
                f"{result.feature.id} {criterion.id}: {broken.missing}", "The contract forbids it.", fix
            )
            failed = Evidence(criterion, "failed", broken.missing, problem)
            _put(result, Evidence(criterion, "proven", approval, digest=digest) if approval else failed)
        elif is_prohibition(criterion):
            detail = f"no breach in {len(subject.work.paths)} changed files"
            _put(
                result,
                Evidence(criterion, "proven", "held when first proven" if subject.moved_on else detail),
            )


def _judge(
    session: Session, plan: Plan, result: FeatureResult, subject: Subject, judged: list[Criterion]
) -> list[Evidence]:
    if result.obstacle or any(item.status == "failed" for item in result.required):
        return [
            Evidence(criterion, "not_run", "not judged while something else fails") for criterion in judged
        ]
    digest, approvals = _digest(plan, result, judged), plan.approvals
    if approval := approvals.of(digest):
        return [Evidence(criterion, "proven", approval, digest=digest) for criterion in judged]
    choice = choose_judge(session, plan.head, result.baseline, approvals)
    review = Review(result.feature.id, plan.head, result.baseline, choice.settings.threshold)
    # Anyone who can write a local file can forge a kept verdict.
    reviewer = Reviewer(
        subject, choice.settings.budget, VerdictCache(None if approvals.strict else session.project.root)
    )
    with open_judge(session, choice) as judge, session.progress.step(f"{result.feature.id} review"):
        reviewer.conclude(review, None if choice.pending else judge)
    result.notes += [*choice.notes, *review.notes]
    what = f"{result.feature.id}, in place of a judge: {'; '.join(c.text for c in judged)}"
    verdicts = [
        v._replace(missing=session.redactor.text(v.missing)) for v in review.verdicts if v.criterion in judged
    ]
    evidence = [
        _evidence(review, verdict, _way_on(plan, review, digest, choice.pending), digest)
        for verdict in verdicts
    ]
    if any(item.problem for item in evidence):
        # With no content, only its digest finds it: `gate approve ID` must not overrule a review in passing.
        remember(session.project, Pending(digest, what, result.feature.id, "review"))
    return evidence


def _evidence(review: Review, verdict: Verdict, way_on: str, digest: str) -> Evidence:
    criterion, grade = verdict.criterion, verdict.grade
    name = f"{review.feature} {criterion.id}"
    if grade == "covered" or (grade == "partial" and review.accepted):
        places = ", ".join(dict.fromkeys(f"{quote.file}:{quote.line}" for quote in verdict.quotes))
        return Evidence(
            criterion, "proven", f"{grade.title()}{f' at {places}' * bool(places)}, says {review.judge}"
        )
    if grade == "unresolved" and review.judge is None:
        problem = Problem(f"{name} has not been judged: {criterion.text}", _WHY, way_on)
        return Evidence(criterion, "waiting", "not judged", problem, digest=digest)
    detail = (
        f"{grade.title() if grade != 'unresolved' else grade}: {verdict.missing or 'no reason was given'}"
    )
    problem = Problem(f"{name} is {detail}", f"The contract requires it: {criterion.text}", way_on)
    return Evidence(criterion, "waiting" if grade == "unresolved" else "failed", detail, problem)


def _way_on(plan: Plan, review: Review, digest: str, pending: str | None) -> str:
    name, by_hand = shlex.quote(review.feature), plan.approvals.how_to_get(digest)
    if review.judge or not review.count("unresolved"):
        return f"Do what is lacking, and see the quotes with: gate review {name}. To overrule the review, {by_hand}"
    if pending:
        return f"The work brought its own judge. To appoint it, {plan.approvals.how_to_get(pending)}"
    if plan.approvals.strict:
        return (
            "A strict run trusts no verdict kept on a machine. It needs a judge under `review:` in the base's "
            f"gate.yaml that it can reach, or {by_hand}"
        )
    return (
        f"Carry it to another model: gate review {name} --export FILE, then --import its answer. Or have a person "
        f"configure a judge under `review:` in gate.yaml. Or, having read the work, {by_hand}"
    )


def _digest(plan: Plan, result: FeatureResult, criteria: list[Criterion]) -> str:
    entries = [criterion.to_entry() for criterion in criteria]
    return digest_of(["review", result.feature.id, entries, plan.content])[:DIGEST_LENGTH]


def _put(result: FeatureResult, item: Evidence) -> None:
    """In the place of that criterion's evidence, unless a run or a person has something else to say of it."""
    for number, old in enumerate(result.evidence):
        if old.criterion.id != item.criterion.id:
            continue
        if old.criterion.checker in ("behavior", "rubric", "reference"):
            result.evidence[number] = item
            return
        if item.status == "failed" and old.criterion.checker == item.criterion.checker:
            result.evidence[number] = replace(item, check=old.check)
            return
    result.evidence.append(item)
