"""Whether a red `check` was red in the same way before the work began. Such a claim was no false one."""

import re

from gate.engine.experiments import Experiment, Experiments, Step
from gate.engine.results import Check, FeatureResult, Outcome, RunResult
from gate.engine.session import Session
from gate.project.feature import Feature

_DURATION = re.compile(r"\d+(\.\d+)?\s*m?s\b")
_LAST_LINES = 2


def note_red_baselines(session: Session, run: RunResult, check: Check) -> None:
    """Asks only at a feature's first claim, which is the one that the gap counts."""
    if check.name != "check" or check.outcome is not Outcome.FAILED:
        return
    experiments = Experiments(session, run.commit)
    for result in run.features:
        if not (baseline := _baseline_to_try(session, run, result, check)):
            continue
        experiment = Experiment("check on the baseline", baseline, {}, [Step.command(check.command)])
        result.red_baseline = any(_fails_alike(check, old) for old in experiments.run(experiment).checks)
        note = f"`{check.shown}` already failed in this way on the baseline, {baseline[:7]}: mend that first"
        if result.red_baseline and note not in run.notes:
            run.notes.append(note)


def _baseline_to_try(session: Session, run: RunResult, result: FeatureResult, check: Check) -> str | None:
    feature = result.feature
    is_first = not any(record.is_run for record in session.project.ledger.records("claim", feature.id))
    if not is_first or _is_its_own_failure(feature, check) or not result.baseline:
        return None
    return result.baseline.commit if result.baseline.commit != run.commit else None


def _is_its_own_failure(feature: Feature, check: Check) -> bool:
    """A test that was written first is red on the baseline too, and the feature was to make it pass."""
    commands = feature.contract.commands
    files = {test.file.rpartition("/")[2] for test in check.red_tests if test.file}
    return (
        not commands or check.command in commands or any(f in command for f in files for command in commands)
    )


def _fails_alike(now: Check, before: Check) -> bool:
    if before.outcome is not Outcome.FAILED:
        return False
    if failing := {test.name for test in now.red_tests}:
        return failing <= {test.name for test in before.red_tests}
    return _last_words(now) == _last_words(before)


def _last_words(check: Check) -> list[str]:
    return _DURATION.sub("", check.tail).splitlines()[-_LAST_LINES:]
