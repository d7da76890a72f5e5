"""The environment variables through which commands reach a world, and nothing else."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from gate.project.config import CONFIG_NAME, Service
from gate.services.kinds.kind import Kind
from gate.services.kinds.registry import KINDS
from gate.services.net import CLOSED_PORT, LOOPBACK
from gate.services.shares import Address
from gate.system.errors import BadRequest

_PLACEHOLDER = re.compile(r"(?<![$])\{([a-z_]+)(?::([^{}]*))?\}")


def exports(services: Sequence[Service], addresses: Mapping[str, Address]) -> dict[str, str]:
    """The first service of a kind gets the standard names. Later ones get them behind their own name."""
    standard: dict[str, str] = {}
    asked: dict[str, str] = {}
    for kind in KINDS:
        for number, service in enumerate(service for service in services if service.kind == kind):
            prefix, own = (
                prefix_of(service) if number else "",
                addresses.get(service.name, Address()).standard,
            )
            standard = {prefix + name: value for name, value in own.items()} | standard
    for service in services:
        address = addresses.get(service.name, Address())
        for name, template in service.env.items():
            if (value := _fill(str(template), address)) is not None:
                asked[name] = value
            elif "database" in address.fields and "://" in str(template):
                asked[name] = address.fields["url"]
    return standard | asked


def without_inherited(env: Mapping[str, str], services: Sequence[Service]) -> dict[str, str]:
    """Drops what points at the developer's own servers. PGHOSTADDR, for one, would beat our PGHOST."""
    patterns = [kind.owned_variables for kind in _kinds_of(services)]
    dropped = {name for pattern in patterns for name in filter(pattern.fullmatch, env)}
    return {name: value for name, value in env.items() if name not in dropped}


def main_variables(service: Service) -> list[str]:
    """Those through which a command most plainly reaches the first service of its kind."""
    if kind := KINDS.get(service.kind):
        return list(kind.main_variables)
    return ["APP_URL"] if service.kind == "app" else list(service.env)


def exported_names(services: Sequence[Service]) -> list[str]:
    """The variables that tell a command where a service is."""
    names = [name for service in services for name in (*main_variables(service), *service.env)]
    return names + [name for kind in _kinds_of(services) for name in kind.further_variables]


def closed_address(service: Service) -> Address:
    """For a service that is not running. With no address at all, code would go to the developer's own server."""
    kind = KINDS.get(service.kind)
    fields = {"host": LOOPBACK, "port": CLOSED_PORT, "url": f"http://{LOOPBACK}:{CLOSED_PORT}"}
    return (
        kind.closed_address()
        if kind
        else Address(fields, dict.fromkeys(ports_named(service), int(CLOSED_PORT)))
    )


def is_managed(name: str, services: Sequence[Service]) -> bool:
    """Whether the run sets this variable, or withholds it."""
    return any(name in service.env for service in services) or not without_inherited({name: ""}, services)


def ports_named(service: Service) -> list[int]:
    found = (match for template in service.env.values() for match in _PLACEHOLDER.finditer(str(template)))
    return sorted({int(match[2]) for match in found if match[1] == "port" and match[2]})


def check_templates(service: Service) -> None:
    kind, plain = (
        KINDS.get(service.kind),
        ("host", "port", "url") if service.kind == "app" else ("host", "port"),
    )
    known = kind.placeholders if kind else plain
    for name, template in service.env.items():
        for match in _PLACEHOLDER.finditer(str(template)):
            numbered = match[1] == "port" and (match[2] or "").isdecimal() and 0 < int(match[2]) < 65536
            if match[1] not in known or (match[2] is not None and not numbered):
                raise BadRequest(
                    f"services.{service.name}.env.{name} has the unknown placeholder {match[0]}",
                    why="The gate fills in where the service runs, and has no value for this.",
                    fix=f"Use {', '.join(f'{{{key}}}' for key in known)} or, for a port, {{port:NUMBER}}.",
                    file=CONFIG_NAME,
                )


def prefix_of(service: Service) -> str:
    return re.sub(r"\W", "_", service.name).upper() + "_"


def _kinds_of(services: Sequence[Service]) -> list[Kind]:
    return [KINDS[service.kind] for service in services if service.kind in KINDS]


def _fill(template: str, address: Address) -> str | None:
    """None where the address lacks a part, as a SQLite file lacks a port."""

    def value(match: re.Match[str]) -> str:
        if match[2]:
            # A database or Redis has one port, whatever its number in the compose file.
            only = address.fields["port"] if "password" in address.fields else None
            return str(only or address.ports[int(match[2])])
        text = address.fields[match[1]]
        escaped = "://" in template and match[1] in ("user", "password", "database")
        return quote(text, safe="") if escaped else text

    try:
        return _PLACEHOLDER.sub(value, template)
    except KeyError:
        return None
