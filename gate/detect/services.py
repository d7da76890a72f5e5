"""The services of a compose file that a test run is likely to need."""

import posixpath
import re
from typing import Any, NamedTuple
from urllib.parse import quote

from gate.detect.files import Files, items, table
from gate.services.compose.files import NAMES

# By the last part of the image's name.
_KNOWN: dict[str, dict[str, Any]] = {
    r"postgres(?:ql)?|postgis|pgvector|timescaledb(?:-ha)?": {"kind": "postgres"},
    r"mailpit|mailhog|maildev|mailcatcher": {"kind": "mail"},
    r"redis(?:-stack(?:-server)?)?|valkey": {"kind": "redis"},
    r"mongo(?:db)?": {"env": {"MONGODB_URI": "mongodb://{host}:{port:27017}"}},
    r"rabbitmq": {"env": {"AMQP_URL": "amqp://{host}:{port:5672}"}},
    r"memcached": {"env": {"MEMCACHED_URL": "{host}:{port:11211}"}},
    r"minio": {"env": {"S3_ENDPOINT_URL": "http://{host}:{port:9000}"}},
    r"mysql|mariadb": {"kind": "mysql"},
}
# By the variable that we export: those of the image that hold its user and its password.
_LOGINS = {
    "MONGODB_URI": ("MONGO_INITDB_ROOT_USERNAME", "MONGO_INITDB_ROOT_PASSWORD"),
    "AMQP_URL": ("RABBITMQ_DEFAULT_USER", "RABBITMQ_DEFAULT_PASS"),
    "S3_ENDPOINT_URL": ("", "MINIO_ROOT_PASSWORD|MINIO_SECRET_KEY"),
}
_TAKE_A_LOGIN = ("mongodb://", "amqp://")
_WITH_DEFAULT = re.compile(r"\$\{\w+:?-([^}]*)\}")


class Services(NamedTuple):
    recognised: dict[str, dict[str, Any]]
    """As under `services` in gate.yaml."""
    others: list[str]
    file: str
    without_login: list[str]
    """Recognised services that have a password, which their variables lack."""


def find_services(files: Files) -> Services:
    folders = ("../" * depth for depth in range(files.prefix.count("/") + 1))
    file = files.first(*(folder + name for folder in folders for name in NAMES))
    found = Services({}, [], file or "", [])
    services = _merged(files, [file, *_override_of(files, file)]) if file else {}
    # Of two of a kind, both would export the same variables: the one meant for tests wins.
    taken: list[dict[str, Any]] = []
    for name in sorted(services, key=lambda name: "test" not in name):
        settings = _settings_for(services[name])
        if not settings or settings in taken:
            found.others.append(name)
            continue
        taken.append(settings)
        with_login = _with_login(settings, services[name])
        found.recognised[name] = with_login or settings
        if not with_login:
            found.without_login.append(name)
    return found


def _override_of(files: Files, file: str) -> list[str]:
    beside = (posixpath.join(posixpath.dirname(file), name.replace(".", ".override.")) for name in NAMES)
    return list(filter(None, [files.first(*beside)]))


def _merged(files: Files, names: list[str], within: tuple[str, ...] = ()) -> dict[str, dict[str, Any]]:
    """The services of these files and of those that they include. A later file overrides an earlier one."""
    services: dict[str, dict[str, Any]] = {}
    for name in (name for name in names if name not in within):
        model = files.data(name)
        for entry in items(model.get("include")):
            paths = items(entry.get("path") if isinstance(entry, dict) else entry)
            included = [
                posixpath.normpath(posixpath.join(posixpath.dirname(name), str(path))) for path in paths
            ]
            services |= _merged(files, included, (*within, name))
        for key, service in table(model, "services").items():
            old = services.get(str(key), {})
            variables = _variables(old) | _variables(table(service))
            services[str(key)] = old | table(service) | {"environment": variables}
    return services


def _variables(service: dict[str, Any]) -> dict[str, str]:
    """One without a value is taken from outside, as `$NAME` is."""
    given = service.get("environment")
    if isinstance(given, dict):
        return {str(name): f"${name}" if value is None else str(value) for name, value in given.items()}
    pairs = (str(line).partition("=") for line in items(given))
    return {name: value if equals else f"${name}" for name, equals, value in pairs}


def _with_login(settings: dict[str, Any], service: dict[str, Any]) -> dict[str, Any] | None:
    """The settings, with the login that the compose file spells out. None where it has one that they cannot hold."""
    if settings.get("kind") == "redis" and re.search("requirepass|_PASSWORD", str(service)):
        # A run reads the password from the compose file, so gate.yaml need not hold it.
        return settings | {"env": {"REDIS_URL": "redis://:{password}@{host}:{port}"}}
    variable = next((name for name in settings.get("env", ()) if name in _LOGINS), None)
    if variable is None:
        return settings
    variables = _variables(service)
    user, password = (
        next((value for name, value in variables.items() if re.fullmatch(names, name)), "")
        for names in _LOGINS[variable]
    )
    address = settings["env"][variable]
    if not password:
        return settings
    if "$" in user + password or not address.startswith(_TAKE_A_LOGIN):
        return None
    return {
        "env": {variable: address.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@")}
    }


def _settings_for(service: dict[str, Any]) -> dict[str, Any] | None:
    image = _WITH_DEFAULT.sub(r"\1", str(service.get("image", "")))
    name = re.split("[:@]", image.rpartition("/")[2])[0].lower()
    return next((settings for pattern, settings in _KNOWN.items() if re.fullmatch(pattern, name)), None)
