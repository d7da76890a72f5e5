"""`gate init --try`: running each candidate step in a clean checkout, to keep those that work."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

from gate.detect.check import Derived
from gate.engine.pipeline import prepare
from gate.engine.results import Check, Outcome
from gate.engine.session import Session, open_session
from gate.init.planned import Setup, Tried
from gate.project.config import Config
from gate.project.project import Project
from gate.system import globs
from gate.system.errors import GateError, Problem
from gate.system.git import Git
from gate.terminal.progress import Progress

_WHY = "No feature can be proven until `check` passes on a clean checkout."

Candidates = Callable[[Container[str]], Derived]
"""The steps to try, given the commands that have been ruled out."""


@dataclass
class _Attempt:
    check: Check
    changed: list[str]
    """The tracked files that it rewrote."""

    @property
    def works(self) -> bool:
        return self.check.outcome is Outcome.PASSED and not self.changed

    @property
    def has_failing_tests(self) -> bool:
        return (
            bool(self.check.tests and self.check.tests.failed) and not self.changed and not self.check.broken
        )

    @property
    def reason(self) -> str:
        if self.changed:
            return f"it changes tracked files: {', '.join(self.changed[:5])}"
        if self.check.broken and self.check.problem:
            return self.check.problem.error.rpartition("` ")[2]
        if self.has_failing_tests and self.check.tests:
            return f"it ends with {self.check.tests.summary}"
        return f"it {self.check.failure_reason}"

    @property
    def problem(self) -> Problem:
        if self.check.problem and not self.changed:
            fix = self.check.problem.fix.replace(
                "rehearse with `gate try`, commit, and claim again", "commit, and run `gate init --try` again"
            )
            return replace(
                self.check.problem, error=f"`{self.check.shown}`: {self.reason}", why=_WHY, fix=fix
            )
        fix = "Commit what it writes, or list those files under `volatile` in gate.yaml."
        if not self.changed:
            fix = "Make it run at least one test, and exit 0 only when they pass."
        return Problem(f"`{self.check.shown}`: {self.reason}", _WHY, fix, log=self.check.log)


def try_steps(
    project: Project, config: Config, candidates: Candidates, setup: Setup, progress: Progress
) -> bool:
    """Narrows the setup's steps to those worth keeping. Returns False where none could be tried."""
    head = project.git.head()
    # Whatever the settings say, a step that nobody has vouched for must not run in the user's tree.
    project = Project(project.git, project.root, project.list_file, replace(config, isolation="clean"))
    setup.tried = []
    try:
        with open_session(project, progress) as session:
            session.check_out(head)
            if problem := next(filter(None, (check.problem for check in prepare(session, ()))), None):
                raise GateError.of(replace(problem, fix="Mend `migrations` in gate.yaml."))
            _choose(session, candidates, setup)
            session.require_own_code()
    except GateError as error:
        setup.problem = replace(error.problem, fix=f"{error.problem.fix} Then run `gate init --try` again.")
        setup.exit_code, setup.check, setup.e2e = error.exit_code, [], []
        return False
    return True


def _choose(session: Session, candidates: Candidates, setup: Setup) -> None:
    attempts: dict[str, _Attempt] = {}
    ruled_out: set[str] = set()
    first = derived = candidates(ruled_out)
    while untried := [step for step in (*derived.check, *derived.e2e) if step.command not in attempts]:
        for step in untried:
            is_e2e = step in derived.e2e
            attempt = attempts[step.command] = _attempt(session, step.command, app=is_e2e)
            if not attempt.works and (is_e2e or not attempt.has_failing_tests):
                ruled_out.add(step.command)
        derived = candidates(ruled_out)
    if not derived.with_tests and first.with_tests:
        # A check that has lost its tests would pass on anything.
        ruled_out.discard(next(step.command for step in first.check if step.command in first.with_tests))
        derived = candidates(ruled_out)
    setup.check, setup.e2e = derived.check, derived.e2e
    kept = {step.command for step in (*setup.check, *setup.e2e)}
    setup.tried = [
        Tried(command, command in kept, "" if attempt.works else attempt.reason, attempt.check.log)
        for command, attempt in attempts.items()
    ]
    failing = (attempt for command, attempt in attempts.items() if command in kept and not attempt.works)
    setup.problem = next((attempt.problem for attempt in failing), None)


def _attempt(session: Session, command: str, *, app: bool) -> _Attempt:
    project = session.project
    check = session.run_command(command, command, app=app)
    if not check.passed:
        session.stack.ensure_alive()
    rewritten = session.tree.changed_files()
    if rewritten:
        # The next step is to see the commit, and not what this one made of it.
        Git(session.workdir.top).raw("checkout", "HEAD", "--", ".")
    changed = map(project.relative, rewritten)
    return _Attempt(check, [path for path in changed if not globs.matches(path, project.config.volatile)])
