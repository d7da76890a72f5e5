"""Which of a compose file's services a run starts, and in what order."""

import re
from collections.abc import Iterable, Mapping
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from gate.project.config import Config

Services = Mapping[str, Mapping[str, Any]]

_MIGRATES = re.compile(r"migrat|flyway|liquibase|alembic", re.IGNORECASE)
_PREPARES = re.compile(r"(^|[-_.])(init|seed|setup|bootstrap|create|fixture|provision)|init$", re.IGNORECASE)
_FOR_EVER = re.compile(r"while (true|:)|sleep (inf|\d{3})|tail -[fF]|cron|^postgres\b|-server\b|sentinel")


class StartOrder(NamedTuple):
    waves: list[list[str]]
    """Each is started once those before it are ready."""
    one_shots: frozenset[str]
    """Ready when they have exited 0."""
    apps: list[str]
    """Started for each feature."""
    unsure: list[str]
    """Not started, though they may be jobs that prepare what is."""
    stranded: list[str]
    """Jobs that are not run, as they wait for one that the gate's own migrations replace."""

    @property
    def started(self) -> list[str]:
        return [name for wave in self.waves for name in wave]


def plan(config: Config, services: Services) -> StartOrder:
    apps = [service.name for service in config.services if service.kind == "app"]
    named = {service.name for service in config.services}
    serving = {service.name for service in config.services if service.kind != "other" or service.env}
    told = {service.name: service.options["once"] for service in config.services if "once" in service.options}
    one_shots = {name for name in set(services) - serving if told.get(name, _runs_once(name, services))}
    # Run beside the gate's own, they would leave it no empty database to migrate.
    replaced = {name for name in one_shots - named if config.migrations and _MIGRATES.search(name)}
    wanted = _with_dependencies(named & set(services), services, replaced) - set(apps)
    while more := {
        name
        for name in one_shots - wanted - replaced
        if not services[name].get("profiles") and set() < _needs(name, services) <= wanted
    }:
        wanted |= more
    sorter = TopologicalSorter({name: _needs(name, services) & wanted for name in wanted})
    sorter.prepare()
    waves = []
    while wave := sorted(sorter.get_ready()):
        waves.append(wave)
        sorter.done(*wave)
    unsure = [
        name
        for name, service in services.items()
        if name not in wanted | named | one_shots and not _is_a_server(service) and "build" not in service
        if set() < _needs(name, services) <= wanted
    ]
    left = (name for name in sorted(one_shots - wanted - replaced) if not services[name].get("profiles"))
    stranded = [name for name in left if _needs(name, services) & replaced]
    return StartOrder(waves, frozenset(one_shots & wanted), apps, unsure, stranded)


def _needs(name: str, services: Services) -> set[str]:
    return set(services[name].get("depends_on") or ()) & set(services)


def _with_dependencies(names: Iterable[str], services: Services, skipped: set[str]) -> set[str]:
    found: set[str] = set()
    queue = list(names)
    while queue:
        if (name := queue.pop()) not in found:
            found.add(name)
            queue += _needs(name, services)
    return found - skipped


def _runs_once(name: str, services: Services) -> bool:
    conditions = {
        (other.get("depends_on") or {}).get(name, {}).get("condition") for other in services.values()
    }
    if "service_completed_successfully" in conditions:
        return True
    service = services[name]
    if _is_a_server(service):
        return False
    if _MIGRATES.search(name) or _PREPARES.search(name):
        return True
    if not service.get("depends_on") or conditions != {None}:
        return False
    # A server's image, run with another command, is its client: `psql -f schema.sql`.
    command = " ".join([*(service.get("entrypoint") or ()), *(service.get("command") or ())])
    images = {
        services[other].get("image") for other in _needs(name, services) if "build" not in services[other]
    }
    is_client = bool(command) and service.get("image", "") in images and not _FOR_EVER.search(command)
    return is_client or service.get("restart") == "no"


def _is_a_server(service: Mapping[str, Any]) -> bool:
    restarts = service.get("restart") in ("always", "unless-stopped")
    return restarts or bool(service.get("ports") or service.get("healthcheck"))
