"""Poetry and Pipenv keep a project's environment elsewhere, under a name made from the project's path."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

# In a checkout they would otherwise leave a new, empty environment among the user's own.
KEEP_IN_PROJECT = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}

_QUESTIONS = {"poetry.lock": ("poetry", "env", "info", "--path"), "Pipfile": ("pipenv", "--venv")}


def managed_venv(project: Path, env: Mapping[str, str]) -> Path | None:
    """The one that `poetry run` or `pipenv run` would use in this folder."""
    questions = (question for name, question in _QUESTIONS.items() if (project / name).is_file())
    return next(filter(None, (_answer(q, project, frozenset(env.items())) for q in questions)), None)


@cache
def _answer(question: tuple[str, ...], project: Path, env: frozenset[tuple[str, str]]) -> Path | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        answer = subprocess.run(
            question, cwd=project, env=dict(env), stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
        venv = Path(os.fsdecode(answer.stdout).strip().rpartition("\n")[2])
        if venv.is_absolute() and (venv / "pyvenv.cfg").is_file():
            return venv
    return None
