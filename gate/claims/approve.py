"""`gate approve`: a person accepts a lowered bar, or signs off a `human` criterion."""

import re

from gate.claims.advisory import sign_off_digest
from gate.claims.overview import Request
from gate.engine.approvals import Approvals, remembered_requests
from gate.engine.preconditions import committed_head
from gate.project.claimant import claimant, current_agent
from gate.project.project import Project
from gate.project.record import Record
from gate.project.standings import current_content
from gate.system.digest import DIGEST_LENGTH
from gate.system.errors import BadRequest

_WHY = "An approval is a person's decision about an agent's work."


def require_a_person(*, has_terminal: bool) -> None:
    fix = "Ask a person to run it in their own terminal. Meanwhile, go on with other features."
    if agent := current_agent():
        raise BadRequest(
            f"`gate approve` does not run inside an agent's environment ({agent})", why=_WHY, fix=fix
        )
    if not has_terminal:
        raise BadRequest("`gate approve` needs a terminal", why=_WHY, fix=fix)


def open_requests(project: Project, subject: str | None, criterion: str | None) -> list[Request]:
    """What `subject` names: a digest, a feature, or (None) all that waits on this content."""
    by_digest = (
        subject is not None
        and subject not in project.features.by_id
        and re.fullmatch(r"[0-9a-f]{8,}", subject)
    )
    content = current_content(project) if by_digest else project.content_at(committed_head(project))
    requests = _sign_offs(project, content) if content else []
    requests += [
        Request(saved["digest"], saved["subject"], saved["feature"], saved["guard"])
        for saved in remembered_requests(project)
        if by_digest or saved["content"] == content
    ]
    if subject and by_digest:
        found = [request for request in requests if request.digest.startswith(subject)]
        # A digest from another machine's report, such as CI's.
        if not found and len(subject) == DIGEST_LENGTH:
            found = [Request(subject, "a change that no run on this machine has reported")]
    else:
        feature = project.features.get(subject).id if subject else None
        approvals = Approvals(project)
        found = [
            request
            for request in requests
            if (feature is None or request.feature in (None, feature))
            and criterion in (None, request.criterion)
            if not approvals.of(request.digest)
        ]
    if not found:
        raise BadRequest(
            f"nothing waits for approval{f' under {subject}' if subject else ''}",
            why="An approval names one exact change.",
            fix="Run `gate done ID` or `gate verify`, and use the digest from its report.",
        )
    return found


def record(project: Project, request: Request, reason: str) -> Record:
    if not reason.strip():
        raise BadRequest("the reason is empty", why=_WHY, fix='Give one: --reason "..."')
    fields = {key: value for key, value in request._asdict().items() if value}
    by = claimant(project.git)
    return project.ledger.append(
        "approval", {**fields, "reason": reason, "commit": project.git.head(), "by": by}
    )


def _sign_offs(project: Project, content: str) -> list[Request]:
    return [
        Request(
            sign_off_digest(feature.id, criterion, content),
            criterion.text,
            feature.id,
            criterion=criterion.id,
            checklist=tuple(criterion.options.get("checklist", ())),
        )
        for feature in project.features.features
        for criterion in feature.contract.all_criteria
        if criterion.checker == "human"
    ]
