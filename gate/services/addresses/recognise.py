"""Which settings lead to a server that one of the run's services stands in for.

The value decides: its driver, or a port that such a server usually has or was seen to have elsewhere.
A name such as `DB_HOST` counts only where the value says nothing either way.
"""

import re
import socket
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from gate.project.config import Service
from gate.services.addresses.notation import Destination, Endpoint, WrittenAddress, addresses_in, split_host
from gate.services.addresses.settings import Setting
from gate.services.kinds.kind import Signs
from gate.services.kinds.registry import KINDS
from gate.services.variables import ports_named, prefix_of

_OTHER_SERVERS = re.compile(
    r"postgres\w*|mysql\w*|mariadb|mongo\w*|redis+|valkey|sqlite\d?|file|mssql|sqlserver|oracle|imaps?|pop3?|amqps?|ldaps?"
    r"|dynamo\w*|influx\w*|clickhouse|cassandra|elastic\w*|neo4j|vector|qdrant|chroma|socks\w*|proxy|ssh|s?ftp|wss?"
)
_OTHER_PORTS = {5432, 3306, 27017, 6379, 1433, 1521, 9200, 143, 993, 110, 995, 22}
_WEB_PORTS = {80, 443, 3000, 3001, 4000, 4200, 5000, 5173, 8000, 8080, 8081}
_ROLE_WORDS = {
    "host": "host hostname hostaddr server addr address endpoint socket",
    "port": "port",
    "user": "user username",
    "password": "password pass passwd pwd",
    "database": "name database db dbname",
    "tls": "sslmode ssl tls starttls secure",
    "url": "url uri dsn",
    "driver": "driver adapter engine dialect connection type client",
}
_ROLE_OF = {word: role for role, words in _ROLE_WORDS.items() for word in words.split()}
_LOCAL = re.compile(
    r"|(.+\.)?localhost(\..*)?|ip6-l\w+|127(\.\d+){1,3}|0\.0\.0\.0|[0:]*:0*1?|::ffff:127\..*|/.*"
    r"|host\.(docker|containers|lima)\.internal"
)


class Listener(NamedTuple):
    """One port of one of the run's services."""

    service: Service
    signs: Signs


Places = Callable[[Listener], Destination | None]
"""Where each listener is. None leaves its addresses as they are."""


class Mention(NamedTuple):
    """A setting that holds an address, or a part of one."""

    setting: Setting
    listener: Listener
    endpoint: Endpoint
    pointed_at: Callable[[Places], str]
    """The setting's whole new value."""
    leads: bool = True
    """False for the other parts of an address that is spread over several settings."""
    is_written: bool = True
    """False for a port that such an address left to the driver's default."""


def is_local(host: str) -> bool:
    return bool(_LOCAL.fullmatch(host.lower())) or host.lower() == socket.gethostname().lower()


