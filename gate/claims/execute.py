"""`gate exec`: any command, with the services up and migrated."""

import os
import shlex
from pathlib import Path

from gate.engine.pipeline import prepare, vetted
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
        session.require_safe(shlex.join(argv), cwd)
        failures = [vetted(session, check).problem for check in prepare(session, ()) if check.problem]
        if project.config.services:
            for line in (f"services: {session.stack.backend}", *session.service_notes):
                progress.say(line)
        for failure in filter(None, failures):
            raise GateError.of(failure)
        with session.service_env() as service_env:
            return run_attached(argv, cwd=cwd, env=service_env.env)
