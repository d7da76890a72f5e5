"""PostgreSQL's own statistics on one database, and when they show that a client ran a statement.

The count of transactions cannot say. Connecting is one, autovacuum and idle sessions add more, and a
session hands in its figures up to ten seconds late, so an app's start-up would land in the count.
So a statement is known by one of two things that nothing else can cause:

- an open session shows a statement that it did not show before;
- a session that began after counting did has ended, and the time spent in statements has grown.
"""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gate.services.net import wait_until

Rows = list[tuple[Any, ...]]
Query = Callable[[str, Sequence[object] | None], Rows]

# By part of the name, so that the `test_<name>` a test runner makes for itself counts too.
_OPEN = """
    SELECT pid, query_start::text, left(query, 40), extract(epoch FROM clock_timestamp() - state_change)
    FROM pg_stat_activity
    WHERE strpos(datname, %s) > 0 AND usename IS NOT NULL
      AND coalesce(backend_type, 'client backend') = 'client backend'
"""
_TOTALS = """
    SELECT coalesce(sum(xact_commit + xact_rollback), 0), coalesce(sum({}), 0), coalesce(sum({}), 0),
           coalesce(sum(tup_inserted + tup_updated + tup_deleted), 0) + count(*) - 1
    FROM pg_stat_database WHERE strpos(datname, %s) > 0
"""
_TABLES = """
    SELECT pg_backend_pid(), count(*), coalesce(sum(seq_scan + coalesce(idx_scan, 0)), 0)
    FROM pg_stat_user_tables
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
    changes: int = 0
    """Rows written, the catalog's among them, and databases derived from this one."""

    @property
    def may_report_late(self) -> bool:
        return any(began is not None for began in self.statements.values())


class Tables(NamedTuple):
    number: int = 0
    scans: int = 0


def shows_use(start: Sample, window: Sequence[Sample]) -> bool:
    """Whether a client ran a statement within consecutive samples, taken since `start`."""
    first, last = window[0], window[-1]
    if spoke(start, last):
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


def spoke(start: Sample, now: Sample) -> bool:
    return any(began and began != start.statements.get(pid) for pid, began in now.statements.items())


class Statistics:
    """`query` asks from another database. `visit` asks in this one, and has no rows if it cannot get in."""

    def __init__(self, database: str, query: Query, visit: Callable[[str], Rows]) -> None:
        self._database = database
        self._query = query
        self._visit = visit
        self._visits = 0
        self.version, self.tracking = query(_ABILITIES, None)[0]

    def settle(self) -> None:
        """A request has been answered, but the app may still be handing its connection back."""
        wait_until(lambda: all(idle is None or idle > _QUIET_SECONDS for *_, idle in self._open()), 0.5)

    def sample(self) -> Sample:
        # In this order: a session that is no longer listed has handed in its figures.
        statements = {
            pid: "" if began and _PING.fullmatch(text) else began for pid, began, text, _ in self._open()
        }
        if self.version < 15:
            time.sleep(_COLLECTOR_LAG)
        columns = ("sessions", "active_time") if self.version >= 14 else ("0", "xact_commit + xact_rollback")
        transactions, sessions, busy, changes = self._query(_TOTALS.format(*columns), [self._database])[0]
        # A visit of ours is a session, with a transaction for connecting and one for asking.
        transactions, sessions = int(transactions) - 2 * self._visits, int(sessions) - self._visits
        return Sample(
            statements, transactions, sessions if self.version >= 14 else None, float(busy), int(changes)
        )

    def tables(self) -> Tables | None:
        """This adds to `busy`, so it must not fall between two samples that are compared."""
        for pid, number, scans in self._visit(_TABLES):
            self._visits += 1
            wait_until(lambda: pid not in {row[0] for row in self._open()}, 5)  # noqa: B023
            return Tables(number, int(scans))
        return None

    def _open(self) -> Rows:
        return self._query(_OPEN, [self._database])
