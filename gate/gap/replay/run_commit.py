"""Running one commit's check, and the commands of the entries that became done in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from gate.engine.feature_run import run_feature
from gate.engine.pipeline import prepare
from gate.engine.results import Check, FeatureResult, Outcome
from gate.engine.session import Session
from gate.gap.replay.missing_dependencies import Excuses
from gate.project.feature import Feature
from gate.project.record import ClaimOutcome


class Replayed(NamedTuple):
    outcome: ClaimOutcome
    cause: str | None = None
    commands: tuple[str, ...] = ()
    log: str | None = None
    notes: tuple[str, ...] = ()


def together(verdicts: Iterable[Replayed]) -> Replayed:
    """A missing tool does not hide a real failure beside it, and nothing run proves nothing."""
    parts = list(verdicts) or [Replayed("undecided", "nothing to run: no check, and no command in the entry")]
    worst = min(parts, key=lambda part: ("refuted", "undecided", "confirmed").index(part.outcome))
    return worst._replace(commands=tuple(dict.fromkeys(c for part in parts for c in part.commands)))


class CommitRunner:
    """Raises BrokenEnvironment where the machine fails."""

    def __init__(self, session: Session, commit: str) -> None:
        self._session = session
        self._excuses = Excuses(session.project, commit)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"replayed without {name}: {reason}" for name, reason in self._session.stack.absent.items()
        )

    def project(self, checks: Sequence[str]) -> Iterator[Replayed]:
        for check in prepare(self._session, checks, may_lack=True):
            yield (verdict := self._of(check))
            if verdict.outcome == "refuted":
                return

    def feature(self, feature: Feature) -> Iterator[Replayed]:
        """By what a machine can check: nobody is there to sign anything off."""
        result = FeatureResult(feature)
        run_feature(self._session, result)
        if problem := result.obstacle:
            excuse = self._excuses.for_output(problem.tail)
            yield (
                Replayed("undecided", excuse, log=problem.log)
                if excuse
                else self._failed(problem.headline, problem.log)
            )
        for item in result.required:
            if item.check:
                yield self._of(replace(item.check, problem=item.problem))
            elif item.status in ("proven", "failed"):
                yield self._failed(item.detail) if item.problem else Replayed("confirmed")

    def _of(self, check: Check) -> Replayed:
        self._session.require_own_code()
        failure = _failure(check)
        if not failure:
            return Replayed("confirmed", None, (check.shown,))
        self._session.stack.ensure_alive()
        if check.broken:
            return Replayed("undecided", failure, (check.shown,), check.log)
        if excuse := self._excuses.for_output(self._said_by(check)):
            return Replayed("undecided", f"`{check.shown}`: {excuse}", (check.shown,), check.log)
        return self._failed(failure, check.log)._replace(commands=(check.shown,))

    def _failed(self, cause: str, log: str | None = None) -> Replayed:
        if absent := self._session.stack.absent:
            return Replayed("undecided", f"without the service {', '.join(absent)}: {cause}", log=log)
        return Replayed("refuted", cause, log=log)

    def _said_by(self, check: Check) -> str:
        """Where every test was skipped, the reasons count too: runners do not print them unasked."""
        tests = check.tests
        reasons = [case.message for case in tests.cases] if tests and not tests.passed + tests.failed else []
        return "\n".join([self._session.runner.output_of(check)[-1_000_000:], *reasons])


def _failure(check: Check) -> str | None:
    tests = check.tests
    if check.problem:
        counts = f" ({tests.summary})" if tests and tests.failed else ""
        return check.problem.error.removeprefix(f"{check.name}: ") + counts
    if not tests or check.outcome is Outcome.PASSED:
        return None
    if check.outcome is Outcome.NOTHING_RAN:
        return f"`{check.shown}` exited 0, but no test passed ({tests.summary})"
    return f"`{check.shown}` exited 0, but its tests did not all run and pass ({tests.summary})"
