"""One MySQL server: the scratch databases on it, and which statements each of them gets."""

import itertools
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any

import pymysql

from gate.services.kinds.mysql.copy_database import copy_database, quoted
from gate.services.kinds.mysql.login import MySqlLogin
from gate.services.net import LOOPBACK, wait_until
from gate.services.relay import Relay, relay_to
from gate.services.shares import Address, Share, counted, died
from gate.services.usage import Usage
from gate.system.errors import BrokenEnvironment
from gate.system.scratch import RunFolder

_ACCESS_DENIED = 1045
_LOST = (2002, 2003, 2006, 2013)
# By part of the name, so that the `test_<name>` a test runner makes for itself counts too.
_STATEMENTS = """
    SELECT LEFT(CONVERT(argument USING utf8mb4), 200) FROM mysql.general_log
    WHERE command_type IN ('Query', 'Execute') AND event_time >= %s AND thread_id IN (
        SELECT thread_id FROM (SELECT DISTINCT thread_id FROM mysql.general_log WHERE LOCATE(%s, argument)) sessions)
"""
# What a driver says on connecting, and a pool to keep its connections alive.
_GREETING = re.compile(
    r"\s*(/\*.*?\*/)?\s*((SET|USE|BEGIN|START|COMMIT|ROLLBACK|DO)\b|SHOW (\w+ )?(VARIABLES|WARNINGS|COLLATION)"
    r"|SELECT\s+(1\b(?!.*FROM)|@@|\$\$|(VERSION|DATABASE|CONNECTION_ID)\(|CAST\('test))",
    re.IGNORECASE | re.DOTALL,
)
_numbers = itertools.count(1)


class MySqlServer:
    """Only ever creates or drops databases that have the run's id in their name."""

    def __init__(self, service: str, admin: MySqlLogin, run: RunFolder) -> None:
        self.service, self._admin = service, admin
        self.login = admin
        """The one that commands get."""
        self._prefix = f"gate_{run.id}_"
        self._empty: str | None = None
        self._has_log = False
        self._open_worlds = 0
        self._lock = threading.Lock()

    def wait(self, running: Callable[[], bool], seconds: float) -> str | None:
        """Until it takes our login. Returns what went wrong, if it never did."""
        failure: str | None = None

        def settled() -> bool:
            nonlocal failure
            try:
                self._connect().close()
            except (pymysql.MySQLError, OSError) as error:
                failure = str(error.args[-1])
                return error.args[0] == _ACCESS_DENIED or not running()
            failure = None
            return True

        wait_until(settled, seconds)
        return failure

    def adopt(self, user: MySqlLogin) -> None:
        """For a server of the run's own. Worlds start from `user`'s database, and its statements are logged."""
        self.login = user
        if user.database:
            self._empty = self._copy(user.database)
        with self.cursor() as cursor:
            cursor.execute("SELECT host FROM mysql.user WHERE user = %s AND user <> 'root'", [user.user])
            for (host,) in cursor.fetchall():
                cursor.execute(f"GRANT ALL ON `%%{self._prefix}%%`.* TO %s@%s", [user.user, host])
            cursor.execute("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 'ON'")
        self._has_log = True

    @contextmanager
    def share(self, kept: str | None) -> Iterator[Share]:
        with self._counted_as_open(), ExitStack() as opened:
            name = self._copy(kept or self._empty)
            relay = (
                None if self._has_log else opened.enter_context(relay_to((self.login.host, self.login.port)))
            )
            database = _Database(self, name, relay)
            try:
                yield database
            finally:
                if not database.kept:
                    self.drop(name)

    def ensure_alive(self) -> None:
        self.query("SELECT 1")

    def drop(self, part_of_name: str | None = None) -> None:
        """By default all of the run's. Also those that a test runner derived from ours."""
        part = part_of_name or self._prefix
        with suppress(BrokenEnvironment), self.cursor() as cursor:
            cursor.execute("SELECT id FROM information_schema.processlist WHERE LOCATE(%s, db)", [part])
            # An open transaction would hold up the drop.
            for (session,) in cursor.fetchall():
                with suppress(pymysql.OperationalError):
                    cursor.execute("KILL %s", [session])
            cursor.execute(
                "SELECT schema_name FROM information_schema.schemata WHERE LOCATE(%s, schema_name)", [part]
            )
            for (name,) in cursor.fetchall():
                cursor.execute(f"DROP DATABASE {quoted(name)}")

    def query(self, statement: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            cursor.execute(statement, values)
            return list(cursor.fetchall())

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        try:
            with self._connect() as connection, connection.cursor() as cursor:
                if self._has_log:
                    cursor.execute("SET sql_log_off = 1")
                yield cursor
        except pymysql.MySQLError as error:
            if error.args[0] in _LOST:
                raise died(self.service, str(error.args[-1])) from None
            raise BrokenEnvironment(
                f"the service {self.service} refused the gate: {error.args[-1]}",
                why="Each feature gets a scratch database of its own, which the gate creates and drops.",
                fix=f"Mend that. The user needs: GRANT ALL ON `%gate\\_%`.* TO {self._admin.user}",
            ) from None

    @contextmanager
    def _counted_as_open(self) -> Iterator[None]:
        """The log is read whole each time, so it is emptied whenever nobody needs it."""
        with self._lock:
            if self._has_log and not self._open_worlds:
                self.query("TRUNCATE mysql.general_log")
            self._open_worlds += 1
        try:
            yield
        finally:
            with self._lock:
                self._open_worlds -= 1

    def _copy(self, template: str | None) -> str:
        name = f"{self._prefix}{next(_numbers):06d}"
        with self.cursor() as cursor:
            if template:
                copy_database(cursor, template, name)
            else:
                cursor.execute(f"CREATE DATABASE {quoted(name)}")
        return name

    def _connect(self) -> Any:
        admin = self._admin
        return pymysql.connect(
            host=admin.host,
            port=admin.port,
            user=admin.user,
            password=admin.password.encode(),
            autocommit=True,
        )


class _Database(Share):
    """Without the server's log, a relay counts connections."""

    def __init__(self, server: MySqlServer, name: str, relay: Relay | None) -> None:
        self._login = replace(server.login, database=name)
        reached = replace(self._login, host=LOOPBACK, port=relay.port) if relay else self._login
        super().__init__(server.service, reached.address())
        self._server, self._relay = server, relay
        self.kept = False
        self.start_counting()

    def address_in_stack(self, host: str, ports: Sequence[int]) -> Address:
        return replace(self._login, host=host, port=ports[0]).address()

    def keep(self) -> str:
        self.kept = True
        return self._login.database

    def start_counting(self) -> None:
        self._usage: Usage | None = None
        if self._relay:
            self._relay.reset()
        else:
            ((self._since,),) = self._server.query("SELECT NOW(6)")

    def stop_counting(self) -> None:
        # `usage` asks again, and is the one to report a dead server.
        with suppress(BrokenEnvironment):
            self._usage = self.usage()

    def usage(self) -> Usage:
        if self._usage:
            return self._usage
        if self._relay:
            return counted(self.service, "connections", self._relay.connections)
        heard = [
            text or "" for (text,) in self._server.query(_STATEMENTS, [self._since, self._login.database])
        ]
        usage = counted(self.service, "statements", sum(not _GREETING.match(text) for text in heard))
        return (
            usage._replace(summary=f"{usage.summary} (it only connected)")
            if heard and not usage.used
            else usage
        )
