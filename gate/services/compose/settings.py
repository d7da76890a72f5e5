"""What a service's definition says of its container's settings and ports."""

from functools import partial

from gate.project.config import CONFIG_NAME, Service
from gate.services.compose.cli import Model
from gate.services.compose.isolate import tcp_ports
from gate.services.compose.secrets import Definition, environment_of, file_in
from gate.services.kinds.kind import ContainerSettings
from gate.services.kinds.registry import KINDS
from gate.services.variables import ports_named
from gate.system.errors import BadRequest


def settings_of_container(definition: Definition, model: Model) -> ContainerSettings:
    declared = tcp_ports(definition) + [
        int(p) for p in map(str, definition.get("expose", [])) if p.isdecimal()
    ]
    command = [
        word.replace("$$", "$") for key in ("entrypoint", "command") for word in definition.get(key) or ()
    ]
    read = partial(file_in, definition, model)
    return ContainerSettings(environment_of(definition), command, declared, read, definition.get("image", ""))


def own_ports(service: Service, definition: Definition, model: Model | None = None) -> list[int]:
    """The container's ports that the gate must reach, its main one first. For mail, the API's is second."""
    settings = settings_of_container(definition, model or {})
    kind = KINDS.get(service.kind)
    guesses = (
        kind.own_ports(service, settings) if kind else (ports_named(service) or list(settings.ports))[:1]
    )
    if "port" in service.options:
        guesses[:1] = [service.options["port"]]
    if not guesses and (
        "ready" in service.options or any("{port}" in str(text) for text in service.env.values())
    ):
        raise BadRequest(
            f"the service {service.name} publishes no port",
            why="The gate must know which port to make reachable.",
            fix=f"Give it `ports` in the compose file, or set services.{service.name}.port.",
            file=CONFIG_NAME,
        )
    if guesses and (mode := definition.get("network_mode", "")).startswith(("service:", "none")):
        raise BadRequest(
            f"the service {service.name} has no ports of its own: it uses `network_mode: {mode}`",
            why="The gate reaches a service through ports that it publishes for the run.",
            fix="Remove that line, or commit a compose file without it and name that under `compose`.",
            file=CONFIG_NAME,
        )
    return list(dict.fromkeys([*guesses, *ports_named(service)]))
