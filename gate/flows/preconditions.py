"""Reasons to turn a request down before anything runs or is recorded."""

import os
from pathlib import Path

from gate.model.errors import BadRequest
from gate.store.project import Project

_FILES_NAMED = 10


def inside_run(project: Project) -> bool:
    """Whether a run of this same project started us, in its working tree or in a checkout of it."""
    if not os.environ.get("GATE_RUN"):
        return False
    checkout = os.environ.get("GATE_CHECKOUT")
    if checkout and project.git.top == Path(checkout):
        return True
    return os.environ.get("GATE_PROJECT", str(project.root)) == str(project.root)


def refuse_nesting(project: Project, command: str) -> None:
    if inside_run(project):
        raise BadRequest(
            f"`gate {command}` was called from inside a run of the gate",
            why="It would run the check that called it, without end.",
            fix="Take it out of the check or the verification. `gate audit` and `gate status` work there.",
        )


def committed_head(project: Project) -> str:
    head = project.git.head()
    refuse_changes(
        [path for path in project.uncommitted(head) if not _receives_our_output(project.git.top / path)]
    )
    return head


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
