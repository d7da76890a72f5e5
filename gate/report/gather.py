"""`gate report`: the list and the whole ledger, for one page. It runs no check."""

import os
from pathlib import Path

from gate.claims.status import status
from gate.gap.counting import tasks_of
from gate.gap.from_ledger import reviewed_changes
from gate.project.config import CONFIG_NAME
from gate.project.local import local_folder
from gate.project.outputs import writing_output
from gate.project.project import Project
from gate.project.record import Kind
from gate.report.contents import Event, Report, refused_by
from gate.system.errors import BadRequest
from gate.system.files import write_atomically

_OTHER_KINDS: tuple[Kind, ...] = ("adoption", "start", "block", "request", "approval")


def report(project: Project) -> Report:
    ledger = project.ledger
    found = Report(project.root.name, project.git.resolve("HEAD"), status(project), ledger.get)
    reviewed = reviewed_changes(project)
    for ids in ledger.ids_by_feature("claim"):
        claims = list(filter(None, map(ledger.get, ids)))
        for task in tasks_of(claims, reviewed):
            # A later claim must not stand in for a first one that was tampered with.
            found.tasks.append(task if claims[0].id == ids[0] else task._replace(outcome="undecided"))
        for claim in claims:
            found.events.setdefault(claim.feature or "", []).append(Event.of(claim))
            found.refusals.update(refused_by(claim))
        found.records += len(claims)
    for record in (record for kind in _OTHER_KINDS for record in ledger.records(kind)):
        found.records += 1
        if record.kind == "approval":
            found.approvals.append(Event.of(record))
        if record.feature:
            found.events.setdefault(record.feature, []).append(Event.of(record))
    for events in found.events.values():
        events.sort(key=lambda event: event.record)
    found.notes = [*found.status.notes]
    if damaged := len(ledger.ids) - found.records:
        found.notes.append(
            f"Records that were edited or damaged are not shown ({damaged}): see `gate audit`."
        )
    return found


def write_page(project: Project, page: str, output: Path | None) -> Path:
    path = output or local_folder(project.root) / "report.html"
    target = Path(os.path.realpath(path))
    if (
        target in (project.list_file.resolve(), project.root / CONFIG_NAME)
        or target.parent == project.ledger.folder
    ):
        raise BadRequest(
            f"{path} is one of the gate's own files", why="The page would replace it.", fix="Name another."
        )
    content = page.encode(errors="replace")
    with writing_output(path, over=".html"):
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise BadRequest(
                f"{path.parent} is not a folder", why="The page has to go somewhere.", fix="Name another."
            ) from None
        # A pipe or a device cannot be replaced, only written to.
        if path.exists() and not path.is_file():
            path.write_bytes(content)
        else:
            write_atomically(target, content, target.parent)
    return Path(os.path.relpath(path)) if output is None else path
