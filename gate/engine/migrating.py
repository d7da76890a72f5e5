"""Whether `migrations.up` kept to the run's database. If it went elsewhere, so would every check after it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gate.engine.results import Check
from gate.project.config import CONFIG_NAME, Service
from gate.services.kinds.registry import KINDS
from gate.services.usage import Usage
from gate.system.errors import Problem

_COULD_NOT_CONNECT = re.compile(
    r"connection (to server .* failed|refused)|could not connect|can't (reach|connect to) .*server|ECONNREFUSED",
    re.IGNORECASE,
)


def held_to_our_database(check: Check, services: Sequence[Service], usage: Sequence[Usage]) -> Check:
    """`usage` has one entry for each service. A migration that failed for its own reasons stays a verdict."""
    by_kind = [(service.kind, seen.used) for service, seen in zip(services, usage, strict=True)]
    databases = [used for kind, used in by_kind if kind in KINDS and KINDS[kind].has_databases]
    if not databases or any(used is not False for used in databases) or ("other", True) in by_kind:
        return check
    if not check.passed and (check.broken or not _COULD_NOT_CONNECT.search(check.tail)):
        return check
    problem = Problem(
        f"migrations: `{check.shown}` was not seen to use the run's database",
        "It may have gone to a database of your own, and the checks would follow it there. None was run.",
        f"Have it read DATABASE_URL, or export the names that it reads under the service's `env` in {CONFIG_NAME}."
        " If there is nothing to migrate yet, remove `migrations` until there is.",
        tail=check.tail,
        log=check.log,
    )
    return replace(check, problem=problem, broken=True)
