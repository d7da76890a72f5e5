"""Whether a verification used its database, by PostgreSQL's own statistics.

The count of transactions cannot say. Connecting is one, autovacuum and idle sessions add more, and a
session hands in its figures up to ten seconds late, so an app's start-up would land in the count.
So use is one of two things that only a client's statement can cause:

- an open session shows a statement that it did not show before;
- a session that began after counting did has ended, and the time spent in statements has grown.
"""

import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gate.model.errors import BrokenEnvironment
from gate.model.usage import Usage
from gate.services.net import wait_until
from gate.services.parts import counted, unobserved

Query = Callable[[str, Sequence[object] | None], list[tuple[Any, ...]]]

# By part of the name, so that the `test_<name>` a test runner makes for itself counts too.
_OPEN = """
    SELECT pid, query_start::text, left(query, 40), extract(epoch FROM clock_timestamp() - state_change)
    FROM pg_stat_activity
    WHERE strpos(datname, %s) > 0 AND usename IS NOT NULL
      AND coalesce(backend_type, 'client backend') = 'client backend'
"""
_TOTALS = """
    SELECT coalesce(sum(xact_commit + xact_rollback), 0), coalesce(sum({}), 0), coalesce(sum({}), 0)
    FROM pg_stat_database WHERE strpos(datname, %s) > 0
"""
_ABILITIES = """
    SELECT current_setting('server_version_num')::int / 10000,
           current_setting('track_counts')::bool AND current_setting('track_activities')::bool
"""
_PING = re.compile(r"\s*(;|--[^\n]*|/\*.*\*/)?\s*")
_QUIET_SECONDS = 0.05
_COLLECTOR_LAG = 0.6
"""Before version 15 the totals come from another process, and are up to half a second old."""


class Sample(NamedTuple):
    statements: Mapping[int, str | None]
    """For each open session, when its last statement began. Empty after a ping, None before any."""
    transactions: int = 0
    sessions: int | None = 0
    """None before version 14."""
    busy: float = 0
    """Milliseconds spent in clients' statements. Before version 14, the transactions again."""

    @property
    def may_report_late(self) -> bool:
        return any(began is not None for began in self.statements.values())


def shows_use(start: Sample, window: Sequence[Sample]) -> bool:
    """Whether a client ran a statement within consecutive samples, taken since `start`."""
    first, last = window[0], window[-1]
    if _spoke(start, last):
        return True
    if last.busy <= first.busy:
        return False
    if not start.may_report_late:
        return True
    # The growth may be the late figures of a session that was open at the start.
    ended = {pid for sample in window for pid in sample.statements} - set(last.statements)
    if last.sessions is None:
        return not ended & set(start.statements)
    return last.sessions != first.sessions or bool(ended - set(start.statements))


def _spoke(start: Sample, now: Sample) -> bool:
    return any(began and began != start.statements.get(pid) for pid, began in now.statements.items())


class Meter:
    def __init__(self, service: str, database: str, query: Query) -> None:
        self._service = service
        self._database = database
        self._query = query
        self._version, self._tracking = query(_ABILITIES, None)[0]
        self._stopping = threading.Event()
        self._watcher: threading.Thread | None = None
        self._end: Sample | None = None
        self._begin(Sample({}, sessions=0 if self._version >= 14 else None))

    def start(self) -> None:
        self._stop_watching()
        # The ready check has been answered, but the app may still be handing its connection back.
        wait_until(lambda: all(idle is None or idle > _QUIET_SECONDS for *_, idle in self._open()), 0.5)
        self._begin(self._sample())
        self._stopping.clear()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def stop(self) -> None:
        self._stop_watching()
        if self._end is None:
            # `usage` asks again, and is the one to report a dead server.
            with suppress(BrokenEnvironment):
                self._end = self._observe()

    def usage(self, disconnect: Callable[[], None]) -> Usage:
        if not self._tracking:
            return unobserved(self._service, "track_counts or track_activities is off on the server")
        end = self._end or self._observe()
        if self._used and _spoke(self._start, end):
            disconnect()
            end = self._sample()
        before = self._window[0] if self._used else self._start
        sessions = max(0, (end.sessions or 0) - (before.sessions or 0))
        if not self._used:
            usage = counted(self._service, "transactions", 0, sessions=sessions)
            return usage._replace(summary=f"{usage.summary} (it only connected)") if sessions else usage
        # Opening a session takes a transaction of its own.
        transactions = max(1, end.transactions - before.transactions - sessions)
        return counted(self._service, "transactions", transactions, sessions=max(1, sessions))

    def _begin(self, start: Sample) -> None:
        self._start = start
        self._window = [start]
        self._used = False
        self._end = None

    def _watch(self) -> None:
        """Keeps late figures apart from new ones, and sees databases that are gone by the end."""
        pause = 0.02 if self._start.may_report_late else 0.1
        with suppress(BrokenEnvironment):
            while not self._used and not self._stopping.wait(pause):
                self._observe()

    def _stop_watching(self) -> None:
        self._stopping.set()
        if self._watcher:
            self._watcher.join()

    def _observe(self) -> Sample:
        sample = self._sample()
        if not self._used:
            # Three, as a session's end and its figures may fall on either side of a sample.
            self._window = [*self._window[-2:], sample]
            self._used = shows_use(self._start, self._window)
        return sample

    def _sample(self) -> Sample:
        # In this order: a session that is no longer listed has handed in its figures.
        statements = {
            pid: "" if began and _PING.fullmatch(text) else began for pid, began, text, _ in self._open()
        }
        if self._version < 15:
            time.sleep(_COLLECTOR_LAG)
        columns = ("sessions", "active_time") if self._version >= 14 else ("0", "xact_commit + xact_rollback")
        transactions, sessions, busy = self._query(_TOTALS.format(*columns), [self._database])[0]
        return Sample(
            statements, int(transactions), int(sessions) if self._version >= 14 else None, float(busy)
        )

    def _open(self) -> list[tuple[Any, ...]]:
        return self._query(_OPEN, [self._database])
