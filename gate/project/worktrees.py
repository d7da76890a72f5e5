"""What the agents in the repository's other worktrees are working on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from gate.project.branches import side_branch
from gate.project.feature import Feature, State
from gate.project.project import Project
from gate.system.errors import GateError
from gate.system.git import Git
from gate.system.locks import locked

Taken = dict[str, tuple[State, Path]]
"""By id, a feature's state in another worktree, and that worktree."""


def one_at_a_time(project: Project) -> AbstractContextManager[None]:
    """Among all worktrees. It locks the folder that they share, and writes nothing there."""
    return locked(project.git.path_of("config").parent)


def taken_elsewhere(project: Project) -> Taken:
    """The features that another worktree has begun, blocked or proven."""
    taken: Taken = {}
    known = set(project.ledger.ids)
    for other in _others(project):
        for feature in other.features.features:
            if feature.state == "not_started":
                continue
            records = other.ledger.ids_of(None, feature.id)
            # Where all its records are here too, that worktree is merely behind this one.
            if not known.issuperset(records) or (not records and feature.state == "active"):
                taken.setdefault(feature.id, (feature.state, other.git.top))
    return taken


def started_elsewhere(project: Project) -> set[str]:
    """Active here only through a commit of the branch that another worktree has checked out."""
    active = [feature.id for feature in project.features.features if feature.state == "active"]
    if not active or not (trees := _other_trees(project)):
        return set()
    branches = {side_branch(Git(tree)) for tree in trees} - {side_branch(project.git)}
    starts = {key: next(project.ledger.records("start", key, newest_first=True), None) for key in active}
    return {key for key, start in starts.items() if start and start.body.get("branch", "") in branches}


def active_here(project: Project) -> list[Feature]:
    """A worktree that has started nothing itself may have been made for the feature that it inherited."""
    active = [feature for feature in project.features.features if feature.state == "active"]
    if inherited := started_elsewhere(project):
        branch = side_branch(project.git)
        if any(start.body.get("branch", "") == branch for start in project.ledger.records("start")):
            return [feature for feature in active if feature.id not in inherited]
    return active


def _other_trees(project: Project) -> list[Path]:
    trees = project.git.worktrees()
    return [tree for tree in trees if tree != project.git.top and (tree / project.list_in_repo).is_file()]


def _others(project: Project) -> Iterator[Project]:
    """Leaves out one whose list cannot be read, as in the middle of a merge."""
    for tree in _other_trees(project):
        other = Project(Git(tree), tree / project.prefix, tree / project.list_in_repo, project.config)
        with suppress(GateError, OSError):
            if other.features.features:
                yield other
