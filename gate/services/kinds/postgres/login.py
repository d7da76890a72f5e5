"""How to reach one database, as a URL, as PG* variables and as a connection's parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from gate.services.net import url_host
from gate.services.shares import Address
from gate.system.errors import BrokenEnvironment

# Spelt out, as PG is also the start of names that libpq has never heard of.
LIBPQ_VARIABLES = re.compile(
    r"PG(HOST|HOSTADDR|PORT|DATABASE|USER|PASSWORD|PASSFILE|SERVICE|SERVICEFILE|OPTIONS"
    r"|SSL\w+|REQUIRE\w+|CHANNELBINDING|GSS\w+|TARGETSESSIONATTRS|LOADBALANCEHOSTS|CLUSTER)"
)
_VARIABLES = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "password": "PGPASSWORD"}
_OPTIONS = {key: f"PG{key.upper()}" for key in ("sslmode", "sslrootcert", "sslcert", "sslkey", "passfile")}


@dataclass(frozen=True)
class Login:
    host: str
    port: str
    user: str
    password: str = field(repr=False)
    database: str
    options: Mapping[str, str] = field(default_factory=dict)
    scheme: str = "postgresql"
    foreign: str = ""
    """The URL's options that are another driver's, such as Prisma's `schema=public`."""
    lacks_tls: bool = False

    @classmethod
    def from_url(cls, url: str, env: Mapping[str, str]) -> "Login":
        """PG* variables supply what the URL leaves out. A driver's name after the scheme is kept."""
        import psycopg
        from psycopg.conninfo import conninfo_to_dict

        scheme, _, rest = url.partition("://")
        rest, foreign = _without_foreign_options(rest)
        try:
            plain = conninfo_to_dict(f"{scheme.partition('+')[0]}://{rest}")
        except psycopg.Error:
            # The library's message would quote the password.
            raise BrokenEnvironment(
                "DATABASE_URL is not a PostgreSQL URL",
                why="With `backend: external` the gate makes its scratch databases on the server it names.",
                fix="Write it as postgresql://USER@HOST:PORT/DATABASE, with any `:PASSWORD` after the user,"
                " each part URL-escaped.",
            ) from None
        parts = {key: env[name] for key, name in (_VARIABLES | _OPTIONS).items() if env.get(name)}
        parts |= {key: str(value) for key, value in plain.items()}
        host, port, user, password = (parts.pop(key, "") for key in _VARIABLES)
        database = parts.pop("dbname", env.get("PGDATABASE", user or "postgres"))
        scheme = scheme if "+" in scheme else cls.scheme
        return cls(host, port or "5432", user, password, database, parts, scheme, foreign)

    @property
    def parameters(self) -> dict[str, str]:
        named = {key: getattr(self, key) for key in _VARIABLES}
        return {
            key: value for key, value in {**named, "dbname": self.database, **self.options}.items() if value
        }

    @property
    def secrets(self) -> set[str]:
        """`postgres:postgres` hides nothing, and masking the word would garble reports."""
        if self.password in (self.user, self.database):
            return set()
        return {self.password, quote(self.password, safe="")}

    @property
    def url(self) -> str:
        who = ":".join(quote(part, safe="") for part in (self.user, self.password)).removesuffix(":")
        on_socket = self.host.startswith("/") or not self.host
        where = "" if on_socket else f"{url_host(self.host)}:{self.port}"
        query = {"host": self.host, "port": self.port} if on_socket else {}
        options = urlencode({k: v for k, v in {**query, **self.options}.items() if v}, quote_via=quote)
        options = "&".join(filter(None, [options, self.foreign]))
        path = quote(self.database, safe="")
        return f"{self.scheme}://{who}{'@' if who else ''}{where}/{path}{'?' if options else ''}{options}"

    def address(self) -> Address:
        fields = {key: getattr(self, key) for key in (*_VARIABLES, "database", "url")}
        variables = {name: self.parameters.get(key) for key, name in (_VARIABLES | _OPTIONS).items()}
        standard = {"DATABASE_URL": self.url, "PGDATABASE": self.database}
        standard |= {name: value for name, value in variables.items() if value}
        if self.lacks_tls:
            # For drivers that demand TLS by default. Not in the URL, where asyncpg's dialect would refuse it.
            standard["PGSSLMODE"] = "disable"
        return Address(fields, {}, standard)


def _without_foreign_options(url: str) -> tuple[str, str]:
    """libpq refuses an option that it does not know."""
    import psycopg

    login, at, place = url.partition("@") if "@" in url.partition("/")[0] else ("", "", url)
    place, _, query = place.partition("?")
    known = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    own = [pair for pair in query.split("&") if pair.partition("=")[0] in known]
    foreign = [pair for pair in query.split("&") if pair not in own]
    return f"{login}{at}{place}?{'&'.join(own)}", "&".join(foreign)
