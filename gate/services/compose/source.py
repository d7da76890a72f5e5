"""Reading the project's compose files from the tree that is being judged."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from gate.model.config import CONFIG_NAME, Config
from gate.model.errors import BadRequest
from gate.services.compose.cli import Compose, Model
from gate.services.compose.files import NAMES, find_files, override_in
from gate.services.compose.plan import plan
from gate.services.variables import without_inherited
from gate.workspace.site import Site


class Source(NamedTuple):
    model: Model
    file: str
    notes: list[str]
    env: dict[str, str]
    """For Compose itself."""


def read_source(compose: Compose, project: str, config: Config, site: Site, origin: Path) -> Source:
    if not (files := find_files(config, site)):
        raise BadRequest(
            "the backend is compose, but there is no compose file",
            why="The services are started from the project's own file, as committed.",
            fix=f"Commit one of {', '.join(NAMES)}, name yours with `compose:`, or set `backend: native`.",
            file=CONFIG_NAME,
        )
    options, notes = _uncommitted(config, site, origin, files)
    # The developer's addresses must not be passed on into containers. A password does no harm there.
    env = without_inherited(site.env, config.services)
    env |= {name: site.env[name] for name in ("PGUSER", "PGPASSWORD", "PGDATABASE") if name in site.env}
    env["PWD"] = str(files[0].parent)
    model = _read(compose, project, config, files, options, env)
    if any(service.name not in model.get("services", {}) for service in config.services):
        model = _read(compose, project, config, files, [*options, "--profile", "*"], env)
    for service in config.services:
        if service.name not in (known := model.get("services", {})):
            raise BadRequest(
                f"the service {service.name} is not in {files[0].name} (it has: {', '.join(known)})",
                why="The keys under `services` are Compose service names.",
                fix=f"Rename it, add it to {files[0].name}, or set `backend: native`.",
                file=CONFIG_NAME,
            )
    _spell_out(model["services"])
    return Source(model, files[0].name, notes, env)


def _read(
    compose: Compose, project: str, config: Config, files: list[Path], options: list[str], env: dict[str, str]
) -> Model:
    """Compose wants every service's `env_file`, which is seldom committed. Only those that start need it."""
    try:
        return compose.read(project, files, *options, env=env)
    except BadRequest as refusal:
        try:
            services = compose.read(project, files, *options, env=env, env_files=False).get("services", {})
        except BadRequest:
            raise refusal from None
    starts = plan(config, services)
    lacking = {name: absent for name, service in services.items() if (absent := _absent_env_file(service))}
    for name in sorted(lacking.keys() & {*starts.started, *starts.apps}):
        path = os.path.relpath(lacking[name], files[0].parent)
        raise BadRequest(
            f"the service {name} reads {path}, which is not in the commit",
            why="The services are started from the compose file, as committed.",
            fix=f"Create it if you have none, and name it in gate.yaml: link: [{path}]",
            file=files[0].name,
        )
    with NamedTemporaryFile("w", suffix=".yaml") as override:
        resets = ", ".join(f'"{name}": {{env_file: !reset []}}' for name in lacking)
        print(f"services: {{{resets}}}", file=override, flush=True)
        return compose.read(project, [*files, Path(override.name)], *options, env=env)


def _absent_env_file(service: Model) -> str | None:
    entries = [{"path": each} if isinstance(each, str) else each for each in service.get("env_file", [])]
    required = (entry["path"].replace("$$", "$") for entry in entries if entry.get("required", True))
    return next((path for path in required if not Path(path).exists()), None)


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


def _uncommitted(config: Config, site: Site, origin: Path, files: list[Path]) -> tuple[list[str], list[str]]:
    """An ignored `.env` only fills in values, so it is used. An ignored override could change anything."""
    folder = files[0].parent
    if not folder.is_relative_to(site.top):
        return [], []
    depth = len(site.project.relative_to(site.top).parts)
    at_home = (origin.parents[depth - 1] if depth else origin) / folder.relative_to(site.top)
    options, notes = [], []
    if not (folder / ".env").exists() and (at_home / ".env").is_file():
        options = ["--env-file", str(at_home / ".env")]
        notes.append(f"Variables in {files[0].name} were filled in from your uncommitted .env.")
    if not config.compose and len(files) == 1 and (override := override_in(at_home)):
        notes.append(f"{override.name} is not committed, so it was not used. To use it, add it to `link`.")
    return options, notes
