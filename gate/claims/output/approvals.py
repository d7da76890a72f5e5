"""`gate approve`, as text and as JSON."""

from typing import Any

from gate.claims.overview import Request
from gate.project.record import Record
from gate.terminal.text import Style, one_line


def request_text(request: Request) -> str:
    about = " ".join(
        filter(None, (request.feature, request.criterion, request.guard and f"[{request.guard}]"))
    )
    return one_line(f"{request.digest} {about} {request.subject}")


def approvals_text(records: list[Record], style: Style) -> str:
    lines = [
        f"{style('green', 'Approved')} {r.body['digest']}: {one_line(r.body['reason'])}" for r in records
    ]
    return (
        "\n".join([*lines, "Commit .gate/ledger, and claim again."]) if records else "Nothing was approved."
    )


def approvals_json(records: list[Record]) -> dict[str, Any]:
    approvals = [{"digest": r.body["digest"], "reason": r.body["reason"], "record": r.id} for r in records]
    return {"command": "approve", "ok": bool(records), "approvals": approvals}
