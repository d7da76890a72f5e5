"""Experiments in real copies of a commit: the control, what `check` built, the time limit and the memo."""

from contextlib import ExitStack

import pytest

from gate.engine import experiments
from gate.engine.experiments import Effect, Experiment, Experiments, Step
from gate.engine.pipeline import prepare
from gate.engine.results import Outcome
from gate.engine.session import open_session
from gate.project.project import Project
from gate.terminal.progress import Progress
from tests.support.project import feature

IS_ONE = "grep -qx 1 value"
TWO = {"value": b"2\n"}


class Lab:
    """A run whose `check` has passed. Every command notes its name in a file outside the copies."""

    def __init__(self, repo, stack, check):
        self._runs = repo.root.parent / "runs"
        self._runs.touch()
        self.earlier = repo.commit(
            {"value": "0\n", "feature_list.json": [feature()], ".gitignore": "built\n"}
        )
        self.head = repo.commit({"value": "1\n", "gate.yaml": {"check": self.noted("check", check)}})
        session = stack.enter_context(open_session(Project.find(repo.root), Progress()))
        session.check_out(self.head)
        assert all(each.passed for each in prepare(session, [session.project.config.check]))
        self._runs.write_text("")
        self.experiments = Experiments(session, self.head)

    def noted(self, name, command):
        return f"echo {name} >> {self._runs}; {command}"

    def experiment(self, overlay, *commands, commit=None, **options):
        steps = [Step.command(self.noted("step", command)) for command in commands]
        return Experiment("trial", commit or self.head, overlay, steps, **options)

    def effect(self, overlay, command):
        return self.experiments.compare(self.experiment(overlay, command)).effect

    @property
    def runs(self):
        return self._runs.read_text().split()


@pytest.fixture
def lab(repo, monkeypatch):
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, repo.env[name])
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    with ExitStack() as stack:
        yield lambda check="true": Lab(repo, stack, check)


@pytest.mark.parametrize(
    ("overlay", "command", "effect", "runs"),
    [
        (TWO, IS_ONE, Effect.CAUSED_BY_CHANGE, 2),
        ({"value": None}, IS_ONE, Effect.CAUSED_BY_CHANGE, 2),
        ({"other": b""}, IS_ONE, Effect.NO_DIFFERENCE, 1),
        (TWO, "test -e never", Effect.CANNOT_TELL, 2),
    ],
)
def test_a_failure_counts_only_when_the_control_passes(lab, overlay, command, effect, runs):
    run = lab()

    assert (run.effect(overlay, command), run.runs) == (effect, ["step"] * runs)


def test_a_pass_in_another_copy_of_the_commit_serves_as_the_control(lab):
    run = lab()
    run.effect({"other": b""}, IS_ONE)

    assert (run.effect(TWO, IS_ONE), run.runs) == (Effect.CAUSED_BY_CHANGE, ["step", "step"])


def test_a_pass_on_another_commit_is_no_control(lab):
    run = lab()
    run.experiments.run(run.experiment({}, "grep -qx 0 value", commit=run.earlier))

    assert run.effect(TWO, "grep -qx 0 value") is Effect.CANNOT_TELL


def test_a_step_that_needs_what_check_builds_gets_it_from_the_altered_source(lab):
    run = lab("cp value built")

    assert run.effect({"other": b""}, "grep -qx 1 built") is Effect.NO_DIFFERENCE
    assert run.effect(TWO, "grep -qx 1 built") is Effect.CAUSED_BY_CHANGE


def test_check_is_not_run_for_a_step_that_needs_no_build(lab):
    run = lab("cp value built")

    assert (run.effect(TWO, IS_ONE), run.runs) == (Effect.CAUSED_BY_CHANGE, ["step", "step"])


def test_nothing_follows_from_a_copy_that_could_not_be_built(lab):
    run = lab(f"{IS_ONE} && touch built")

    assert run.effect(TWO, "test -e built") is Effect.CANNOT_TELL


def test_a_hang_is_cut_short_in_an_altered_copy_and_on_an_earlier_commit(lab, monkeypatch):
    monkeypatch.setattr(experiments, "_SECONDS_TO_START", 0.05)
    run, hangs = lab(), f"{IS_ONE} || sleep 600"

    for experiment in (run.experiment(TWO, hangs), run.experiment({}, hangs, commit=run.earlier)):
        assert run.experiments.run(experiment).outcome is Outcome.TIMED_OUT


def test_equal_experiments_run_once_whatever_they_are_called(lab):
    run = lab()
    first = run.experiment(TWO, IS_ONE)

    seen = run.experiments.run(first)
    assert run.experiments.run(Experiment("another name", run.head, dict(TWO), first.steps)) is seen
    assert run.runs == ["step"]

    assert run.experiments.run(run.experiment({"value": b"1\n"}, IS_ONE)).outcome is Outcome.PASSED
    assert run.runs == ["step", "step"]


def test_it_can_stop_at_the_first_failure(lab):
    run = lab()

    seen = run.experiments.run(run.experiment(TWO, IS_ONE, "true", keep_going=False))
    assert (seen.outcome, run.runs) == (Outcome.FAILED, ["step"])
