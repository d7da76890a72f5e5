"""Finding a project's compose files as Compose itself would."""

import os
from pathlib import Path

from gate.project.config import CONFIG_NAME, Config
from gate.system.env_files import read_env_file
from gate.system.errors import BadRequest
from gate.system.workdir import Workdir

NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_OVERRIDES = tuple(name.replace(".", ".override.") for name in NAMES)


def find_files(config: Config, workdir: Workdir, origin: Path | None = None) -> list[Path]:
    """The nearest at or above the project, never above its repository, and the override beside it.

    `origin` is the project's folder in the user's own tree, whose `.env` may name the files.
    """
    for name in config.compose:
        if not (workdir.project / name).is_file():
            raise BadRequest(
                f"`compose` names {name}, which is not in the commit",
                why="The services are part of what a proof is about.",
                fix="Correct the path, or commit the file.",
                file=CONFIG_NAME,
            )
    if config.compose:
        return [workdir.project / name for name in config.compose]
    if named := named_in_dotenv(workdir, origin):
        return named
    for folder in (workdir.project, *workdir.project.parents):
        if not folder.is_relative_to(workdir.top):
            break
        if main := _first(folder, NAMES):
            return [main, *filter(None, [override_in(folder)])]
    return []


def project_dotenv(workdir: Workdir, origin: Path | None) -> Path | None:
    return next(
        (path for folder in (workdir.project, origin) if folder and (path := folder / ".env").is_file()), None
    )


def named_in_dotenv(workdir: Workdir, origin: Path | None) -> list[Path]:
    """Those of COMPOSE_FILE that the tree has: it may also name the developer's uncommitted override."""
    variables = read_env_file(dotenv) if (dotenv := project_dotenv(workdir, origin)) else {}
    names = variables.get("COMPOSE_FILE", "").split(variables.get("COMPOSE_PATH_SEPARATOR") or ":")
    paths = (Path(os.path.normpath(workdir.project / name)) for name in names)
    return [path for path in paths if path.is_relative_to(workdir.top) and path.is_file()]


def override_in(folder: Path) -> Path | None:
    return _first(folder, _OVERRIDES)


def _first(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)
