"""Finding a project's compose files as Compose itself would."""

from pathlib import Path

from gate.project.config import CONFIG_NAME, Config
from gate.system.errors import BadRequest
from gate.system.workdir import Workdir

NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_OVERRIDES = tuple(name.replace(".", ".override.") for name in NAMES)


def find_files(config: Config, workdir: Workdir) -> list[Path]:
    """The nearest at or above the project, never above its repository, and the override beside it."""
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
    for folder in (workdir.project, *workdir.project.parents):
        if not folder.is_relative_to(workdir.top):
            break
        if main := _first(folder, NAMES):
            return [main, *filter(None, [override_in(folder)])]
    return []


def override_in(folder: Path) -> Path | None:
    return _first(folder, _OVERRIDES)


def _first(folder: Path, names: tuple[str, ...]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)
