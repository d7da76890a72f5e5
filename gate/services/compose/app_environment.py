"""Pointing an app's container at one world's database and mailbox."""

import re
from collections.abc import Mapping, Sequence

from gate.project.config import Service
from gate.services.compose.cli import Model
from gate.services.compose.isolate import host_names
from gate.services.compose.secrets import environment_of
from gate.services.compose.settings import settings_of_container
from gate.services.kinds.registry import KINDS
from gate.services.shares import Shares
from gate.services.variables import exports

_DATABASE_NAME = re.compile(r"(DB|DATABASE)(_*NAME)?$", re.IGNORECASE)


def app_environment(
    app: str, services: Sequence[Service], shares: Shares, model: Model, ports: Mapping[str, Sequence[int]]
) -> dict[str, str]:
    """What commands get, with addresses as a container sees them, under the app's own settings redirected."""
    own = environment_of(model["services"][app])
    redirected: dict[str, str] = {}
    addresses = {}
    for service in (service for service in services if service.kind != "app"):
        name, share, definition = service.name, shares[service.name], model["services"][service.name]
        hosts, kind = host_names(name, definition), KINDS.get(service.kind)
        addresses[name] = share.address_in_stack(share.container or name, ports[name])
        if login := kind and kind.credentials(settings_of_container(definition, model)):
            redirected |= redirect_database(own, hosts, login.database, share.address.fields["database"])
        elif share.container:
            redirected |= redirect_host(own, hosts, share.container)
    return own | exports(services, addresses) | redirected


def redirect_database(env: Mapping[str, str], hosts: set[str], old: str, new: str) -> dict[str, str]:
    """A URL keeps its driver, user and options: only the database's name changes."""
    url = re.compile(rf"^([\w+:]+://(?:.*@)?(?:{_any_of(hosts)})(?::\d+)?)(?:/[^?]*)?(?=\?|$)")
    changed = {name: url.sub(rf"\1/{new}", value) for name, value in env.items() if url.match(value)}
    return changed | {
        name: new for name, value in env.items() if old and value == old and _DATABASE_NAME.search(name)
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
