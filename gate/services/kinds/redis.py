"""`kind: redis`, for Redis and Valkey: a whole server for each world, since FLUSHALL knows no smaller part."""

import itertools
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from signal import SIGKILL
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from gate.project.config import Service
from gate.services.kinds.init_scripts import InitScripts
from gate.services.kinds.kind import (
    EXTERNAL_SECONDS,
    Container,
    ContainerSettings,
    Kind,
    Signs,
    Startup,
    port_in,
)
from gate.services.net import CLOSED_PORT, LOOPBACK, START_SECONDS, free_port, url_host, wait_until
from gate.services.pool import Pool
from gate.services.programs import daemon
from gate.services.shares import Address, Server, Share, counted, died, would_not_start
from gate.services.usage import Usage
from gate.system.errors import BrokenEnvironment
from gate.system.log import tail_of

_PORT = 6379
# What the gate, a driver's greeting or a health check sends.
_NO_USE = {"auth", "client", "command", "config", "echo", "hello", "info", "ping", "quit", "select"}


class Redis(Kind):
    title = "Redis"
    placeholders = ("host", "port", "password", "url")
    main_variables = ("REDIS_URL",)
    owned_variables = re.compile("REDIS_URL")
    signs = (Signs(r"rediss?|valkeys?", (_PORT, 6380)),)
    install = "install Redis or Valkey (`apt-get install redis-server`, `brew install valkey`)"
    data_folders = ("/bitnami/redis/data", "/bitnami/valkey/data")

    def find_program(self) -> Path | None:
        return next(
            (Path(path) for name in ("redis-server", "valkey-server") if (path := shutil.which(name))), None
        )

    def start_natively(self, service: Service, scripts: InitScripts, startup: Startup) -> Server:
        def start(_number: int) -> _Instance:
            instance = _Instance(service.name, LOOPBACK, free_port())
            folder = tempfile.mkdtemp(prefix="redis-", dir=startup.run.folder)
            argv = [
                str(self.find_program()),
                "--bind",
                LOOPBACK,
                "--port",
                str(instance.port),
                "--dir",
                folder,
            ]
            argv += ["--save", "", "--set-proc-title", "no"]
            process = startup.cleanup.enter_context(daemon(service.name, argv, startup.run, stop=SIGKILL))
            seconds = service.options.get("timeout", START_SECONDS)
            if (
                not wait_until(lambda: not process.running or instance.answers(), seconds)
                or not process.running
            ):
                raise would_not_start(service.name, f"{argv[0]} did not come up", tail_of(process.log))
            return instance

        return _Servers.of(Pool(start))

    def check_external(self, env: Mapping[str, str]) -> str | None:
        if not (missing := super().check_external(env)):
            _Instance.from_url("", env["REDIS_URL"])
        return missing

    def attach_external(self, service: Service, env: Mapping[str, str], startup: Startup) -> Server:
        """The run takes a numbered database that is empty, and is not the URL's own."""
        given = _Instance.from_url(service.name, env["REDIS_URL"])
        startup.backend.secrets.add(given.password)
        if not wait_until(given.answers, service.options.get("timeout", EXTERNAL_SECONDS)):
            fix = "Start the server that REDIS_URL names, or correct it."
            raise would_not_start(service.name, f"no answer from {given.host}:{given.port}", fix=fix)
        if not (free := set(range(16)) - {given.database, *given.databases_in_use()}):
            raise would_not_start(
                service.name, "none of its 16 databases is empty", fix="Empty one, or use another server."
            )
        instance, turn = replace(given, database=max(free)), threading.RLock()
        if startup.jobs > 1:
            startup.backend.notes.append(
                f"{service.name} is one external server, so features take turns with it."
            )

        @contextmanager
        def borrow() -> Iterator[_Instance]:
            with turn:
                yield instance

        return _Servers(borrow, lambda: [instance])

    def closed_address(self) -> Address:
        return _Instance("", LOOPBACK, int(CLOSED_PORT)).address()

    def own_ports(self, service: Service, settings: ContainerSettings) -> list[int]:
        return [port_in(settings.option("--port") or settings.variable("REDIS_PORT_NUMBER")) or _PORT]

    def attach_container(self, service: Service, container: Container, startup: Startup) -> Server:
        servers = _Servers.of(Pool(lambda number: _instance_in(container.twin(number), service)))
        startup.backend.once_prepared.append(servers.adopt)
        return servers


class _Key(NamedTuple):
    database: int
    name: bytes
    milliseconds: int
    """That it has left to live. 0 is for ever."""
    content: bytes


