"""How to reach one MySQL database, as a URL and as variables."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from gate.services.net import url_host
from gate.services.shares import Address

PORT = 3306


@dataclass(frozen=True)
class MySqlLogin:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    database: str = ""

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> "MySqlLogin | None":
        with suppress(ValueError):
            if host := env.get("MYSQL_HOST"):
                port = int(env.get("MYSQL_PORT") or env.get("MYSQL_TCP_PORT") or PORT)
                password = env.get("MYSQL_PASSWORD") or env.get("MYSQL_PWD", "")
                return cls(host, port, env.get("MYSQL_USER") or "root", password)
            url = urlsplit(env.get("DATABASE_URL", ""))
            if url.scheme.startswith(("mysql", "mariadb")) and url.hostname:
                return cls(
                    url.hostname,
                    url.port or PORT,
                    unquote(url.username or "root"),
                    unquote(url.password or ""),
                )
        return None

    @property
    def secrets(self) -> set[str]:
        """`root:root` hides nothing, and masking the word would garble reports."""
        return set() if self.password in (self.user, self.database) else {self.password}

    def address(self) -> Address:
        who = ":".join(quote(part, safe="") for part in (self.user, self.password)).removesuffix(":")
        url = f"mysql://{who}@{url_host(self.host)}:{self.port}/{self.database}"
        fields = {key: str(getattr(self, key)) for key in ("host", "port", "user", "password", "database")}
        standard = {f"MYSQL_{key.upper()}": value for key, value in fields.items()}
        # The command-line client's own names. Without them it would go to the developer's port 3306.
        standard |= {"MYSQL_TCP_PORT": str(self.port), "MYSQL_PWD": self.password, "DATABASE_URL": url}
        return Address(fields | {"url": url}, {}, standard)
