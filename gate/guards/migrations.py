"""Migrations must match the models, and go up, down and up again: a leftover type fails only the second time."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import Finding
from gate.guards.context import GuardContext, note
from gate.guards.schema_drift import drift
from gate.project.config import CONFIG_NAME, Migrations
from gate.system.errors import BrokenEnvironment, Problem

_WHY = "A release that cannot be rolled back and applied again is found out in production."
# Where the database being migrated has a part too, PostgreSQL lists that first.
_HELD_BY_A_COPY = re.compile(r"DETAIL: +\d+ objects? in database gate_")


def inspect(context: GuardContext) -> Iterator[Finding]:
    if not context.check:
        return
    config = context.project.config
    for command in dict.fromkeys((config.migrations_check, context.baseline_config.migrations_check)):
        if command:
            yield drift(context, command)
    if migrations := config.migrations:
        yield context.session.once(migrations, lambda: _round_trip(context, migrations))


def _round_trip(context: GuardContext, migrations: Migrations) -> Finding:
    session = context.session
    if not migrations.down:
        return note(f"reversibility was not checked: `migrations` in {CONFIG_NAME} has no `down`")
    if not session.migrated_ours:
        return _unchecked(
            "`up` was not seen to use any of the gate's services",
            "It may have migrated a database of your own, which `down` would wipe.",
            f"Put the database under `services` in {CONFIG_NAME}, and have the migrations read DATABASE_URL.",
        )
    steps = (
        ("migrations down", migrations.down, "Mend the down migration"),
        ("migrations up again", migrations.up, "Have `down` remove all that `up` creates, types included"),
    )
    # The run's first `up`, on an empty database, made this world's template.
    with session.service_env(app=False) as service_env:
        for name, command, fix in steps:
            check = session.runner.run(name, command, session.workdir, service_env.env)
            if check.problem:
                session.stack.ensure_alive()
                if check.broken:
                    raise BrokenEnvironment.of(check.problem)
                if _HELD_BY_A_COPY.search(check.tail):
                    return _unchecked(
                        "`down` drops a role in which the gate's other copies of the database have a part",
                        "Roles belong to the whole server, so this failure says nothing about the migration.",
                        "Create the role only if it is missing, and leave it there in `down`.",
                    )
                return Finding("block", replace(check.problem, why=_WHY, fix=f"{fix}, then run: gate try"))
    return note("migrations went up, down and up again")


def _unchecked(cause: str, why: str, fix: str) -> Finding:
    return Finding("warn", Problem(f"reversibility was not checked: {cause}", why, fix))
