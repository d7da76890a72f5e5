"""What this machine has for running services, and what a run would do with it. Starts nothing."""

import os
import re
from contextlib import closing

from gate.doctor.checkup import Checkup, Tool
from gate.project.config import Config
from gate.services import external, native
from gate.services.choose_backend import choose
from gate.services.compose import engine
from gate.services.compose.cli import find_compose
from gate.services.compose.isolate import refuse_shared
from gate.services.compose.settings import own_ports
from gate.services.compose.source import read_source
from gate.services.compose.start_order import plan
from gate.services.kinds.kind import Kind
from gate.services.kinds.registry import KINDS
from gate.services.net import require_loopback
from gate.services.programs import call
from gate.system.errors import BrokenEnvironment, GateError
from gate.system.workdir import Workdir


def survey(config: Config, workdir: Workdir, checkup: Checkup) -> None:
    shown = {"postgres", "mail", *(service.kind for service in config.services)}
    checkup.tools += [_engine(), _compose()]
    checkup.tools += [
        _server("mailpit" if name == "mail" else name, KINDS[name]) for name in KINDS if name in shown
    ]
    try:
        if config.services or config.app:
            require_loopback()
        if not config.services:
            checkup.reason = "no services are configured"
            return
        checkup.backend, checkup.reason = choose(config, workdir, workdir.project)
        if checkup.backend == "compose":
            _rehearse_compose(config, workdir, checkup)
        elif checkup.backend == "external":
            external.check_possible(config, workdir.env)
        elif on_sqlite := native.check_possible(config, checkup.reason):
            checkup.backend = "sqlite"
            checkup.reason += ", and PostgreSQL is not installed"
            checkup.notes += map(native.sqlite_note, on_sqlite)
    except GateError as obstacle:
        checkup.backend = None
        checkup.obstacles.append(obstacle)


def _rehearse_compose(config: Config, workdir: Workdir, checkup: Checkup) -> None:
    compose = find_compose()
    engine.connect().close()
    source = read_source(compose, "gate-doctor", config, workdir, workdir.project)
    planned = plan(config, source.model["services"])
    names = [*planned.started, *planned.apps]
    refuse_shared(source.model, names, source.file)
    for service in config.services:
        own_ports(service, source.model["services"][service.name], source.model)
    checkup.notes.append(f"From {source.file}, a run starts: {', '.join(names)}.")


def _engine() -> Tool:
    try:
        with closing(engine.connect()) as found, engine.answering():
            return Tool("docker", True, f"engine {found.api.version()['Version']}")
    except BrokenEnvironment as error:
        return Tool("docker", False, error.problem.error, error.problem.fix)


def _compose() -> Tool:
    try:
        return Tool("compose", True, find_compose().version)
    except BrokenEnvironment as error:
        return Tool("compose", False, error.problem.error, error.problem.fix)


def _server(name: str, kind: Kind) -> Tool:
    if program := kind.find_program():
        said = call([program, "--version"], env=os.environ).stdout if name != "mailpit" else ""
        version = re.search(r"\d+(\.\d+)+", said.removeprefix(str(program)))
        return Tool(name, True, f"{version[0] if version else ''} in {program.parent}".lstrip())
    if kind.runs_natively():
        return Tool(
            name, False, "the native backend uses the built-in mail server", f"If you like, {kind.install}"
        )
    return Tool(
        name, False, f"the {kind.title} server is not installed", f"For the native backend, {kind.install}."
    )