class Recogniser:
    def __init__(self, services: Sequence[Service], spared_hosts: Sequence[str] = ()) -> None:
        self._spared_hosts = spared_hosts
        self.listeners = [Listener(service, signs) for service in services for signs in _signs_of(service)]
        self._seen: dict[Endpoint, Listener] = {}

    def learn(self, settings: Sequence[Setting]) -> None:
        """The servers that these settings name will be known under any other name."""
        for mention in self.mentions(settings):
            if mention.endpoint.port.isdecimal():
                self._seen.setdefault(mention.endpoint, mention.listener)

    def mentions(self, settings: Sequence[Setting]) -> list[Mention]:
        whole = {s: mention for s in settings if (mention := self._within(s))}
        groups = self._groups(settings).items()
        spread = (m for stem, parts in groups for m in self._spread(stem[1], parts, whole))
        return [*whole.values(), *(mention for mention in spread if mention.setting not in whole)]

    def _within(self, setting: Setting) -> Mention | None:
        found = []
        for written in addresses_in(setting.value):
            is_all = written.end - written.start == len(setting.value)
            # `localhost:3000` under MAILER_HOST is the app's own address, for the links in its mail.
            words = _words(setting.name) if is_all and (written.driver or written.endpoint.database) else []
            if listener := self._listener(written.endpoint, written.driver, words, setting):
                found.append((written, listener))
        if not found:
            return None
        return Mention(setting, found[0][1], found[0][0].endpoint, partial(_replaced, setting.value, found))

    def _groups(self, settings: Sequence[Setting]) -> dict[tuple[int, str], dict[str, Setting]]:
        """DB_HOST, DB_PORT and DB_NAME belong together, as do `host` and `port` in one mapping."""
        groups: dict[tuple[int, str], dict[str, Setting]] = defaultdict(dict)
        for setting in filter(lambda each: each.name, settings):
            role, stem = self._role(setting)
            key = (setting.block, stem)
            # A name that is set again begins another address.
            if role in groups[key]:
                groups[-len(groups), stem] = groups.pop(key)
            if role:
                groups[key][role] = setting
        for (block, stem), parts in list(groups.items()):
            shorter = (block, re.sub(r"(^| )(db|database)$", "", stem))
            if set(parts) == {"database"} and shorter in groups:
                groups[shorter].setdefault("database", parts["database"])
        return groups

    def _role(self, setting: Setting) -> tuple[str, str]:
        words = _words(setting.name)
        roles = [number for number, word in enumerate(words) if word in _ROLE_OF]
        if not roles or _ROLE_OF[words[roles[-1]]] == "database":
            if any(setting.value == seen.port and _is_telling(seen.port) for seen in self._seen):
                return "port", " ".join(words)
            if any(
                setting.value == seen.host and "." in seen.host and not is_local(seen.host)
                for seen in self._seen
            ):
                return "host", " ".join(words)
        if not roles:
            return "", ""
        role = _ROLE_OF[words.pop(roles[-1])]
        stem = " ".join(words)
        if role == "host" and not _is_a_host(setting.value, plain=roles[-1] == len(words)):
            return "", ""
        if role == "port" and not setting.value.isdecimal():
            return "", ""
        # EMAIL_HOST_USER and EMAIL_USE_TLS go with EMAIL_HOST, and DB_SSL_MODE with DB_HOST.
        return role, stem if role in ("host", "port") else re.sub(r" ?\b(host|use|mode|user)$", "", stem)

    def _spread(
        self, stem: str, parts: dict[str, Setting], whole: dict[Setting, Mention]
    ) -> Iterator[Mention]:
        lead = parts.get("host") or parts.get("port") or parts.get("url")
        if not lead or not (server := whole.get(lead) or self._led_by(lead, stem, parts)):
            return
        # USER and PWD are the shell's own.
        is_bare = not stem and not lead.block and lead.name.isupper()
        for role in parts.keys() & ({"host", "port"} if is_bare else {*Destination._fields, "tls"}):
            pointed_at = partial(_part, server.listener, role, parts[role].value)
            yield server._replace(setting=parts[role], pointed_at=pointed_at, leads=parts[role] is lead)
        if lead is parts.get("host") and not server.endpoint.port and (name := _port_beside(lead.name)):
            missing, pointed_at = (
                lead._replace(name=name, value=""),
                partial(_part, server.listener, "port", ""),
            )
            yield server._replace(setting=missing, pointed_at=pointed_at, leads=False, is_written=False)

    def _led_by(self, lead: Setting, stem: str, parts: dict[str, Setting]) -> Mention | None:
        values = defaultdict(str, {role: setting.value for role, setting in parts.items()})
        host, port, _ = split_host(values["host"])
        endpoint = Endpoint(host, values["port"] or port, values["database"])
        words = [*_words(lead.parents), *stem.split(), *_words(values["driver"])]
        words += ["libpq"] if "database" in parts and parts["database"].name == "dbname" else []
        listener = self._listener(endpoint, "", words, lead) if host or endpoint.port else None
        return listener and Mention(lead, listener, endpoint, lambda _: lead.value)

    def _listener(
        self, endpoint: Endpoint, driver: str, words: list[str], setting: Setting
    ) -> Listener | None:
        if endpoint.host in self._spared_hosts:
            return None
        scheme = re.split(r"[+: ]", driver.lower())
        is_web = scheme[0] in ("http", "https")
        candidates = [t for t in self.listeners if t.signs.speaks_http or not is_web]
        by_driver = [t for t in candidates if _any_is(t.signs.drivers, scheme)]
        if by_driver:
            return self._among(by_driver, endpoint, setting)
        if any(map(_OTHER_SERVERS.fullmatch, scheme)):
            candidates = [t for t in candidates if t.service.kind == "other"]
        by_port = [t for t in candidates if self._listens_at(t, endpoint)]
        fitting = by_port or _by_name(candidates, endpoint, words, is_web=is_web)
        return self._among(fitting, endpoint, setting) if fitting else None

    def _listens_at(self, listener: Listener, endpoint: Endpoint) -> bool:
        if not endpoint.port.isdecimal():
            return False
        known = [Endpoint("localhost", str(port)) for port in listener.signs.ports]
        known += [seen for seen, its in self._seen.items() if its.signs == listener.signs]
        anywhere = _is_telling(endpoint.port) and not listener.signs.speaks_http
        return any(
            each.port == endpoint.port and (anywhere or _same_host(each.host, endpoint.host))
            for each in known
            if endpoint.host or _is_telling(endpoint.port)
        )

    def _among(self, listeners: list[Listener], endpoint: Endpoint, setting: Setting) -> Listener:
        """Of several services of a kind: the one that exports this name, or that had this address."""
        for listener in listeners:
            if setting.name in listener.service.env or setting.name.startswith(prefix_of(listener.service)):
                return listener
        seen = self._seen.get(endpoint)
        return seen if seen in listeners and setting.name != "DATABASE_URL" else listeners[0]


