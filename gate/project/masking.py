"""What must not reach a record or a report: the project's secrets, and the paths of this machine."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from gate.project.project import Project
from gate.system.redact import Redactor, secrets_in_dotenv, secrets_in_environment


def redactor_for(
    project: Project, more_secrets: Iterable[str] = (), more_places: Mapping[Path, str] | None = None
) -> Redactor:
    secrets = {*more_secrets, *secrets_in_environment(os.environ)}
    for folder in {project.root, project.git.top}:
        for file in folder.glob(".env*"):
            if not file.name.endswith(("example", "sample", "template", "dist")):
                with suppress(OSError):
                    secrets |= secrets_in_dotenv(file.read_text(errors="replace"))
    places = {Path.home(): "~", project.git.top: ".", **(more_places or {})}
    return Redactor(secrets, {str(path): name for path, name in places.items()})
