"""`gate review`: a judge holds the work against its criteria. It sets no state."""

import os
from dataclasses import replace
from pathlib import Path

from gate.engine.approvals import Approvals
from gate.engine.feature_run import run_feature
from gate.engine.pipeline import require_check_target
from gate.engine.preconditions import refuse_changes, refuse_nesting
from gate.engine.results import FeatureResult
from gate.engine.session import Lab, open_lab
from gate.project.baseline import ClaimBaselines
from gate.project.project import Project
from gate.review.choose_judge import appoint, seated
from gate.review.criteria import or_the_behavior
from gate.review.judges import imported
from gate.review.packets import STANDARD_STREAM, read_reply, write_packet
from gate.review.reviewer import contract_to_meet, has_moved_on, subject_of, where_work_began
from gate.review.stages import Hearing
from gate.review.verdict_cache import Kept
from gate.review.verdicts import Review
from gate.system.digest import digest_of
from gate.system.errors import BadRequest, BrokenEnvironment, Problem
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
    feature, head, kept = project.features.get(feature_id), project.git.head(), Kept(project.root)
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
    with open_lab(project, progress) as lab:
        appointment = appoint(lab, head, result.baseline, approvals, claim=False)
        found = Review(feature.id, head, began, appointment.settings.threshold, notes=[*appointment.notes])
        found.problems = _run(lab, result, head)
        subject = subject_of(lab, result, contract, began.commit if began else head, head)
        subject.moved_on = has_moved_on(project, feature)
        hearing = Hearing(subject, appointment.settings.budget, kept)
        if export:
            hearing.conclude(found, None)
            found.judge, found.packet, found.exported = None, hearing.packet(), str(export)
            write_packet(export, found.packet)
            kept.put(last_export, {"digest": hearing.digest, "files": sorted(carried - {STANDARD_STREAM})})
        elif reply is not None:
            _require_same_work(feature.id, exported.get("digest", hearing.digest), hearing.digest)
            hearing.conclude(found, imported(reply), afresh=True)
            kept.put(last_export, {**exported, "files": sorted(carried)})
            if appointment.settings.judge and not appointment.pending:
                found.notes.append("`gate done` asks the configured judge, and does not use this answer")
        else:
            with seated(lab, appointment) as judge, progress.step("judge"):
                hearing.conclude(found, judge)
    if not began or began.commit == head:
        found.notes.append("HEAD has nothing to be compared with: name where the work began with --base")
    if people := [criterion.id for criterion in contract.criteria if criterion.checker == "human"]:
        found.notes.append(f"left to a person, and out of the score: {', '.join(people)}")
    return found


def _run(lab: Lab, result: FeatureResult, head: str) -> list[Problem]:
    """What failed besides the listed criteria, which get verdicts of their own."""
    lab.check_out(head)
    lab.set_base(result.baseline.commit if result.baseline else "")
    lab.start_services()
    checks = [lab.migrate()]
    if checks[0] is None or checks[0].passed:
        if _has_a_check(lab):
            checks.append(lab.rerun("check", lab.project.config.check))
        run_feature(lab, result)
    lab.require_own_code()
    for check in (*checks, *result.checks):
        if check and check.broken and check.problem:
            raise BrokenEnvironment.of(check.problem)
    listed = result.feature.contract.criteria
    problems = [check.problem for check in checks if check]
    problems += [result.obstacle, *(item.problem for item in result.evidence if item.criterion not in listed)]
    return [problem for problem in problems if problem]


def _has_a_check(lab: Lab) -> bool:
    try:
        require_check_target(lab)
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
