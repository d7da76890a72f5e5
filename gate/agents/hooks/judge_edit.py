"""Whether an edit takes over what only the gate may write. The resulting file decides, not the words in it."""

import shlex
from pathlib import Path

from gate.agents.hooks.edits import Change
from gate.model.errors import BadRequest, GateError, Problem
from gate.model.feature import Feature
from gate.model.standing import worth_of
from gate.render.text import Style, problem_lines
from gate.store.config import load_config
from gate.store.discovery import NoList
from gate.store.feature_list import LIST_NAMES, FeatureList
from gate.store.ledger import LEDGER
from gate.store.project import Project
from gate.workspace.git import Git

_WHY = "Only a run of the gate sets an entry passing, and writes its proof and its record."


def objection_to(changes: list[Change]) -> str | None:
    problem = next(filter(None, map(_problem_with, changes)), None)
    return "\n".join(problem_lines(problem, Style())) if problem else None


def _problem_with(change: Change) -> Problem | None:
    path = change.path.resolve()
    if f"/{LEDGER}/" in f"{path}/".lower():
        return Problem(
            f"{LEDGER} is written only by the gate",
            "The ledger is the history of every claim, refuted ones included, so records never change.",
            'Claim with: gate done ID. Or stop with: gate block ID --reason "..."',
        )
    try:
        project = _project_listed_in(path)
        if project is None or change.content is None:
            return None
        after = _entries(project, change.content)
    except GateError:
        # Half-way through an edit the list may not parse. The edit that mends it is judged.
        return None
    before = _entries_before(project, after)
    problems = (_entry_problem(project, before.get(key), after.get(key)) for key in after | before)
    return next(filter(None, problems), None)


def _project_listed_in(path: Path) -> Project | None:
    """None for a file that only has a list's name, such as a fixture."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    try:
        project = Project.find(Project.find(folder).root)
    except NoList:
        is_first_list = path.name in LIST_NAMES and not path.exists()
        return Project(Git.containing(folder), folder, path, load_config(folder)) if is_first_list else None
    is_same = project.list_file == path or (path.exists() and path.samefile(project.list_file))
    return project if is_same else None


def _entries(project: Project, content: str) -> dict[str, Feature]:
    if not content.strip():
        return {}
    return FeatureList(content.encode(errors="replace"), project.list_name, project.config.dialect).by_id


def _entries_before(project: Project, after: dict[str, Feature]) -> dict[str, Feature]:
    try:
        return project.features.by_id
    except BadRequest:
        # As in a merge conflict: what is committed may stay, and so may any stamp that the ledger backs.
        committed = [project.features_at(commit) for commit in ("MERGE_HEAD", "HEAD")]
        known = [feature for version in committed if version for feature in version.features]
        unchanged = {
            old.id: old
            for old in known
            if (new := after.get(old.id)) and (new.state, new.proof) == (old.state, old.proof)
        }
        return unchanged | {key: new for key, new in after.items() if _is_proven(project, new)}


def _entry_problem(project: Project, old: Feature | None, new: Feature | None) -> Problem | None:
    if new and new.state == "passing" and not (old and old.state == "passing"):
        return _refusal(project, f"set {new.id} passing", f"Commit the work, then run: {_claim(new)}")
    if new and new.proof and new.proof != (old and old.proof):
        return _refusal(project, f"change the proof of {new.id}", f"To prove it again, run: {_claim(new)}")
    if old and _is_proven(project, old) and not (new and new.proof):
        fix = f"Leave the proof as it is; to renew it, run: {_claim(old)}. To retire it, first set only its state back."
        return _refusal(project, f"remove the proof of {old.id}", fix)
    return None


def _is_proven(project: Project, feature: Feature) -> bool:
    record = project.ledger.get(feature.proof.get("record")) if feature.proof else None
    return worth_of(feature, record, None, adopted=False).standing == "stale"


def _claim(feature: Feature) -> str:
    return f"gate done {shlex.quote(feature.id)}"


def _refusal(project: Project, effect: str, fix: str) -> Problem:
    return Problem(f"this edit would {effect}", _WHY, fix, project.list_name)
