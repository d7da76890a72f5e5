"""Reading the project's compose files from the tree that is being judged."""

from pathlib import Path
from typing import NamedTuple

from gate.model.config import CONFIG_NAME, Config
from gate.model.errors import BadRequest
from gate.services.compose.cli import Compose, Model
from gate.services.compose.files import NAMES, find_files, override_in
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
    model = compose.read(project, files, *options, env=env)
    if any(service.name not in model.get("services", {}) for service in config.services):
        model = compose.read(project, files, *options, "--profile", "*", env=env)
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
