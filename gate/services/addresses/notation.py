"""The ways to write a server's address within one value, and how each is pointed elsewhere."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote, unquote

from gate.services.net import url_host


class Endpoint(NamedTuple):
    """As written. A part that was left out is empty."""

    host: str = ""
    port: str = ""
    database: str = ""

    def __str__(self) -> str:
        where = ":".join(filter(None, [self.host, self.port]))
        return "/".join(filter(None, [where, self.database]))


class Destination(NamedTuple):
    """Where to point an address. A part that is None stays as it was written."""

    host: str
    port: str
    user: str | None = None
    password: str | None = None
    database: str | None = None
    sslmode: str = "disable"

    def part(self, role: str, old: str) -> str:
        if role == "tls":
            return self._tls(old)
        new: str | None = getattr(self, role)
        return old if new is None else new

    def _tls(self, old: str) -> str:
        if old.lower() in ("require", "verify-ca", "verify-full", "verifyca", "verifyfull"):
            return self.sslmode
        off = {"true": "false", "True": "False", "1": "0", "yes": "no", "on": "off", "required": "disabled"}
        return off.get(old, old) if self.sslmode == "disable" else old


class WrittenAddress(NamedTuple):
    start: int
    end: int
    driver: str
    """What the notation says of the server's kind: a URL's scheme, or a word such as `dbname`."""
    endpoint: Endpoint
    pointed_at: Callable[[Destination], str]


_FILLED_IN = r"\$\([^)]*\)|\$?\{[^{}]*\}|%\(\w+\)s"
_URL = re.compile(
    rf"""(?<![\w+.])(?P<scheme>(?:(?:jdbc|r2dbc):(?:\w+:)*)?[a-z][\w+]*)://
    (?P<login>[^\s:/'"`]*(?::(?!\d+[/?])(?:(?!://)[^\s'"`])*)?@)?
    (?P<hosts>(?:{_FILLED_IN}|\[[\w:.%]*\]|,(?![\w+:]+//)(?=[\w\[])|[\w.%:$-])*)
    (?P<path>/(?:{_FILLED_IN}|[^\s?'"`;,)}}<>\#&\\])*)?
    (?P<query>\?(?:&amp;|{_FILLED_IN}|[^\s'"`;<>)}}\\])*)?""",
    re.VERBOSE | re.IGNORECASE,
)
_HOST = r"\[[\da-f:]+\]|[a-z\d][\w.-]*"
# The second form is a call's arguments: SMTP("localhost", 1025).
_HOST_AND_PORT = re.compile(rf"""(?<![\w./:$-])({_HOST})(:|["'], ?)(\d{{2,5}})(?![\w.:-])""", re.IGNORECASE)
_ROLES = {
    "host": "host hostaddr server servername address addr data_source unix_socket unix_sock socket socket_dir -h",
    "port": "port -p",
    "user": "user username user_id userid uid -u",
    "password": "password pwd passwd",
    "database": "dbname database db initial_catalog -d",
    "tls": "sslmode ssl_mode ssl ssl-mode tls usessl channel_binding",
    "dropped": "service sslrootcert sslcert sslkey",
}
_ROLE_OF = {key: role for role, keys in _ROLES.items() for key in keys.split()}
_VALUE = rf"""'[^']*'|"[^"]*"|(?:{_FILLED_IN}|,(?=\d)|[^\s;,&'")])*"""
_PAIR = re.compile(
    rf"(?<![\w.-])(?:--)?(?P<key>(?:user |data |initial |ssl )?[\w-]+)(?P<is> ?= ?)(?P<value>{_VALUE})", re.I
)
_OPTION = re.compile(
    rf"(?<!\S)(?P<key>-[hpPUud]|--(?:host|port|username|user|dbname))(?P<is>[ =]+|(?=\d))(?!-)(?P<value>{_VALUE})"
)
_PROGRAM = re.compile(r"\b(psql|pg_\w+|createdb|dropdb|mysql\w*|mariadb[\w-]*|redis|valkey)\b")
_DRIVER = re.compile(r"\b(?:(pgsql|mysql):|dbi:(\w+):|driver=\{?([^;}]*))", re.IGNORECASE)
_WITHOUT_TLS = re.compile(r"(?<=smtp)s\b|(?<=redis)s\b|(?<=http)s\b|\+(?:ssl|tls|starttls)\b", re.IGNORECASE)


def addresses_in(text: str) -> list[WrittenAddress]:
    """In the order of the text. Where two notations fit the same characters, the fuller one wins."""
    found: list[WrittenAddress] = []
    if not re.search(r"[:=]|-[hp]|, ?\d", text):
        return found
    for notation in (_urls, _keywords, _options, _hosts_and_ports):
        found += [
            new for new in notation(text) if all(new.end <= o.start or o.end <= new.start for o in found)
        ]
    return sorted(found, key=lambda written: written.start)


def starts_with_keywords(text: str) -> bool:
    """Whether `host=...` opens a connection string, and is no setting called `host`."""
    pairs = list(islice(_PAIR.finditer(text), 2))
    return len(pairs) == 2 and pairs[0].start() == 0 and all(_role(pair) for pair in pairs)


def split_host(text: str) -> Endpoint:
    """Of several hosts, the first."""
    first = re.split(r",(?!\d+$)", text)[0]
    parts = re.fullmatch(r"(\[.*\]|[^:]*)[:,]([^:]+)", first)
    host, port = parts.groups() if parts else (first, "")
    if socket := re.search(r"\.s\.PGSQL\.(\d+)$", host):
        port = socket[1]
    return Endpoint(host.strip("[]"), port)


def _urls(text: str) -> Iterator[WrittenAddress]:
    for url in _URL.finditer(text):
        if not (url["hosts"] or url["path"] or url["query"]):
            continue
        host, port, _ = split_host(unquote(url["hosts"]))
        given = _parts(list(_PAIR.finditer(url["query"] or "")))
        endpoint = Endpoint(given.host or host, given.port or port, given.database or (url["path"] or "")[1:])
        yield WrittenAddress(url.start(), url.end(), url["scheme"], endpoint, partial(_url_at, url))


def _url_at(url: re.Match[str], place: Destination) -> str:
    scheme = _WITHOUT_TLS.sub("", url["scheme"]) if place.sslmode == "disable" else url["scheme"]
    login, path = url["login"] or "", url["path"] or ""
    # JDBC takes no login before the host.
    if place.user is not None and not scheme.startswith("jdbc"):
        login = ":".join(quote(part, safe="") for part in (place.user, place.password or "")).removesuffix(
            ":"
        )
        login += "@" if login else ""
    if place.database is not None:
        path = "/" + quote(place.database, safe="")
    query = _PAIR.sub(partial(_query_pair_at, place), url["query"] or "")
    query = re.sub(r"(?<=[?&])&+|[?&]+$", "", query)
    return f"{scheme}://{login}{url_host(place.host)}:{place.port}{path}{query}"


def _query_pair_at(place: Destination, pair: re.Match[str]) -> str:
    role = _role(pair)
    if role in ("host", "port", "dropped") or pair["key"] == "channel_binding":
        return ""
    if not role:
        return pair[0]
    return f"{pair['key']}={quote(place.part(role, unquote(pair['value'])), safe='')}"


def _keywords(text: str) -> Iterator[WrittenAddress]:
    """libpq's `host=h dbname=d`, the `Host=h;Database=d` of ADO, ODBC and PDO, and a call's keywords."""
    pairs = [pair for pair in _PAIR.finditer(text) if _role(pair) and not pair[0].startswith("--")]
    keys = {pair["key"].lower() for pair in pairs}
    if not (len(pairs) > 1 and {"host", "port", "database"} & set(map(_role, pairs))) and not (
        keys == {"dbname"} or (keys == {"service"} and pairs[0][0] == text)
    ):
        return
    named = _DRIVER.search(text)
    driver = next(filter(None, named.groups()), "") if named else ""
    if not driver and (keys & {"dbname", "hostaddr", "sslmode", "service"} or {"host", "username"} <= keys):
        driver = "libpq" if _parts(pairs).database or "service" in keys else ""
    yield _written(text, pairs, driver, partial(_missing_keywords, text, pairs))


def _options(text: str) -> Iterator[WrittenAddress]:
    options = list(_OPTION.finditer(text))
    if (endpoint := _parts(options)).host or endpoint.port.isdecimal():
        program = _PROGRAM.search(text)
        yield _written(text, options, program[1] if program else "", lambda _: "")


def _written(
    text: str, pairs: list[re.Match[str]], driver: str, missing: Callable[[Destination], str]
) -> WrittenAddress:
    start, end = pairs[0].start(), pairs[-1].end()

    def pointed_at(place: Destination) -> str:
        new = text[:end]
        for pair in reversed(pairs):
            new = new[: pair.start()] + _pair_at(place, pair) + new[pair.end() :]
        return (new[start:] + missing(place)).strip()

    return WrittenAddress(start, end, driver, _parts(pairs), pointed_at)


def _pair_at(place: Destination, pair: re.Match[str]) -> str:
    role, written = _role(pair), pair["value"]
    if role == "dropped":
        return ""
    mark = written[0] if written.startswith(("'", '"')) else ""
    old = written.strip("'\"")
    new = place.part(role, old)
    if role == "host" and (port := split_host(old).port) and old.endswith((f":{port}", f",{port}")):
        new += old[-len(port) - 1] + place.port
    if role == "password" and not mark and not re.fullmatch(r"[\w.-]*", new):
        mark = "'"
    return pair[0][: pair.start("value") - pair.start()] + mark + new + mark


def _missing_keywords(text: str, pairs: list[re.Match[str]], place: Destination) -> str:
    """A driver's own default for the host or port would be the developer's server again."""
    present, endpoint = set(map(_role, pairs)), _parts(pairs)
    wanted = {"host": "host"} if "host" not in present else {}
    if "port" not in present and (not endpoint.port or endpoint.host.startswith("/")):
        wanted["port"] = "port"
    if "dropped" in present and "database" not in present and place.database:
        wanted["database"] = "dbname"
    between = text[pairs[0].end() : pairs[1].start()] if pairs[1:] else " "
    if between.strip() == ",":
        return "".join(f", {key}={place.part(role, '')!r}" for role, key in wanted.items())
    separator = ";" if ";" in between or _DRIVER.search(text) else " "
    return "".join(f"{separator}{key}={place.part(role, '')}" for role, key in wanted.items())


def _hosts_and_ports(text: str) -> Iterator[WrittenAddress]:
    for found in _HOST_AND_PORT.finditer(text):
        # Two numbers are a time, or a container's published port.
        if not found[1].isdecimal():
            endpoint = Endpoint(found[1].strip("[]"), found[3])
            yield WrittenAddress(
                found.start(), found.end(), "", endpoint, partial(_host_and_port_at, found[2])
            )


def _host_and_port_at(between: str, place: Destination) -> str:
    return f"{url_host(place.host)}{between}{place.port}"


def _role(pair: re.Match[str]) -> str:
    key = pair["key"].lower().replace(" ", "_")
    return _ROLE_OF.get(key.removeprefix("--"), "")


def _parts(pairs: list[re.Match[str]]) -> Endpoint:
    values = {_role(pair): unquote(pair["value"].strip("'\"")) for pair in reversed(pairs)}
    host, port, _ = split_host(values.get("host", ""))
    return Endpoint(host, values.get("port", port), values.get("database", ""))
