"""One PostgreSQL server: the gate's connection to it, and the scratch databases made through that."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

import psycopg
from psycopg import sql

from gate.services.kinds.postgres.copy_database import copy_database
from gate.services.kinds.postgres.count_use import Meter
from gate.services.kinds.postgres.login import LIBPQ_VARIABLES, Login
from gate.services.kinds.postgres.statistics import Rows, Statistics
from gate.services.net import wait_until
from gate.services.shares import Address, Share, died
from gate.services.usage import Usage
from gate.system.errors import BrokenEnvironment
from gate.system.scratch import RunFolder

# Waiting mends none of these.
_REFUSALS = ("authentication failed", "no password supplied", "does not exist")
_numbers = itertools.count(1)


class Postgres:
    """Only ever creates, changes or drops databases that have the run's id in their name."""

    def __init__(self, service: str, login: Login, run: RunFolder) -> None:
        self.service = service
        self.login = login
        self._prefix = f"gate_{run.id}_"
        self._empty = "template1"
        self._idle: list[psycopg.Connection[Any]] = []

    def __enter__(self) -> Self:
        # libpq cannot be told to ignore the developer's PGSERVICE or PGHOSTADDR, which would beat our host.
        self._hidden = {
            name: os.environ.pop(name) for name in list(os.environ) if LIBPQ_VARIABLES.fullmatch(name)
        }
        return self

    def __exit__(self, *_: object) -> None:
        os.environ.update(self._hidden)
        while self._idle:
            self._idle.pop().close()

    def wait(self, running: Callable[[], bool], seconds: float) -> str | None:
        """Until a real query is answered. Returns what went wrong, if it never was."""
        failure: str | None = None

        def settled() -> bool:
            nonlocal failure
            try:
                self._idle.append(connection := self._connect())
                connection.execute("SELECT 1")
                failure = None
            except psycopg.Error as error:
                failure = _reason(error)
            refused = any(words in (failure or "") for words in _REFUSALS)
            return failure is None or refused or not running()

        wait_until(settled, seconds)
        return failure

    def adopt(self) -> None:
        """For a server of the run's own: worlds start from what its init scripts put in its database."""
        with suppress(BrokenEnvironment):
            for setting in ("fsync", "autovacuum"):
                self.query(sql.SQL("ALTER SYSTEM SET {} = off").format(sql.Identifier(setting)))
            self.query("SELECT pg_reload_conf()")
        # Another service may reconnect between our ending its session and the copy.
        for attempts_left in (2, 1, 0):
            self.disconnect(self.login.database)
            try:
                self._empty = self._copy(self.login.database)
                break
            except BrokenEnvironment:
                if not attempts_left:
                    raise
        self.freeze(self._empty)

    def drop_all(self) -> None:
        """For a server that outlives the run."""
        with suppress(BrokenEnvironment):
            self.drop(self._prefix)

    @contextmanager
    def share(self, kept: str | None) -> Iterator[Share]:
        database = Database(self, self._copy(kept or self._empty))
        try:
            yield database
        finally:
            database.stop_counting()
            if not database.kept:
                with suppress(BrokenEnvironment):
                    self.drop(database.name)

    def ensure_alive(self) -> None:
        self.query("SELECT 1")

    def query(self, statement: str | sql.Composed, values: Sequence[object] | None = None) -> Rows:
        with self._connection() as connection:
            cursor = connection.execute(statement, values)
            return cursor.fetchall() if cursor.description else []

    def visit(self, name: str, statement: str) -> Rows:
        """Asks inside a database. No rows if a check has dropped it, or shut us out."""
        with suppress(psycopg.Error), self._connect(dbname=name) as connection:
            return connection.execute(statement).fetchall()
        return []

    def disconnect(self, name: str) -> None:
        """Ends the sessions on a database. A session hands in its statistics as it goes."""
        end = (
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = %s AND pid <> pg_backend_pid() AND usename IS NOT NULL"
        )
        # Another role's session may not be ours to end.
        with suppress(BrokenEnvironment):
            wait_until(lambda: not self.query(end, [name]), 5, interruptible=False)

    def freeze(self, name: str) -> None:
        """A database cannot be copied while anybody is connected to it."""
        self.query(sql.SQL("ALTER DATABASE {} ALLOW_CONNECTIONS false").format(sql.Identifier(name)))
        self.disconnect(name)

    def drop(self, part_of_name: str) -> None:
        """Also those that a test runner derived from ours, such as Django's `test_<name>`."""
        for (name,) in self.query(
            "SELECT datname FROM pg_database WHERE strpos(datname, %s) > 0", [part_of_name]
        ):
            self.freeze(name)
            self.query(sql.SQL("DROP DATABASE IF EXISTS {}").format(sql.Identifier(name)))

    def _copy(self, template: str) -> str:
        name = f"{self._prefix}{next(_numbers):06d}"
        with self._connection() as connection:
            copy_database(connection, template, name)
        return name

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Any]]:
        """One to itself for each caller, so that one world's copying never holds up another's meter."""
        connection = None
        try:
            connection = self._idle_connection() or self._connect()
            yield connection
        except psycopg.Error as error:
            if connection is None or connection.broken:
                raise died(self.service, _reason(error)) from None
            raise BrokenEnvironment(
                f"the service {self.service} refused the gate: {_reason(error)}",
                why="Each feature gets a scratch database of its own, which the gate creates and drops.",
                fix=f"Mend that. The role needs to create databases: ALTER ROLE {self.login.user} CREATEDB",
            ) from None
        finally:
            if connection and not connection.closed:
                self._idle.append(connection)

    def _idle_connection(self) -> psycopg.Connection[Any] | None:
        """A check may have ended every session on the server, ours among them."""
        with suppress(IndexError):
            while True:
                connection = self._idle.pop()
                with suppress(psycopg.Error):
                    connection.execute("")
                    return connection
                connection.close()
        return None

    def _connect(self, **instead: str) -> psycopg.Connection[Any]:
        parameters: dict[str, Any] = {
            "connect_timeout": 10,
            **self.login.parameters,
            **instead,
            "client_encoding": "UTF8",
        }
        return psycopg.connect(autocommit=True, **parameters)


class Database(Share):
    def __init__(self, server: Postgres, name: str) -> None:
        super().__init__(server.service, replace(server.login, database=name).address())
        self.name = name
        self.kept = False
        self._server = server
        self._meter = Meter(server.service, Statistics(name, server.query, partial(server.visit, name)))

    def address_in_stack(self, host: str, ports: Sequence[int]) -> Address:
        return replace(self._server.login, host=host, port=str(ports[0]), database=self.name).address()

    def keep(self) -> str:
        self._server.freeze(self.name)
        self.kept = True
        return self.name

    def start_counting(self) -> None:
        self._meter.start()

    def stop_counting(self) -> None:
        self._meter.stop()

    def leave_app_alone(self) -> None:
        self._meter.leave_app_alone()

    def usage(self) -> Usage:
        return self._meter.usage(lambda: self._server.disconnect(self.name))


def _reason(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0].rpartition("failed: ")[2]
