"""The environment variables through which commands reach a world, and nothing else."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from gate.project.config import CONFIG_NAME, Service
from gate.system.errors import BadRequest

LOOPBACK = "127.0.0.1"

_PLACEHOLDER = re.compile(r"(?<![$])\{([a-z_]+)(?::([^{}]*))?\}")
_FIELDS = {
    "postgres": ("host", "port", "user", "password", "database", "url"),
    "mail": ("host", "port", "url"),
    "app": ("host", "port", "url"),
    "other": ("host", "port"),
}
_MAIN = {"postgres": ["DATABASE_URL"], "mail": ["SMTP_HOST", "SMTP_PORT"], "app": ["APP_URL"]}
_ALSO_LOCATED_BY = {"postgres": ["PGHOST", "PGPORT"], "mail": ["MAIL_API_URL"]}
_INHERITED = {
    # Spelt out, as PG is also the start of names that libpq has never heard of.
    "postgres": re.compile(
        r"DATABASE_URL|PG(HOST|HOSTADDR|PORT|DATABASE|USER|PASSWORD|PASSFILE|SERVICE|SERVICEFILE|OPTIONS"
        r"|SSL\w+|REQUIRE\w+|CHANNELBINDING|GSS\w+|TARGETSESSIONATTRS|LOADBALANCEHOSTS|CLUSTER)"
    ),
    "mail": re.compile(r"MAIL_API_URL|SMTP_(HOST|SERVER|PORT|URL|URI|USER|USERNAME|PASS|PASSWORD)"),
}


@dataclass(frozen=True)
class Address:
    """Where a share is reached."""

    fields: Mapping[str, str] = field(default_factory=dict)
    """What templates may name: `host`, `port`, `url` and so on."""
    ports: Mapping[int, int] = field(default_factory=dict)
    """The service's own port numbers, to those it is reached on."""
    standard: Mapping[str, str] = field(default_factory=dict)
    """Exported without being asked for."""


def exports(services: Sequence[Service], addresses: Mapping[str, Address]) -> dict[str, str]:
    """The first service of a kind gets the standard names. Later ones get them behind their own name."""
    standard: dict[str, str] = {}
    asked: dict[str, str] = {}
    for service in services:
        address = addresses.get(service.name, Address())
        taken = any(name in standard for name in address.standard)
        prefix = prefix_of(service) if taken else ""
        standard |= {prefix + name: value for name, value in address.standard.items()}
        for name, template in service.env.items():
            if (value := _fill(str(template), address)) is not None:
                asked[name] = value
            elif "database" in address.fields and "://" in str(template):
                asked[name] = address.fields["url"]
    return standard | asked


def without_inherited(env: Mapping[str, str], services: Sequence[Service]) -> dict[str, str]:
    """Drops what points at the developer's own servers. PGHOSTADDR, for one, would beat our PGHOST."""
    patterns = [_INHERITED[service.kind] for service in services if service.kind in _INHERITED]
    dropped = {name for pattern in patterns for name in filter(pattern.fullmatch, env)}
    return {name: value for name, value in env.items() if name not in dropped}


def main_variables(service: Service) -> list[str]:
    """Those through which a command most plainly reaches the first service of its kind."""
    return _MAIN.get(service.kind) or list(service.env)


def exported_names(services: Sequence[Service]) -> list[str]:
    """The variables that tell a command where a service is."""
    names = [name for service in services for name in (*main_variables(service), *service.env)]
    return names + [name for service in services for name in _ALSO_LOCATED_BY.get(service.kind, ())]


def is_managed(name: str, services: Sequence[Service]) -> bool:
    """Whether the run sets this variable, or withholds it."""
    return any(name in service.env for service in services) or not without_inherited({name: ""}, services)


def is_libpq_variable(name: str) -> bool:
    return name.startswith("PG") and bool(_INHERITED["postgres"].fullmatch(name))


def ports_named(service: Service) -> list[int]:
    found = (match for template in service.env.values() for match in _PLACEHOLDER.finditer(str(template)))
    return sorted({int(match[2]) for match in found if match[1] == "port" and match[2]})


def check_templates(service: Service) -> None:
    known = _FIELDS[service.kind]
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


def passwords_in(urls: Iterable[str]) -> set[str]:
    """As written and unescaped."""
    written = {password for url in urls for password in re.findall(r"://[^/:@\s]*:([^/\s]+)@", url)}
    return written | {unquote(password) for password in written}


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _fill(template: str, address: Address) -> str | None:
    """None where the address lacks a part, as a SQLite file lacks a port."""

    def value(match: re.Match[str]) -> str:
        if match[2]:
            # A database has one port, whatever its number in the compose file.
            only = address.fields["port"] if "database" in address.fields else None
            return str(only or address.ports[int(match[2])])
        text = address.fields[match[1]]
        escaped = "://" in template and match[1] in ("user", "password", "database")
        return quote(text, safe="") if escaped else text

    try:
        return _PLACEHOLDER.sub(value, template)
    except KeyError:
        return None