@dataclass(frozen=True)
class _Instance:
    service: str
    host: str
    port: int
    user: str = ""
    password: str = ""
    database: int | None = None
    """None where the whole server is the run's."""
    scheme: str = "redis"
    container: str | None = None

    @classmethod
    def from_url(cls, service: str, text: str) -> "_Instance":
        with suppress(ValueError):
            url = urlsplit(text)
            if url.scheme in ("redis", "rediss") and url.hostname:
                user, password = unquote(url.username or ""), unquote(url.password or "")
                return cls(
                    service,
                    url.hostname,
                    url.port or _PORT,
                    user,
                    password,
                    int(url.path[1:] or 0),
                    url.scheme,
                )
        raise BrokenEnvironment(
            "REDIS_URL is not a Redis URL",
            why="With `backend: external` the gate uses an empty database of the server that it names.",
            fix="Write it as redis://HOST:PORT/NUMBER, with any `:PASSWORD@` before the host.",
        )

    def address(self) -> Address:
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@" if self.password else ""
        url = f"{self.scheme}://{login}{url_host(self.host)}:{self.port}"
        fields = {"host": self.host, "port": str(self.port), "user": self.user, "password": self.password}
        if self.database is not None:
            fields["database"] = str(self.database)
            url += f"/{self.database}"
        return Address(fields | {"url": url}, {_PORT: self.port}, {"REDIS_URL": url})

    @contextmanager
    def client(self, database: int | None = None) -> Iterator[Any]:
        import redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        number = (self.database or 0) if database is None else database
        url = replace(self, database=number).address().fields["url"]
        try:
            with redis.Redis.from_url(
                url, protocol=2, socket_timeout=30, retry=Retry(NoBackoff(), 0)
            ) as client:
                yield client
        except redis.RedisError as error:
            raise died(self.service, str(error)) from None

    def answers(self) -> bool:
        with suppress(BrokenEnvironment), self.client() as client:
            return bool(client.ping())
        return False

    def databases_in_use(self) -> list[int]:
        with self.client() as client:
            return [int(name.removeprefix("db")) for name in client.info("keyspace")]

    def commands(self) -> int:
        with self.client() as client:
            calls = client.info("commandstats").items()
        return sum(seen["calls"] for name, seen in calls if re.split("[_|]", name)[1] not in _NO_USE)

    def keys(self) -> list[_Key]:
        keys = []
        for number in self.databases_in_use() if self.database is None else [self.database]:
            with self.client(number) as client:
                keys += [
                    _Key(number, name, max(0, client.pttl(name)), client.dump(name))
                    for name in client.scan_iter()
                ]
        return [key for key in keys if key.content]

    def reset_to(self, keys: Sequence[_Key]) -> None:
        with self.client() as client:
            client.execute_command("FLUSHALL" if self.database is None else "FLUSHDB")
        for number, some in itertools.groupby(keys, lambda key: key.database):
            with self.client(number) as client, client.pipeline(transaction=False) as pipeline:
                for key in some:
                    pipeline.restore(key.name, key.milliseconds, key.content, replace=True)
                pipeline.execute()


def _instance_in(container: Container, service: Service) -> _Instance:
    """An image may ignore the password that its environment names, so none is tried too."""
    settings = container.settings
    settings = settings._replace(command=[*settings.command, settings.env.get("REDIS_ARGS", "")])
    files = "\n".join(map(settings.read, re.findall(r"/\S+\.conf", " ".join(settings.command))))
    told = [settings.option("--requirepass"), *re.findall(r'(?m)^requirepass "?([^"\n]*)', files)]
    passwords = [
        "",
        *told,
        *(value for name, value in settings.env.items() if "PASS" in name and "_FILE" not in name),
    ]
    passwords.append(settings.variable("REDIS_PASSWORD", "VALKEY_PASSWORD"))
    port = container.published[container.own_ports[0]]
    logins = [
        _Instance(service.name, container.host, port, password=password, container=container.name)
        for password in dict.fromkeys(passwords)
    ]
    container.wait(
        lambda: any(login.answers() for login in logins), "answer to PING with any password that it names"
    )
    return next(login for login in logins if login.answers())


class _Servers:
    def __init__(
        self,
        borrow: Callable[[], AbstractContextManager[_Instance]],
        instances: Callable[[], list[_Instance]],
    ) -> None:
        self._borrow, self._instances = borrow, instances
        self._contents: dict[str | None, list[_Key]] = {None: []}

    @classmethod
    def of(cls, pool: Pool[_Instance]) -> "_Servers":
        with pool.borrow():
            return cls(pool.borrow, lambda: pool.items)

    def adopt(self) -> None:
        """Worlds start from what the compose file's jobs have stored."""
        self._contents[None] = self._instances()[0].keys()

    @contextmanager
    def share(self, kept: str | None) -> Iterator[Share]:
        with self._borrow() as instance:
            instance.reset_to(self._contents[kept])
            try:
                yield _Keys(instance, self._contents)
            finally:
                with suppress(BrokenEnvironment):
                    instance.reset_to([])

    def ensure_alive(self) -> None:
        for instance in self._instances():
            if not instance.answers():
                raise died(instance.service, "it no longer answers PING")


class _Keys(Share):
    def __init__(self, instance: _Instance, contents: dict[str | None, list[_Key]]) -> None:
        super().__init__(instance.service, instance.address())
        self.container = instance.container
        self._instance, self._contents = instance, contents
        self.start_counting()

    def address_in_stack(self, host: str, ports: Sequence[int]) -> Address:
        return replace(self._instance, host=host, port=ports[0]).address()

    def keep(self) -> str:
        self._contents[name := str(len(self._contents))] = self._instance.keys()
        return name

    def start_counting(self) -> None:
        self._before = self._instance.commands()
        self._after: int | None = None

    def stop_counting(self) -> None:
        # `usage` asks again, and is the one to report a dead server.
        with suppress(BrokenEnvironment):
            self._after = self._instance.commands() if self._after is None else self._after

    def usage(self) -> Usage:
        after = self._instance.commands() if self._after is None else self._after
        # CONFIG RESETSTAT starts the count again.
        return counted(self.service, "commands", after - self._before if after >= self._before else after)
