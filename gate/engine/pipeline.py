"""The stages that come before any verification."""

from gate.engine import make
from gate.engine.session import Session
from gate.system.errors import BadRequest


def require_check_target(session: Session) -> None:
    command = session.project.config.check
    goals = make.goals_of(command)
    targets = session.runner.make_targets(session.workdir, session.workdir.project) if goals else None
    for goal in goals if targets is not None else ():
        if not make.does_something(goal, targets or {}):
            raise BadRequest(
                f"there is no `{goal}` target for `{command}` to run",
                file="Makefile",
                why="No feature is proven while the project's own diagnostics cannot run.",
                fix=f"Add a `{goal}` target that runs lint, types and tests (`gate init` writes one), or name "
                "another command as `check:` in gate.yaml.",
            )
