"""`gate exec`: any command, with the services up and migrated."""

import os
from pathlib import Path

from gate.engine.pipeline import prepare
from gate.engine.preconditions import inside_run
from gate.engine.session import open_session
from gate.project.project import Project
from gate.system.errors import GateError
from gate.system.process import run_attached
from gate.terminal.progress import Progress


def execute(project: Project, argv: list[str], cwd: Path, progress: Progress) -> int:
    """Returns the command's own exit code."""
    if inside_run(project):
        return run_attached(argv, cwd=cwd, env=os.environ)
    with open_session(project, progress) as session:
        failures = [check.problem for check in prepare(session, ()) if check.problem]
        if project.config.services:
            for line in (f"services: {session.stack.backend}", *session.stack.notes):
                progress.say(line)
        if failures:
            raise GateError.of(failures[0])
        with session.service_env() as service_env:
            return run_attached(argv, cwd=cwd, env=service_env.env)
