"""What must not reach a record or a report: the project's secrets, and the paths of this machine."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gate.project.project import Project
from gate.system.env_files import assignments, is_env_file
from gate.system.git import Git
from gate.system.redact import Redactor, is_plain, secrets_among, secrets_in_environment
from gate.system.sources import MAX_SOURCE_BYTES

_ENV_FILES = (":(glob)**/*env*", ":(glob)**/.dev.vars")


def redactor_for(
    project: Project, secrets: Iterable[str] | None = None, more_places: Mapping[Path, str] | None = None
) -> Redactor:
    """`secrets` defaults to the project's."""
    places = {Path.home(): "~", project.git.top: ".", **(more_places or {})}
    masked = secrets_of(project) if secrets is None else secrets
    return Redactor(masked, {str(path): name for path, name in places.items()})


def secrets_of(project: Project) -> set[str]:
    """Those of the environment, and of every env file in the working tree. What is committed is no secret."""
    git = Git(project.git.top, {"GIT_LITERAL_PATHSPECS": "0"})
    tracked = list(filter(is_env_file, git.fields("ls-files", "-z", "--", *_ENV_FILES)))
    secrets = secrets_in_environment(os.environ)
    for file in (*(git.top / path for path in tracked), *_untracked_env_files(git)):
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= MAX_SOURCE_BYTES:
                secrets |= secrets_among(assignments(file.read_bytes()))
    for content in git.read_many("HEAD", tracked, MAX_SOURCE_BYTES).values():
        variables = assignments(content)
        secrets -= secrets_among(variables) | {value for _, value in variables}
    return secrets - _committed(git, sorted(filter(is_plain, secrets)))


def _untracked_env_files(git: Git) -> Iterator[Path]:
    """Of a folder with nothing tracked in it, which may be node_modules, only the top is looked at."""
    for path in git.fields("ls-files", "-z", "--others", "--directory"):
        if is_env_file(path):
            yield git.top / path
        elif path.endswith("/"):
            with suppress(OSError):
                yield from (file for file in (git.top / path).iterdir() if is_env_file(file.name))


def _committed(git: Git, words: list[str]) -> set[str]:
    """Such as the password `postgres`. One that looks real stays masked, even where it was committed by mistake."""
    if not words:
        return set()
    # Through stdin, where other users of the machine cannot read them.
    found = git.attempt(
        "grep", "-IFwoh", "--no-color", "-f", "-", "HEAD", stdin=os.fsencode("\n".join(words))
    )
    return set(os.fsdecode(found.stdout).split("\n"))
