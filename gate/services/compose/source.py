"""Reading the project's compose files from the tree that is being judged."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gate.project.config import CONFIG_NAME, Config
from gate.services.compose.cli import Compose, Model
from gate.services.compose.files import NAMES, find_files, named_in_dotenv, override_in
from gate.services.compose.reader import ABSENT, Reader, from_variables
from gate.services.compose.secrets import VALUE, files_granted, secrets_in
from gate.services.compose.start_order import plan
from gate.services.compose.without_engine import with_included
from gate.services.variables import without_inherited
from gate.system.errors import BadRequest, GateError
from gate.system.redact import Redactor, secrets_in_dotenv
from gate.system.workdir import Workdir

_LOGIN = re.compile(r"(PG|MYSQL_)(USER|PASSWORD|DATABASE)")


class ComposeSource(NamedTuple):
    model: Model
    file: str
    notes: list[str]
    env: dict[str, str]
    """For Compose itself."""
    secrets: set[str]


def read_source(
    compose: Compose, project: str, config: Config, workdir: Workdir, origin: Path
) -> ComposeSource:
    if not (files := find_files(config, workdir, origin)):
        raise BadRequest(
            "the backend is compose, but there is no compose file",
            why="The services are started from the project's own file, as committed.",
            fix=f"Commit one of {', '.join(NAMES)}, name yours with `compose:`, or set `backend: native`.",
            file=CONFIG_NAME,
        )
    dotenvs = _dotenvs(config, workdir, origin, files)
    notes = _notes(config, workdir, origin, files, dotenvs)
    secrets = {
        each for file in dotenvs.values() for each in secrets_in_dotenv(file.read_text(errors="replace"))
    }
    # The developer's addresses must not be passed on into containers. A password does no harm there.
    env = without_inherited(workdir.env, config.services)
    env |= {name: value for name, value in workdir.env.items() if _LOGIN.fullmatch(name)}
    env["PWD"] = str(files[0].parent)
    # Compose quotes the value that it cannot read.
    with masking(secrets):
        model = Reader(compose, project, files, dotenvs, env).model(
            [service.name for service in config.services]
        )
    _require_services(config, model, files[0].name)
    _require_files(config, model, workdir, files[0].name)
    _spell_out(model["services"])
    env |= {entry["environment"]: entry[VALUE].replace("$$", "$") for entry in from_variables(model)}
    return ComposeSource(model, files[0].name, notes, env, secrets | secrets_in(model))


@contextmanager
def masking(secrets: set[str]) -> Iterator[None]:
    """For failures before there is a stack to say what its secrets are."""
    try:
        yield
    except GateError as error:
        error.problem = replace(error.problem, tail=Redactor(secrets).text(error.problem.tail))
        raise


def _require_services(config: Config, model: Model, file: str) -> None:
    for service in config.services:
        if service.name not in (known := model.get("services", {})):
            raise BadRequest(
                f"the service {service.name} is not in {file} (it has: {', '.join(known)})",
                why="The keys under `services` are Compose service names.",
                fix=f"Rename it, add it to {file}, or set `backend: native`.",
                file=CONFIG_NAME,
            )


def _require_files(config: Config, model: Model, workdir: Workdir, file: str) -> None:
    """Only for the services that start."""
    starts = plan(config, model["services"])
    for name in (*starts.started, *starts.apps):
        absent = model.get(ABSENT, {}).get(name, ())
        for written in (*absent, *files_granted(model["services"][name], model)):
            if not (needed := Path(written.replace("$$", "$"))).exists():
                path = os.path.relpath(needed, workdir.project)
                raise BadRequest(
                    f"the service {name} reads {path}, which is not in the commit",
                    why="The services are started from the compose file, as committed.",
                    fix=f"Create it if you have none, and name it in gate.yaml: link: [{path}]",
                    file=file,
                )


def _spell_out(services: Model) -> None:
    """What one service's definition implies for another, so that each can be isolated on its own."""
    builds = {
        each["image"]: each["build"] for each in services.values() if "image" in each and "build" in each
    }
    for service in services.values():
        # A worker that names the web service's image would otherwise run the developer's old build.
        if service.get("image") in builds:
            service.setdefault("build", builds[service["image"]])
        for target, _, alias in (link.partition(":") for link in service.get("links", [])):
            networks = services.get(target, {}).get("networks", {})
            for name, network in networks.items() if alias else ():
                networks[name] = {"aliases": [*(network or {}).get("aliases", []), alias]}


def _dotenvs(config: Config, workdir: Workdir, origin: Path, files: list[Path]) -> dict[Path, Path]:
    """Each `.env` that Compose would read, the strongest last, and the file that stands for it.

    An ignored one only fills in values, so the user's own is used.
    """
    included = [file.parent for file in with_included(files) if file not in files]
    chooses_files = [workdir.project] if not config.compose and named_in_dotenv(workdir, origin) else []
    folders = reversed(dict.fromkeys([*chooses_files, files[0].parent, *included]))
    found = {}
    for path in (folder / ".env" for folder in folders):
        if source := next((p for p in (path, _at_home(path, workdir, origin)) if p.is_file()), None):
            found[path] = source
    return found


def _notes(
    config: Config, workdir: Workdir, origin: Path, files: list[Path], dotenvs: dict[Path, Path]
) -> list[str]:
    notes = [
        f"Variables in {files[0].name} were filled in from your uncommitted {os.path.relpath(path, files[0].parent)}."
        for path, source in dotenvs.items()
        if path != source
    ]
    # An ignored override could change anything.
    override = override_in(_at_home(files[0].parent, workdir, origin))
    if override and not config.compose and len(files) == 1 and not named_in_dotenv(workdir, origin):
        notes.append(f"{override.name} is not committed, so it was not used. To use it, add it to `link`.")
    return notes


def _at_home(path: Path, workdir: Workdir, origin: Path) -> Path:
    """The same place in the user's own tree."""
    return (
        Path(os.path.normpath(origin / os.path.relpath(path, workdir.project)))
        if path.is_relative_to(workdir.top)
        else path
    )
