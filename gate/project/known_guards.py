"""The guards, cheapest first. A line here makes one run, and lets `gate.yaml` set it."""

from typing import NamedTuple


class Guard(NamedTuple):
    name: str
    """Its key under `guards:`."""
    module: str
    """Under `gate.guards`. It is imported only if the guard runs."""
    compares: bool = False
    """It needs a baseline that differs from HEAD."""
    runs_anyway: bool = False
    """Part of its work needs none."""
    settable: bool = True


GUARDS: tuple[Guard, ...] = (
    # The features' own runs.
    Guard("no-tests", "no_tests.guard"),
    # The services.
    Guard("services-used", "services_used"),
    Guard("migrations", "migrations"),
    # The text of the change.
    Guard("secrets", "secrets", compares=True),
    Guard("progress", "progress"),
    Guard("env-example", "env_example", compares=True),
    Guard("stubs", "stubs", compares=True),
    Guard("unwired", "unwired", compares=True),
    Guard("project-rules", "project_rules", settable=False),
    # The old bar.
    Guard("contract", "contract.guard"),
    Guard("rules", "rules.guard", compares=True),
    # Extra runs of the tests.
    Guard("snapshots", "snapshots"),
    Guard("canary", "canary.guard"),
    # Its traced copy serves the next two as their control.
    Guard("evidence", "evidence.guard", compares=True),
    Guard("tests-kept", "tests_kept.guard", compares=True, runs_anyway=True),
    Guard("fails-before", "fails_before.guard", compares=True, runs_anyway=True),
    Guard("flaky", "flaky"),
)
