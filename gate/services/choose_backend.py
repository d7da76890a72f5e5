"""Which backend runs the services, and why."""

from pathlib import Path
from typing import NamedTuple

from gate.project.config import Config
from gate.services.compose.files import find_files
from gate.services.variables import check_templates
from gate.system.errors import BadRequest, BrokenEnvironment
from gate.system.workdir import Workdir

_BACKENDS = ("auto", "compose", "native", "external")


class Choice(NamedTuple):
    backend: str
    reason: str


def choose(config: Config, workdir: Workdir, origin: Path) -> Choice:
    for service in config.services:
        check_templates(service)
    if forced := workdir.env.get("GATE_BACKEND"):
        if forced not in _BACKENDS:
            raise BadRequest(
                f"GATE_BACKEND is {forced!r}, which is not a backend",
                why="It decides where the services run, so the gate does not guess.",
                fix=f"Set it to one of {', '.join(_BACKENDS)}, or unset it.",
            )
        if forced != "auto":
            return Choice(forced, "GATE_BACKEND says so")
    elif config.backend != "auto":
        return Choice(config.backend, "gate.yaml says so")
    return _best_available(config, workdir, origin)


def _best_available(config: Config, workdir: Workdir, origin: Path) -> Choice:
    if not find_files(config, workdir, origin):
        return Choice("native", "there is no compose file")
    from gate.services.compose import cli, engine

    try:
        engine.connect().close()
        cli.find_compose()
    except BrokenEnvironment as error:
        return Choice("native", error.problem.error)
    return Choice("compose", "a Docker engine answers and there is a compose file")
