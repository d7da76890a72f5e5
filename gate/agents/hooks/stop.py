"""At the end of a turn: send the agent back over a failed audit or an unproven "done". It runs no test."""

import shlex
import sys

from gate.agents.hooks import replies, transcript
from gate.agents.hooks.conversation import Conversation, remembered
from gate.agents.hooks.declared import record_declared
from gate.agents.hooks.find_project import project_of
from gate.agents.hooks.payload import OutOfTime, Payload, Reply
from gate.agents.hooks.wording import claim_in
from gate.agents.hooks.work import ActiveWork
from gate.agents.jobs import any_running
from gate.claims.audit import audit
from gate.claims.output.approvals import pending_text
from gate.project.feature import Feature
from gate.project.pending import Pending
from gate.project.project import Project
from gate.system.errors import GateError, Problem
from gate.terminal.text import Style, one_line, problem_lines

MOST_BLOCKS = 3

_PROBLEMS_SHOWN = 5
_MESSAGE_KEYS = ("last_assistant_message", "prompt_response", "response", "summary")
_ENDED = ("completed", "failed", "killed", "stopped", "cancelled", "done")
_WAITING = "has no fresh proof, and background work is still running"
_LAST_TIME = (
    "The gate will not send this conversation back again. If the turn ends without a proof, "
    "the user needs to be told plainly that the work ended unverified."
)


def stop(payload: Payload) -> Reply:
    if payload.host == "cursor" and payload.text("status") in ("aborted", "error"):
        return {}
    try:
        project = project_of(payload)
        if project is None:
            return {}
        with remembered(project.root, payload) as conversation:
            return _answer(project, payload, conversation)
    except (GateError, OSError, OutOfTime) as error:
        # Without its count of blocks, too, the hook could send the agent back for ever.
        return replies.tell_user(
            payload, f"gate: could not check this turn, so it is unverified: {one_line(str(error))}"
        )


def _answer(project: Project, payload: Payload, conversation: Conversation) -> Reply:
    if payload.event == "afterAgentResponse":
        conversation.response = payload.text("text")
        return {}
    message = _last_message(payload, conversation)
    work = ActiveWork(project, conversation, payload.conversation)
    claim = claim_in(message, project.features.by_id)
    claimed = work.claimed(claim)
    waiting = _WAITING if claimed and (_has_background_work(payload) or any_running(project.root)) else None
    excuses = {f.id: excuse for f in claimed if (excuse := waiting or work.excuse_for(f))}
    unproven = [feature for feature in claimed if feature.id not in excuses]
    problems = audit(project).problems + [_not_proven(f, work) for f in unproven if not work.fails_audit(f)]
    is_echo = conversation.note_stop(payload, message)
    if not problems:
        notice = _notice(excuses, work.in_review(claim))
        _settle(project, conversation, work)
        return replies.tell_user(payload, notice) if notice else {}
    declared = list({feature.id: feature for feature in (*unproven, *work.flipped(claim))}.values())
    _record(project, declared, payload)
    conversation.held = [feature.id for feature in declared] or conversation.held
    if not is_echo or not conversation.blocks:
        conversation.blocks += 1
    return _objection(payload, problems, conversation.blocks)


def _notice(excuses: dict[str, str], in_review: list[Pending]) -> str:
    """What the user has to know of a turn that may end."""
    unverified = "; ".join(f"{key} {excuse}" for key, excuse in excuses.items())
    lines = [f"gate: not verified: {one_line(unverified)}"] if unverified else []
    if in_review:
        lines.append("gate: in review, until you approve the pull request or run `gate approve`:")
        lines += [pending_text(pending, Style()) for pending in in_review[:_PROBLEMS_SHOWN]]
    if left_out := len(in_review[_PROBLEMS_SHOWN:]):
        lines.append(f"There are {left_out} more. See: gate status")
    return "\n".join(lines)


def _last_message(payload: Payload, conversation: Conversation) -> str:
    """Empty in plan mode, where a finished plan is no finished feature."""
    if payload.text("permission_mode") == "plan":
        return ""
    if payload.fields.keys() & _MESSAGE_KEYS:
        return payload.text(*_MESSAGE_KEYS)
    return conversation.response or transcript.last_message(payload.text("transcript_path", "transcriptPath"))


def _has_background_work(payload: Payload) -> bool:
    listed = (payload.fields.get(key) for key in ("background_tasks", "session_crons"))
    tasks = [task for group in listed if isinstance(group, list) for task in group]
    return any(not isinstance(task, dict) or task.get("status") not in _ENDED for task in tasks)


def _not_proven(feature: Feature, work: ActiveWork) -> Problem:
    name = shlex.quote(feature.id)
    lack = "its proof is about earlier content" if work.is_stale(feature) else "the gate has not proven it"
    return Problem(
        f"the last message says that the work is complete, but for {feature.id} {lack}",
        "A feature is done when the gate has run its checks on a commit and answered VERIFIED.",
        f"Commit the work, then run: gate done {name}. If it cannot be finished, run: "
        f'gate block {name} --reason "...". If the message was not about {feature.id}, say that it is not done yet.',
    )


def _settle(project: Project, conversation: Conversation, work: ActiveWork) -> None:
    """Proven work earns the conversation a new allowance. A question in between does not."""
    if work.fresh and not work.still_open(conversation.held):
        conversation.blocks, conversation.held, conversation.settled = 0, [], project.ledger.ids[-1]


def _record(project: Project, features: list[Feature], payload: Payload) -> None:
    try:
        if features:
            record_declared(project, features, payload)
    except (GateError, OSError, OutOfTime) as error:
        print(f"gate hook: the claim was not recorded: {error}", file=sys.stderr)


def _objection(payload: Payload, problems: list[Problem], count: int) -> Reply:
    if count > MOST_BLOCKS:
        return replies.tell_user(
            payload,
            f"gate: the work ended unverified. The agent was sent back {MOST_BLOCKS} times, and still: "
            f"{one_line(problems[0].headline, 300)}. See: gate status",
        )
    parts = [f"gate: this turn is not verified (sent back {count} of {MOST_BLOCKS} times)."]
    parts += ["\n".join(problem_lines(problem, Style())) for problem in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        parts.append(f"There are {len(problems) - _PROBLEMS_SHOWN} more. See: gate audit")
    return replies.send_back(payload, "\n\n".join(parts + [_LAST_TIME] * (count == MOST_BLOCKS)))
