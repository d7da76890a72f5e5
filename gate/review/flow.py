"""`gate review`: a judge holds the work against its criteria. It sets no state."""

import os
from dataclasses import replace
from pathlib import Path

from gate.engine.approvals import Approvals
from gate.engine.feature_run import run_feature
from gate.engine.pipeline import prepare, require_check_target, vetted
from gate.engine.preconditions import refuse_changes, refuse_nesting
from gate.engine.results import FeatureResult
from gate.engine.session import Session, open_session
from gate.project.baseline import ClaimBaselines
from gate.project.project import Project
from gate.review.criteria import or_the_behavior
from gate.review.judges.choose import choose_judge, open_judge
from gate.review.judges.judge import imported
from gate.review.packets import STANDARD_STREAM, read_reply, write_packet
from gate.review.prepare import contract_to_meet, has_moved_on, subject_of, where_work_began
from gate.review.reviewer import Reviewer
from gate.review.verdict_cache import VerdictCache
from gate.review.verdicts import Review
from gate.system.digest import digest_of
from gate.system.errors import BadRequest, Problem
from gate.terminal.progress import Progress


def review(
    project: Project,
    feature_id: str,
    progress: Progress,
    *,
    base: str | None = None,
    export: Path | None = None,
    answer: Path | None = None,
) -> Review:
    refuse_nesting(project, "review")
    feature, head, kept = project.features.get(feature_id), project.git.head(), VerdictCache(project.root)
    last_export = digest_of(["export", feature.id])
    exported = kept.get(last_export)
    carried = {os.path.relpath(path.resolve(), project.git.top) for path in (export, answer) if path}
    carried |= set(map(str, exported.get("files", ())))
    untracked = {path for path, status in project.git.changed_paths().items() if status == "??"}
    refuse_changes([path for path in project.uncommitted(head) if path not in carried & untracked])
    reply = read_reply(answer) if answer else None

    approvals = Approvals(project)
    result = FeatureResult(feature, baseline=ClaimBaselines(project, head, base).of(feature))
    contract = contract_to_meet(project, result, approvals)
    contract = replace(contract, criteria=tuple(or_the_behavior(contract.criteria, contract.behavior)))
    result.feature = replace(feature, contract=contract)
    began = result.baseline if base else where_work_began(project, feature, head, result.baseline)
    with open_session(project, progress) as session:
        choice = choose_judge(session, head, result.baseline, approvals, claim=False)
        found = Review(feature.id, head, began, choice.settings.threshold, notes=[*choice.notes])
        found.problems = _run(session, result, head)
        subject = subject_of(session, result, contract, began.commit if began else head, head)
        subject.moved_on = has_moved_on(project, feature)
        reviewer = Reviewer(subject, choice.settings.budget, kept)
        if export:
            reviewer.conclude(found, None)
            found.judge, found.packet, found.exported = None, reviewer.packet(), str(export)
            write_packet(export, found.packet)
            kept.put(last_export, {"digest": reviewer.digest, "files": sorted(carried - {STANDARD_STREAM})})
        elif reply is not None:
            _require_same_work(feature.id, exported.get("digest", reviewer.digest), reviewer.digest)
            reviewer.conclude(found, imported(reply), afresh=True)
            kept.put(last_export, {**exported, "files": sorted(carried)})
            if choice.settings.judge and not choice.pending:
                found.notes.append("`gate done` asks the configured judge, and does not use this answer")
        else:
            with open_judge(session, choice) as judge, progress.step("judge"):
                reviewer.conclude(found, judge)
    if not began or began.commit == head:
        found.notes.append("HEAD has nothing to be compared with: name where the work began with --base")
    if people := [criterion.id for criterion in contract.criteria if criterion.checker == "human"]:
        found.notes.append(f"left to a person, and out of the score: {', '.join(people)}")
    return found


def _run(session: Session, result: FeatureResult, head: str) -> list[Problem]:
    """What failed besides the listed criteria, which get verdicts of their own."""
    session.check_out(head)
    session.set_base(result.baseline.commit if result.baseline else "")
    checks = list(prepare(session, [session.project.config.check] if _has_a_check(session) else []))
    if all(check.passed or check.name == "check" for check in checks):
        run_feature(session, result)
    session.require_own_code()
    for check in (*checks, *result.checks):
        vetted(session, check)
    listed = result.feature.contract.criteria
    problems = [check.problem for check in checks]
    problems += [result.obstacle, *(item.problem for item in result.evidence if item.criterion not in listed)]
    return [problem for problem in problems if problem]


def _has_a_check(session: Session) -> bool:
    try:
        require_check_target(session)
    except BadRequest:
        return False
    return True


def _require_same_work(feature_id: str, exported: str, now: str) -> None:
    if exported != now:
        raise BadRequest(
            f"the criteria or the evidence of {feature_id} changed after the packet was exported",
            why="The answer is about other work.",
            fix=f"gate review {feature_id} --export packet.md, and ask again.",
        )
