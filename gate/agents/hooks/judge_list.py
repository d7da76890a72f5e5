"""An edit of the list, read as the project reads it and held against the ledger."""

from pathlib import Path

from gate.agents.hooks import refusals
from gate.project.discovery import NoList
from gate.project.feature import Feature
from gate.project.feature_list import LIST_NAMES, FeatureList
from gate.project.project import Project
from gate.project.read_config import load_config
from gate.project.standing import worth_of
from gate.system.errors import BadRequest, GateError
from gate.system.git import Git
from gate.terminal.text import one_line


def objection_to_list(path: str, content: str, flipped: str | None) -> str | None:
    """`flipped` is an entry that the edit plainly sets passing, if this file is the list."""
    try:
        project = _project_listed_in(Path(path))
        if project is None:
            return None
        if flipped:
            return refusals.sets_passing(project.list_name, flipped)
        after = _entries(project, content)
    except GateError:
        # Half-way through an edit the list may not parse. The edit that mends it is judged.
        return None
    before = _entries_before(project, after)
    objections = (
        _objection(project, one_line(key), before.get(key), after.get(key)) for key in after | before
    )
    return next(filter(None, objections), None)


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


def _objection(project: Project, key: str, old: Feature | None, new: Feature | None) -> str | None:
    if new and new.state == "passing" and not (old and old.state == "passing"):
        return refusals.sets_passing(project.list_name, key)
    if new and new.proof and new.proof != (old and old.proof):
        return refusals.changes_proof(project.list_name, key)
    if old and _is_proven(project, old) and not (new and new.proof):
        return refusals.removes_proof(project.list_name, key)
    return None


def _is_proven(project: Project, feature: Feature) -> bool:
    record = project.ledger.get(feature.proof.get("record")) if feature.proof else None
    return worth_of(feature, record, None, adopted=False).standing == "stale"
