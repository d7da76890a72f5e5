"""What a service's definition says of its ports and credentials."""

import re
import shlex

from gate.project.config import CONFIG_NAME, Service
from gate.services.compose.cli import Model
from gate.services.compose.isolate import tcp_ports
from gate.services.compose.secrets import Definition, environment_of, file_in
from gate.services.kinds.mail.mailbox import API_PORT, SMTP_PORT
from gate.services.variables import ports_named
from gate.system.errors import BadRequest


def own_ports(service: Service, definition: Definition) -> list[int]:
    """The container's ports that the gate must reach, its main one first. For mail, the API's is second."""
    env, declared = environment_of(definition), tcp_ports(definition)
    declared += [int(port) for port in map(str, definition.get("expose", [])) if port.isdecimal()]
    if service.kind == "postgres":
        told = re.search(r"(?:(?<!\S)-p ?|\bport=)(\d+)", shlex.join(definition.get("command") or []))
        guesses = [int(told[1]) if told else _port_in(env.get("PGPORT")) or 5432]
    elif service.kind == "mail":
        smtp = _port_in(env.get("MP_SMTP_BIND_ADDR") or env.get("MH_SMTP_BIND_ADDR"))
        api = _port_in(env.get("MP_UI_BIND_ADDR") or env.get("MH_API_BIND_ADDR"))
        smtp = smtp or next((port for port in (SMTP_PORT, 25, 2525, 587) if port in declared), SMTP_PORT)
        api = api or next((port for port in (API_PORT, 1080, 80) if port in declared), API_PORT)
        guesses = [smtp, service.options.get("api_port", api)]
    else:
        guesses = (ports_named(service) or declared)[:1]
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


def credentials(definition: Definition, model: Model) -> tuple[str, str, str]:
    """User, password and database, as the official image (or Bitnami's) reads them."""
    env = environment_of(definition)

    def setting(*names: str) -> str:
        values = (env.get(name) or file_in(definition, model, env.get(f"{name}_FILE", "")) for name in names)
        return next(filter(None, values), "")

    user = setting("POSTGRES_USER", "POSTGRESQL_USERNAME") or "postgres"
    password = setting("POSTGRES_PASSWORD", "POSTGRESQL_PASSWORD")
    return user, password, setting("POSTGRES_DB", "POSTGRESQL_DATABASE") or user


def _port_in(address: str | None) -> int | None:
    port = (address or "").rpartition(":")[2]
    return int(port) if port.isdecimal() else None
