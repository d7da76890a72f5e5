"""`gate doctor`: could a run start here? It works with no repository or list, and changes nothing."""

import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from gate.doctor.addresses import examine_addresses
from gate.doctor.checkup import Checkup, Tool
from gate.doctor.services import survey
from gate.engine import make
from gate.engine.environment import for_commands, inherited
from gate.project.config import CONFIG_NAME, Config
from gate.project.project import Project
from gate.project.read_config import load_config
from gate.system.errors import BadRequest, BrokenEnvironment, GateError
from gate.system.workdir import Workdir

_PURPOSES = {
    "git": "A proof is about a commit.",
    "bash": "Checks run in bash, so that they mean the same on every machine.",
    "make": "It runs the project's `check`.",
}


def doctor(folder: Path, chosen_list: Path | None) -> Checkup:
    checkup = Checkup(tools=[_program(name) for name in _PURPOSES])
    config, workdir = _project(folder, chosen_list, checkup)
    for tool in checkup.tools:
        if tool.fix and (tool.name != "make" or make.goals_of(config.check)):
            missing = BrokenEnvironment(
                f"{tool.name} is not installed", why=_PURPOSES[tool.name], fix=tool.fix
            )
            checkup.obstacles.append(missing)
    survey(config, workdir, checkup)
    return checkup


def _program(name: str) -> Tool:
    if not (path := shutil.which(name)):
        return Tool(name, False, "not on PATH", f"Install {name}, and put it on PATH.")
    said = subprocess.run(
        [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    ).stdout
    return Tool(name, True, version[0] if (version := re.search(r"\d+(\.\d+)+", said)) else path)


def _project(folder: Path, chosen_list: Path | None, checkup: Checkup) -> tuple[Config, Workdir]:
    try:
        project = Project.find(folder, chosen_list)
    except GateError as error:
        if error.problem.file in (CONFIG_NAME, "gate.yml"):
            raise
        checkup.notes.append(f"There is no project here yet: {error.problem.headline}. {error.problem.fix}")
        return load_config(folder), Workdir(folder, folder, inherited())
    try:
        _check_named_services(project, checkup)
    except BadRequest as error:
        checkup.obstacles.append(error)
    workdir = Workdir(project.git.top, project.root, for_commands(project.config.env))
    with suppress(BadRequest):
        examine_addresses(project.config, list(project.features.features), workdir, checkup)
    return project.config, workdir


def _check_named_services(project: Project, checkup: Checkup) -> None:
    configured = {service.name for service in project.config.services} | (
        {"app"} if project.config.app else set()
    )
    checkup.notes += [
        f"{feature.id} must use {name}, which is not under `services` in {CONFIG_NAME}, so it cannot pass."
        for feature in project.features.features
        for name in feature.contract.services
        if name not in configured
    ]
