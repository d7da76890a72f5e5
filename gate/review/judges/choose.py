"""Who judges, and how hard. For a claim the baseline decides, so that the work cannot appoint its own judge."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gate.engine import trees
from gate.engine.approvals import Approvals
from gate.engine.session import Session
from gate.project.baseline import Baseline
from gate.project.pending import Pending, remember
from gate.project.project import Project
from gate.review.judges.judge import Judge, judge_for
from gate.review.judges.settings import Settings
from gate.syntax.change import Change
from gate.system.digest import DIGEST_LENGTH, digest_of
from gate.system.redact import Redactor


class JudgeChoice(NamedTuple):
    settings: Settings
    from_commit: str | None = None
    """Where a `command` is taken from, since the work changed its files."""
    pending: str | None = None
    """The digest that a person must approve before a claim may rest on this judge."""
    notes: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    """The work's versions of a `command`'s files. With them it is another judge, whose verdicts are its own."""


def choose_judge(
    session: Session, head: str, baseline: Baseline | None, approvals: Approvals, *, claim: bool = True
) -> JudgeChoice:
    """What sets no state gets today's judge, and a note if a claim would not."""
    project = session.project
    own = Settings.of(project.config.review)
    if baseline is None or baseline.commit == head:
        return JudgeChoice(own)
    old_keys = project.config_at(baseline.commit).review
    old, diff = Settings.of(old_keys), Change(session.git, baseline.commit, head)
    edited = _files_of(own.command, diff, project)
    if own.judge == old.judge and own.threshold >= old.threshold and not edited:
        kept_up = own._replace(budget=max(own.budget, old.budget), api_key_env=old.api_key_env)
        return JudgeChoice(kept_up if claim else own)
    scripts = tuple(entry.object for entry in session.git.tree(head, *edited)) if edited else ()
    todays = JudgeChoice(own, scripts=scripts)
    digest = digest_of(["judge", own.judge, own.threshold, list(scripts)])[:DIGEST_LENGTH]
    if approval := approvals.of(digest):
        return todays._replace(notes=(f"the work changed the judge or its threshold: {approval}",))
    old_files = _files_of(old.command, diff, project)
    first = bool(own.judge) and (not old.judge or "A" in old_files.values())
    if first and not baseline.upstream:
        threshold = max(own.threshold, old_keys.get("threshold", 0) if claim else 0)
        note = "warning: the baseline has no judge, so this one was configured after the work began"
        return todays._replace(settings=own._replace(threshold=threshold), notes=(note,))
    subject = Redactor().text(f"review with {own.judge or 'no judge'} at threshold {own.threshold:g}")
    remember(project, Pending(digest, subject, guard="review"))
    how = approvals.how_to_get(digest)
    if first:
        note = f"the baseline lacks this judge, so no claim rests on it until {how}"
        return todays._replace(pending=digest, notes=(note,))
    note = f"the work changed the judge or its threshold, and in a claim the baseline's still apply, unless {how}"
    if not claim:
        return todays._replace(notes=(note,))
    threshold = max(own.threshold, old.threshold)
    settings = old._replace(threshold=threshold, timeout=own.timeout, retries=own.retries)
    return JudgeChoice(settings, baseline.commit if old_files else None, notes=(note,))


@contextmanager
def open_judge(session: Session, choice: JudgeChoice) -> Iterator[Judge | None]:
    if choice.from_commit:
        with session.trees.variant(choice.from_commit) as workdir:
            command = str(choice.settings.command).replace(f"{session.project.git.top}/", f"{workdir.top}/")
            yield judge_for(choice.settings._replace(command=command), workdir)
    else:
        judge = judge_for(choice.settings, trees.working_tree(session.project, session.run, None).workdir)
        scripts = choice.scripts
        yield judge._replace(identity=[judge.identity, *scripts]) if judge and scripts else judge


def _files_of(command: str | None, diff: Change, project: Project) -> dict[str, str]:
    """The changed files that a command names, or that lie beside one it names, with git's letter for each."""
    words = re.findall(r"[\w./-]+", command or "")
    words += [f"{module.replace('.', '/')}.py" for module in re.findall(r"-m\s+([\w.]+)", command or "")]
    words += [file for word, file in (("make", "Makefile"), ("npm", "package.json")) if word in words]
    named = {posixpath.relpath(project.root / word, project.git.top) for word in words}
    folders = {posixpath.dirname(path) for path in named} - {"", project.prefix.rstrip("/")}
    return {
        path: change.status if path in named else "M"
        for change in (diff.files if words else ())
        for path in (change.path, change.old_path)
        if path and (path in named or posixpath.dirname(path) in folders)
    }
