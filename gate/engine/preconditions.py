"""Reasons to turn a request down before anything runs or is recorded."""

import os
import shlex
from pathlib import Path

from gate.project.config import CONFIG_NAME
from gate.project.local import can_write_in
from gate.project.project import Project
from gate.system.errors import BadRequest, BrokenEnvironment

_FILES_NAMED = 10


def inside_run(project: Project) -> bool:
    """Whether a run of this same project started us, in its working tree or in a checkout of it."""
    if not os.environ.get("GATE_RUN"):
        return False
    here = str(project.root)
    return here in (os.environ.get("GATE_PROJECT", here), os.environ.get("GATE_PROJECT_COPY"))


def refuse_nesting(project: Project, command: str) -> None:
    if inside_run(project):
        raise BadRequest(
            f"`gate {command}` was called from inside a run of the gate",
            why="It would run the check that called it, without end.",
            fix="Take it out of the check or the verification. `gate audit` and `gate status` work there.",
        )


def committed_head(project: Project) -> str:
    head = project.git.head()
    paths = [path for path in project.uncommitted(head) if not _receives_our_output(project.git.top / path)]
    # Git can be told to overlook that the settings are gone.
    if project.config != project.config_at(head):
        paths = sorted({*paths, project.prefix + CONFIG_NAME})
    for path in (project.list_in_repo, project.prefix + CONFIG_NAME):
        if path in paths and project.git.ignores(path):
            raise BadRequest(
                f"uncommitted changes: {path}, which git ignores",
                why="It says what is checked, so it has to be part of the commit that is proven.",
                fix=f"git add --force {shlex.quote(f':/{path}')} && git commit",
            )
    refuse_changes(paths)
    return head


def require_writable(project: Project) -> None:
    for folder in (project.ledger.folder, project.list_file.parent):
        if not can_write_in(folder):
            raise BrokenEnvironment(
                f"{folder} is read-only",
                why="A claim is written to the list and the ledger.",
                fix="Make it writable. `gate try` and `gate verify` work without that.",
            )


def _receives_our_output(path: Path) -> bool:
    """`gate verify --json > result.json` creates an empty file before the gate starts."""
    try:
        found = path.stat()
        return found.st_size == 0 and any(os.path.samestat(found, os.fstat(stream)) for stream in (1, 2))
    except OSError:
        return False


def refuse_changes(paths: list[str]) -> None:
    if paths:
        more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
        raise BadRequest(
            f"uncommitted changes: {', '.join(paths[:_FILES_NAMED])}{more}",
            why="A proof is about a commit, and these are not in it.",
            fix="Commit them (git add -A && git commit) or ignore them. To rehearse without a commit: gate try",
        )
