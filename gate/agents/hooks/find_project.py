"""The project that a payload is about."""

import os
from pathlib import Path

from gate.agents.hooks.payload import Payload
from gate.project.discovery import NoList, locate
from gate.project.project import Project
from gate.system.errors import BadRequest
from gate.system.git import Git

# In a worktree these still name the main checkout, so they serve only an agent that has left its project.
_SESSION_FOLDERS = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "GEMINI_PROJECT_DIR")


def project_of(payload: Payload) -> Project | None:
    """Raises GateError for a project that cannot be read."""
    folders = [*payload.folders, *filter(None, map(os.environ.get, _SESSION_FOLDERS))]
    return next(filter(None, (_around(Path(folder).resolve()) for folder in folders)), None)


def _around(folder: Path) -> Project | None:
    # The agent may have deleted the folder that it stands in.
    folder = next(path for path in (folder, *folder.parents) if path.is_dir())
    try:
        git = Git.containing(folder)
    except BadRequest:
        return None
    try:
        return Project(git, *locate(git, folder, None))
    except NoList:
        outer = git.maybe("rev-parse", "--show-superproject-working-tree")
        return _around(git.top.parent) if outer else None
