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
    optional: frozenset[str]
    """Needed only with `required: false`."""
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
    named = {service.name for service in config.services} & set(services)
    services = _without_switched_off(services, named)
    one_shots = _one_shots(config, services)
    # Run beside the gate's own, they would leave it no empty database to migrate.
    replaced = {name for name in one_shots - named if config.migrations and _MIGRATES.search(name)}
    jobs = {name for name in one_shots - replaced if not services[name].get("profiles")}
    needed = _with_dependencies(named, services) - replaced - set(apps)
    wanted = _with_jobs(needed, jobs, services)
    return StartOrder(
        waves=_waves(wanted, services),
        one_shots=frozenset(one_shots & wanted),
        optional=frozenset(needed - _with_dependencies(named, services, required_only=True)),
        apps=apps,
        unsure=[
            n for n in services if n not in wanted | named | one_shots and _may_prepare(n, wanted, services)
        ],
        stranded=[name for name in sorted(jobs - wanted) if _needs(name, services) & replaced],
    )


def _without_switched_off(services: Services, named: set[str]) -> Services:
    """Naming a service turns on its own profiles. An optional dependency in any other stays off."""
    active = {profile for name in named for profile in services[name].get("profiles", ())}
    required = _with_dependencies(named, services, required_only=True)
    return {
        name: service
        for name, service in services.items()
        if name in required or not service.get("profiles") or active & set(service["profiles"])
    }


def _one_shots(config: Config, services: Services) -> set[str]:
    serving = {service.name for service in config.services if service.kind != "other" or service.env}
    told = {service.name: service.options["once"] for service in config.services if "once" in service.options}
    return {name for name in set(services) - serving if told.get(name, _runs_once(name, services))}


def _with_jobs(wanted: set[str], jobs: set[str], services: Services) -> set[str]:
    while more := {name for name in jobs - wanted if set() < _needs(name, services) <= wanted}:
        wanted = wanted | more
    return wanted


def _waves(wanted: set[str], services: Services) -> list[list[str]]:
    sorter = TopologicalSorter({name: _needs(name, services) & wanted for name in wanted})
    sorter.prepare()
    waves = []
    while wave := sorted(sorter.get_ready()):
        waves.append(wave)
        sorter.done(*wave)
    return waves


def _may_prepare(name: str, wanted: set[str], services: Services) -> bool:
    service = services[name]
    return not _is_a_server(service) and "build" not in service and set() < _needs(name, services) <= wanted


def _needs(name: str, services: Services, *, required_only: bool = False) -> set[str]:
    dependencies = (services[name].get("depends_on") or {}).items()
    return {other for other, how in dependencies if how.get("required", True) or not required_only} & set(
        services
    )


def _with_dependencies(names: Iterable[str], services: Services, *, required_only: bool = False) -> set[str]:
    found: set[str] = set()
    queue = list(names)
    while queue:
        if (name := queue.pop()) not in found:
            found.add(name)
            queue += _needs(name, services, required_only=required_only)
    return found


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
