"""The services of a compose file that a test run is likely to need."""

import re
from typing import Any, NamedTuple

from gate.detect.files import Files, table
from gate.services.compose.files import NAMES

# By the last part of the image's name.
_KNOWN: dict[str, dict[str, Any]] = {
    r"postgres(?:ql)?|postgis|pgvector|timescaledb(?:-ha)?": {"kind": "postgres"},
    r"mailpit|mailhog": {"kind": "mail"},
    r"redis(?:-stack(?:-server)?)?|valkey": {"env": {"REDIS_URL": "redis://{host}:{port:6379}"}},
    r"mongo(?:db)?": {"env": {"MONGODB_URI": "mongodb://{host}:{port:27017}"}},
    r"rabbitmq": {"env": {"AMQP_URL": "amqp://{host}:{port:5672}"}},
    r"memcached": {"env": {"MEMCACHED_URL": "{host}:{port:11211}"}},
    r"minio": {"env": {"S3_ENDPOINT_URL": "http://{host}:{port:9000}"}},
    r"mysql|mariadb": {"env": {"MYSQL_HOST": "{host}", "MYSQL_TCP_PORT": "{port:3306}"}},
}
_WITH_DEFAULT = re.compile(r"\$\{\w+:?-([^}]*)\}")


class Services(NamedTuple):
    recognised: dict[str, dict[str, Any]]
    """As under `services` in gate.yaml."""
    others: list[str]
    file: str = ""


def find_services(files: Files) -> Services:
    folders = ("../" * depth for depth in range(files.prefix.count("/") + 1))
    file = files.first(*(folder + name for folder in folders for name in NAMES))
    found = Services({}, [], file or "")
    services = table(files.data(file), "services") if file else {}
    # Of two of a kind, both would export the same variables: the one meant for tests wins.
    for name in sorted(services, key=lambda name: "test" not in name):
        settings = _settings_for(table(services[name]))
        if settings and settings not in found.recognised.values():
            found.recognised[name] = settings
        else:
            found.others.append(name)
    return found


def _settings_for(service: dict[str, Any]) -> dict[str, Any] | None:
    image = _WITH_DEFAULT.sub(r"\1", str(service.get("image", "")))
    name = re.split("[:@]", image.rpartition("/")[2])[0].lower()
    return next((settings for pattern, settings in _KNOWN.items() if re.fullmatch(pattern, name)), None)
