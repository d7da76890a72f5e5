"""Reading the project's compose files from the tree that is being judged."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gate.project.config import CONFIG_NAME, Config
from gate.services.compose.cli import Compose, Model
from gate.services.compose.files import NAMES, find_files, override_in
from gate.services.compose.reader import ABSENT, Reader, from_variables
from gate.services.compose.secrets import VALUE, files_granted, secrets_in
from gate.services.compose.start_order import plan
from gate.services.variables import without_inherited
from gate.system.errors import BadRequest, GateError
from gate.system.redact import Redactor, secrets_in_dotenv
from gate.system.workdir import Workdir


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
    if not (files := find_files(config, workdir)):
        raise BadRequest(
            "the backend is compose, but there is no compose file",
            why="The services are started from the project's own file, as committed.",
            fix=f"Commit one of {', '.join(NAMES)}, name yours with `compose:`, or set `backend: native`.",
            file=CONFIG_NAME,
        )
    dotenv, notes = _uncommitted(config, workdir, origin, files)
    secrets = secrets_in_dotenv(dotenv.read_text(errors="replace")) if dotenv else set()
    # The developer's addresses must not be passed on into containers. A password does no harm there.
    env = without_inherited(workdir.env, config.services)
    env |= {name: workdir.env[name] for name in ("PGUSER", "PGPASSWORD", "PGDATABASE") if name in workdir.env}
    env["PWD"] = str(files[0].parent)
    # Compose quotes the value that it cannot read.
    with masking(secrets):
        model = Reader(compose, project, files, dotenv, env).model(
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


def _uncommitted(
    config: Config, workdir: Workdir, origin: Path, files: list[Path]
) -> tuple[Path | None, list[str]]:
    """An ignored `.env` only fills in values, so it is used. An ignored override could change anything."""
    folder = files[0].parent
    dotenv = folder / ".env" if (folder / ".env").is_file() else None
    if not folder.is_relative_to(workdir.top):
        return dotenv, []
    depth = len(workdir.project.relative_to(workdir.top).parts)
    at_home = (origin.parents[depth - 1] if depth else origin) / folder.relative_to(workdir.top)
    notes = []
    if not dotenv and (at_home / ".env").is_file():
        dotenv = at_home / ".env"
        notes.append(f"Variables in {files[0].name} were filled in from your uncommitted .env.")
    if not config.compose and len(files) == 1 and (override := override_in(at_home)):
        notes.append(f"{override.name} is not committed, so it was not used. To use it, add it to `link`.")
    return dotenv, notes
