"""Replaying the last claims, each on a clean checkout of its commit. The repository is only read."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from gate.engine.preconditions import refuse_nesting
from gate.engine.session import Session, open_session
from gate.gap.counting import Gap, Task
from gate.gap.replay.history import MarkedDone, read_history
from gate.gap.replay.past import project_at
from gate.gap.replay.run_commit import CommitRunner, Replayed, together
from gate.project.feature import ambiguity_notes
from gate.project.project import Project
from gate.system.errors import BadRequest, GateError
from gate.system.scratch import remove_tree, scratch_area
from gate.terminal.progress import Progress

_LOGS_KEPT_FOR_SECONDS = 24 * 3600


def gap_from_history(project: Project, last: int, check: str | None, progress: Progress) -> Gap:
    """`check` stands in for every commit's own."""
    refuse_nesting(project, "gap --replay")
    project.git.head()
    history = read_history(project)
    try:
        history.notes += project.features.notes()
    except BadRequest:
        # An unusable list is a better answer than "no tasks".
        if not history.claims:
            raise
    claims, logs = history.claims[-last:], _new_log_folder()
    tasks: list[Task] = []
    progress.expect(len(claims))
    while waiting := claims[len(tasks) :]:
        commit = waiting[0].commit.hash
        together_here = [claim for claim in waiting if claim.commit.hash == commit]
        with progress.step(f"{commit[:7]} {', '.join(claim.feature.id for claim in together_here)}"):
            verdicts = _replay(
                project, together_here, check, logs / f"{len(tasks) + 1}-{commit[:7]}", progress
            )
        tasks += map(_task, together_here, verdicts)
        history.notes += [note for note in verdicts[0].notes if note not in history.notes]
    history.notes += ambiguity_notes(claim.feature for claim in claims)
    if any(task.log for task in tasks):
        history.notes.append(f"the logs are in {logs}")
    else:
        remove_tree(logs)
    if any(task.outcome == "undecided" for task in tasks):
        history.notes.append("to decide more, install what is missing, or name a check: --check 'COMMAND'")
    return Gap(tasks, [], len(history.claims), replayed=True, notes=history.notes)


def _replay(
    today: Project, claims: list[MarkedDone], check: str | None, logs: Path, progress: Progress
) -> list[Replayed]:
    """Stops after a claim that changed a tracked file, so that the others get a checkout of their own."""
    commit = claims[0].commit
    verdicts: list[Replayed] = []
    logs.mkdir()
    try:
        past = project_at(today, commit.hash, claims[0].list_path, check)
        with open_session(
            past.project, Progress(), logs=logs, also_withheld=today.config.services
        ) as session:
            session.check_out(commit.hash)
            session.set_base(today.git.resolve(f"{commit.hash}^") or "")
            _make_importable(session, past.python_folders)
            judge = CommitRunner(session, commit.hash)
            shared = list(judge.project(past.checks))
            # No test drive while diagnostics are red, nor on a database that could not be migrated.
            stopped = any(part.outcome == "refuted" for part in shared) or _unmigrated(past.project, shared)
            rewritten = session.tree.changed_files()
            for claim in claims:
                own = judge.feature(claim.feature) if claim.feature.contract.runnable and not stopped else ()
                verdicts.append(together([*shared, *own])._replace(notes=judge.notes))
                progress.advance()
                if session.tree.changed_files() != rewritten:
                    break
    except GateError as error:
        for _ in claims[len(verdicts) :]:
            verdicts.append(Replayed("undecided", error.problem.headline, log=error.problem.log))
            progress.advance()
    return verdicts


def _make_importable(session: Session, folders: list[str]) -> None:
    """As CI's `pip install -e .` would, which a fresh clone has not had."""
    paths = [
        session.workdir.env.get("PYTHONPATH", ""),
        *(str(session.workdir.project / folder) for folder in folders),
    ]
    session.export("PYTHONPATH", os.pathsep.join(filter(None, paths)))


def _unmigrated(project: Project, shared: list[Replayed]) -> bool:
    return project.config.migrations is not None and shared[0].outcome != "confirmed"


def _task(claim: MarkedDone, verdict: Replayed) -> Task:
    return Task(
        id=claim.feature.id,
        outcome=verdict.outcome,
        at=claim.commit.at,
        commit=claim.commit.hash,
        source="replay",
        cause=verdict.cause,
        agent=claim.commit.agent,
        note="added to the list as done" if claim.born_done else None,
        suite_only=not claim.feature.contract.runnable and bool(verdict.commands),
        attempts=claim.attempts,
        commands=verdict.commands,
        log=verdict.log,
    )


def _new_log_folder() -> Path:
    area = scratch_area("replays")
    for old in area.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > _LOGS_KEPT_FOR_SECONDS:
                remove_tree(old)
    return Path(tempfile.mkdtemp(dir=area, prefix=""))
