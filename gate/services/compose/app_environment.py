"""Pointing an app's container at one world's database and mailbox."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gate.project.config import Service
from gate.services.compose.cli import Model
from gate.services.compose.isolate import host_names
from gate.services.compose.secrets import environment_of
from gate.services.compose.settings import credentials
from gate.services.kinds.mail.mailbox import Inbox
from gate.services.shares import Shares
from gate.services.variables import Address, exports

_DATABASE_NAME = re.compile(r"(DB|DATABASE)(_*NAME)?$", re.IGNORECASE)


def app_environment(
    app: str, services: Sequence[Service], shares: Shares, model: Model, ports: Mapping[str, Sequence[int]]
) -> dict[str, str]:
    """What commands get, with addresses as a container sees them, under the app's own settings redirected."""
    own = environment_of(model["services"][app])
    redirected: dict[str, str] = {}
    addresses = {}
    for service in services:
        name, share, definition = service.name, shares[service.name], model["services"][service.name]
        hosts = host_names(name, definition)
        if service.kind == "postgres":
            from gate.services.kinds.postgres.login import Login

            login = Login(name, str(ports[name][0]), *credentials(definition, model))
            database = share.address.fields["database"]
            redirected |= redirect_database(own, hosts, login.database, database)
            addresses[name] = replace(login, database=database).address()
        elif isinstance(share, Inbox):
            host, (smtp, api, *_) = share.box.container or name, ports[name]
            redirected |= redirect_host(own, hosts, host)
            fields = {"host": host, "port": str(smtp), "url": f"http://{host}:{api}"}
            standard = {"SMTP_HOST": host, "SMTP_PORT": str(smtp), "MAIL_API_URL": fields["url"]}
            addresses[name] = Address(fields, {port: port for port in ports[name]}, standard)
        elif service.kind == "other":
            fields = {"host": name} | ({"port": str(ports[name][0])} if ports[name] else {})
            addresses[name] = Address(fields, {port: port for port in ports[name]})
    return own | exports(services, addresses) | redirected


def redirect_database(env: Mapping[str, str], hosts: set[str], old: str, new: str) -> dict[str, str]:
    """A URL keeps its driver, user and options: only the database's name changes."""
    url = re.compile(rf"^([\w+:]+://(?:.*@)?(?:{_any_of(hosts)})(?::\d+)?)(?:/[^?]*)?(?=\?|$)")
    changed = {name: url.sub(rf"\1/{new}", value) for name, value in env.items() if url.match(value)}
    return changed | {
        name: new for name, value in env.items() if value == old and _DATABASE_NAME.search(name)
    }


def redirect_host(env: Mapping[str, str], hosts: set[str], new: str) -> dict[str, str]:
    address = re.compile(rf"^(\w[\w+]*://(?:.*@)?)?(?:{_any_of(hosts)})(?=:\d|/|$)")
    # A bare word may be something else that is spelt the same, as in MAIL_MAILER=smtp.
    names_a_host = re.compile(r"HOST|SERVER|ADDR|RELAY", re.IGNORECASE)
    return {
        name: address.sub(rf"\g<1>{new}", value)
        for name, value in env.items()
        if address.match(value) and (value not in hosts or names_a_host.search(name))
    }


def _any_of(words: set[str]) -> str:
    return "|".join(map(re.escape, sorted(words)))
