"""The part of the `migrations` guard that runs `migrations.check`: do the models match the migrated database?"""

from dataclasses import replace

from gate.engine.experiments import Experiment, Step
from gate.engine.results import Check, Finding, Outcome
from gate.guards.context import GuardContext, note
from gate.project.config import CONFIG_NAME
from gate.system.digest import digest_of
from gate.system.errors import BrokenEnvironment

_WHY = "Tests often build their tables from the models, while production has only what the migrations made."
_FIX = "Write the missing migration, commit it, then run: gate try"


def drift(context: GuardContext, command: str) -> Finding:
    """The baseline's command runs too where the work changed it. A failure that is not new only warns."""
    session = context.session
    check = session.once(
        ("migrations check", command), lambda: session.run_command("migrations check", command)
    )
    if not check.problem:
        return note("the models and the migrations agree")
    session.stack.ensure_alive()
    if check.broken:
        raise BrokenEnvironment.of(check.problem)
    problem = replace(check.problem, why=_WHY, fix=_FIX)
    if _failed_before(context, check):
        return Finding("warn", replace(problem, error=f"{problem.error}, as it did on the baseline"))
    current = context.project.config.migrations_check
    if command == current:
        return Finding("block", problem)
    problem = replace(problem, error=f"{problem.error}, and {CONFIG_NAME} no longer runs it")
    return Finding("block", problem, digest=digest_of(["migrations", command, current]))


def _failed_before(context: GuardContext, check: Check) -> bool:
    if not context.comparable:
        return False
    control = Experiment("migrations check on the baseline", context.base, {}, [Step.command(check.command)])
    seen = context.experiments.run(control)
    # A baseline that cannot be migrated at all shows nothing about its models.
    ran = [each for each in seen.checks if each.log_digest and each.exit_code == check.exit_code]
    return bool(ran) and seen.outcome is Outcome.FAILED