def _signs_of(service: Service) -> list[Signs]:
    if service.kind == "other":
        return [Signs("", (port,), speaks_http=True) for port in ports_named(service)]
    return list(KINDS[service.kind].signs) if service.kind in KINDS else []


def _by_name(
    listeners: list[Listener], endpoint: Endpoint, words: list[str], *, is_web: bool
) -> list[Listener]:
    is_web = is_web or not {"api", "ui", "web", "http"}.isdisjoint(words)
    listeners = [listener for listener in listeners if listener.signs.speaks_http == is_web]
    if named := [listener for listener in listeners if _any_is(listener.signs.drivers, words)]:
        return named
    if _is_something_else(endpoint, words) or (is_web and not is_local(endpoint.host)):
        return []
    return [listener for listener in listeners if _any_is(listener.signs.vague_names, words)]


def _is_something_else(endpoint: Endpoint, words: list[str]) -> bool:
    """Such as MONGO_DB_HOST, or MAIL_LINK_URL, which is the app's own address."""
    port = int(endpoint.port) if endpoint.port.isdecimal() else None
    is_a_page = not {"link", "links", "site", "frontend", "redirect", "confirm", "verify"}.isdisjoint(words)
    return is_a_page or port in _OTHER_PORTS | _WEB_PORTS or any(map(_OTHER_SERVERS.fullmatch, words))


def _replaced(value: str, found: list[tuple[WrittenAddress, Listener]], places: Places) -> str:
    for written, listener in reversed(found):
        if place := places(listener):
            value = value[: written.start] + written.pointed_at(place) + value[written.end :]
    return value


def _part(listener: Listener, role: str, old: str, places: Places) -> str:
    if not (place := places(listener)):
        return old
    with_port = role == "host" and not old.startswith("/") and split_host(old).port
    return f"{place.host}:{place.port}" if with_port else place.part(role, old)


def _words(name: str) -> list[str]:
    """`smtpHost`, `SMTP_HOST` and `SMTPHOST` have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    spaced = re.sub(
        r"(?<![a-z])(pg|db|smtp|mail|mysql|redis)(?=host|port|user|pass|database|ssl)", r"\1 ", spaced
    )
    return re.findall(r"[a-z\d]+", spaced)


def _any_is(pattern: str, words: Iterable[str]) -> bool:
    return any(word and re.fullmatch(pattern, word) for word in words)


def _is_a_host(value: str, *, plain: bool) -> bool:
    """A single word is one under DB_HOST, but not under POSTGRES_HOST_AUTH_METHOD."""
    host = split_host(value).host
    is_name = re.fullmatch(r"[\w.-]+", host) and (plain or "." in host) and host not in ("true", "false")
    return bool(host and (is_local(host) or is_name))


def _is_telling(port: str) -> bool:
    """Whether the number alone is unlikely to be anything else."""
    return int(port) > 1024 and int(port) not in _WEB_PORTS


def _same_host(one: str, other: str) -> bool:
    return one.lower() == other.lower() or (is_local(one) and is_local(other))


def _port_beside(host_name: str) -> str | None:
    name, changed = re.subn(r"(?<=.)(HOST(_?NAME)?|SERVER|ADDR(ESS)?)(?=_|$)", "PORT", host_name)
    return name if changed else None
