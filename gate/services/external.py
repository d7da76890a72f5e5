"""Servers that somebody else started, such as a CI job's service containers."""

from collections.abc import Mapping

from gate.project.config import Config, Service
from gate.services.kinds.kind import Startup
from gate.services.kinds.registry import KINDS
from gate.services.net import passwords_in
from gate.services.shares import Address, Unavailable, Unwatched
from gate.services.variables import prefix_of
from gate.system.errors import BrokenEnvironment
from gate.system.workdir import Workdir


def check_possible(config: Config, env: Mapping[str, str]) -> None:
    """Raises if an address is missing or unreadable. Connects to nothing."""
    for service in config.services:
        if service.kind == "app" and not config.app:
            raise BrokenEnvironment(
                f"the service {service.name} is of kind app, which the external backend cannot run",
                why="An app that is already running was not built from the commit being judged.",
                fix="Add `app: {run: ...}` to gate.yaml, or use the compose backend.",
            )
        if missing := _missing_variable(service, config, env):
            raise Unavailable(
                f"{missing} is not set, so the service {service.name} cannot be found",
                why="With `backend: external` the gate starts nothing: it uses the addresses given.",
                fix=f"Export {missing}, or let the gate start the services: GATE_BACKEND=auto.",
            ).of_services(service.name)


def start(config: Config, workdir: Workdir, startup: Startup) -> None:
    check_possible(config, workdir.env)
    backend = startup.backend
    for service in config.services:
        if kind := KINDS.get(service.kind):
            backend.servers[service.name] = kind.attach_external(
                service, _given(service, config, workdir.env), startup
            )
        elif service.kind == "other":
            # Its variables are in the environment already, and stay as they are.
            backend.servers[service.name] = Unwatched(service.name, Address())
            backend.secrets |= passwords_in(workdir.env.get(name, "") for name in service.env)


def _missing_variable(service: Service, config: Config, env: Mapping[str, str]) -> str | None:
    if kind := KINDS.get(service.kind):
        missing = kind.check_external(_given(service, config, env))
        return missing and _prefix(service, config) + missing
    needed = [name for name, template in service.env.items() if "{" in template and service.kind == "other"]
    return next((name for name in needed if not env.get(name)), None)


def _given(service: Service, config: Config, env: Mapping[str, str]) -> dict[str, str]:
    """Its variables, under their standard names."""
    prefix = _prefix(service, config)
    return {name.removeprefix(prefix): value for name, value in env.items() if name.startswith(prefix)}


def _prefix(service: Service, config: Config) -> str:
    first = next(other for other in config.services if other.kind == service.kind)
    return "" if service is first else prefix_of(service)
