"""`gate exec`: any command, with the services up and migrated."""

import os
from pathlib import Path

from gate.checks.lab import open_lab
from gate.flows.preconditions import inside_run
from gate.model.errors import GateError
from gate.model.progress import Progress
from gate.store.project import Project
from gate.workspace.process import run_attached


def execute(project: Project, argv: list[str], cwd: Path, progress: Progress) -> int:
    """Returns the command's own exit code."""
    if inside_run(project):
        return run_attached(argv, cwd=cwd, env=os.environ)
    with open_lab(project, progress) as lab:
        lab.start_services()
        if project.config.services:
            for line in (f"services: {lab.stack.backend}", *lab.stack.notes):
                progress.say(line)
        migration = lab.migrate()
        if migration and (problem := migration.problem):
            raise GateError.of(problem)
        with lab.trial() as trial:
            return run_attached(argv, cwd=cwd, env=trial.env)
