"""What comes between the checkout and any verification: services, migrations, then the project's check."""

from collections.abc import Iterator, Sequence

from gate.engine import make
from gate.engine.results import Check
from gate.engine.session import Session
from gate.system.errors import BadRequest, BrokenEnvironment


def prepare(
    session: Session, checks: Sequence[str], jobs: int = 1, *, may_lack: bool = False
) -> Iterator[Check]:
    """Yields each command as it ends. Nothing follows a failed migration; the caller decides about the rest."""
    session.start_services(jobs, may_lack=may_lack)
    if migration := session.migrate():
        yield migration
        if not migration.passed:
            return
    for command in checks:
        yield session.run_command("check", command)
    session.trees.note_build_output()


def vetted(session: Session, check: Check) -> Check:
    """Raises where the check says more about the machine than about the work."""
    session.require_own_code()
    if problem := check.problem:
        session.stack.ensure_alive()
        if check.broken:
            raise BrokenEnvironment.of(problem)
    return check


def require_check_target(session: Session) -> None:
    command = session.project.config.check
    goals = make.goals_of(command)
    targets = session.runner.make_targets(session.workdir, session.workdir.project) if goals else None
    if targets is None:
        return
    for goal in goals:
        if not make.does_something(goal, targets):
            raise BadRequest(
                f"there is no `{goal}` target for `{command}` to run",
                file="Makefile",
                why="No feature is proven while the project's own diagnostics cannot run.",
                fix=f"Add a `{goal}` target that runs lint, types and tests (`gate init` writes one), or name "
                "another command as `check:` in gate.yaml.",
            )
