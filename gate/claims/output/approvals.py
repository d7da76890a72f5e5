"""`gate request` and `gate approve`, as text and as JSON."""

import shlex
from typing import Any

from gate.project.pending import Pending
from gate.project.record import Record
from gate.terminal.diffs import side_by_side
from gate.terminal.text import Style, one_line


def pending_line(pending: Pending) -> str:
    about = filter(None, (pending.feature, pending.criterion, pending.guard and f"[{pending.guard}]"))
    return one_line(" ".join([pending.digest, *about, pending.subject]), 400)


def pending_text(pending: Pending, style: Style) -> str:
    reason = [f"       reason: {one_line(pending.reason, 600)}"] if pending.reason else []
    return "\n".join([pending_line(pending), *side_by_side(pending.diff or "", style), *reason])


def pending_json(pending: Pending) -> dict[str, Any]:
    keys = ("digest", "feature", "guard", "criterion", "subject", "diff", "reason")
    return {**{key: getattr(pending, key) for key in keys}, "requested": pending.reason is not None}


def requests_text(refused: list[str], records: list[Record], style: Style) -> str:
    lines = [f"{style('yellow', 'Requested')} {pending_line(Pending.of_request(r))}" for r in records]
    step = (
        f"Claim again: gate done {shlex.join(refused)} --commit"
        if refused
        else "Commit .gate/ledger, and go on."
    )
    return "\n".join([*lines, "A person reviews it before the merge.", one_line(step)])


def requests_json(records: list[Record]) -> dict[str, Any]:
    requests = [{**pending_json(Pending.of_request(record)), "record": record.id} for record in records]
    return {"command": "request", "ok": True, "requests": requests}


def approvals_text(records: list[Record], style: Style) -> str:
    if not records:
        return "Nothing was approved."
    lines = [
        f"{style('green', 'Approved')} {r.body['digest']}: {one_line(r.body['reason'])}" for r in records
    ]
    return "\n".join([*lines, "Commit .gate/ledger, and claim again what is not stamped yet."])


def approvals_json(records: list[Record]) -> dict[str, Any]:
    approvals = [{"digest": r.body["digest"], "reason": r.body["reason"], "record": r.id} for r in records]
    return {"command": "approve", "ok": bool(records), "approvals": approvals}
