"""The commits at which the entries of a list became done."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from gate.project.feature import Feature
from gate.project.feature_list import LIST_NAMES, FeatureList
from gate.project.project import Project
from gate.system.errors import BadRequest
from gate.system.git import Git

_AGENTS = ("claude", "codex", "cursor", "gemini", "copilot", "aider", "devin-ai", "opencode")
_COMMITS_AT_ONCE = 50


class Commit(NamedTuple):
    hash: str
    parents: list[str]
    at: str
    agent: str | None


@dataclass
class MarkedDone:
    """The first time that an entry was marked done."""

    feature: Feature
    commit: Commit
    list_path: str
    born_done: bool
    attempts: int = 1


@dataclass
class History:
    claims: list[MarkedDone] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Entry(NamedTuple):
    feature: Feature
    claim: MarkedDone | None
    """Kept when the entry is reopened or taken off the list, so that ticking it again is no new task."""
    done: bool
    listed: bool = True


_Version = dict[str, _Entry]


def read_history(project: Project) -> History:
    git, history = project.git, History()
    paths = _names_over_time(git, project.list_in_repo)
    commits = _commits_touching(git, paths)
    cut_off = set(git.path_of("shallow").read_text().split()) if git.is_shallow() else set()
    children = Counter(parent for commit in commits for parent in commit.parents)
    versions: dict[str, _Version] = {}
    unreadable = 0
    for commit, path, content in _contents(git, commits, paths):
        parents = [versions[parent] for parent in commit.parents if parent in versions]
        # Where the list is absent or unreadable, things stand as they stood.
        versions[commit.hash] = {key: entry for parent in reversed(parents) for key, entry in parent.items()}
        try:
            if content is not None:
                features = FeatureList(content, path, project.config.dialect, lenient=True).features
                claims = [] if commit.hash in cut_off else history.claims
                versions[commit.hash] = _next_version(features, parents, commit, path, claims)
        except BadRequest:
            unreadable += 1
        children.subtract(commit.parents)
        for parent in commit.parents:
            if not children[parent]:
                versions.pop(parent, None)
    if unreadable:
        history.notes.append(f"unreadable versions of the list were passed over: {unreadable}")
    if cut_off:
        history.notes.append("this clone is shallow, so older claims are missing: git fetch --unshallow")
    return history


def _next_version(
    features: list[Feature], parents: list[_Version], commit: Commit, path: str, claims: list[MarkedDone]
) -> _Version:
    """Adds to `claims` the entries that are done here for the first time."""
    ids = {feature.id for feature in features}
    gone = {key: entry for parent in parents for key, entry in parent.items() if key not in ids}
    version = {key: entry._replace(done=False, listed=False) for key, entry in gone.items()}
    just_gone = [entry for entry in gone.values() if entry.listed]
    for feature in features:
        namesakes = [parent[feature.id] for parent in parents if feature.id in parent]
        before = _earlier_selves(feature, namesakes, just_gone)
        claim, done = next((entry.claim for entry in before if entry.claim), None), feature.state == "passing"
        if done and not any(entry.done for entry in before):
            claim = claim or _made_on_another_branch(feature, claims)
            if claim:
                claim.attempts += 1
            else:
                claims.append(
                    claim := MarkedDone(feature, commit, path, born_done=not namesakes and not before)
                )
        version[feature.id] = _Entry(feature, claim, done)
    return version


def _earlier_selves(feature: Feature, namesakes: list[_Entry], just_gone: list[_Entry]) -> list[_Entry]:
    same = [entry for entry in namesakes if _is_same_task(entry, feature)]
    return same or [entry for entry in just_gone if _is_renamed(entry, feature)][:1]


def _made_on_another_branch(feature: Feature, claims: list[MarkedDone]) -> MarkedDone | None:
    return next(
        (c for c in claims if c.feature.id == feature.id and c.feature.contract == feature.contract), None
    )


def _is_same_task(before: _Entry, feature: Feature) -> bool:
    """Ids get reused, as when a finished list is replaced by the next. Entries also get reworded."""
    old, new = before.feature, feature
    if old.contract.behavior == new.contract.behavior:
        return True
    likeness = _likeness(old, new)
    if old.contract.verification and new.contract.verification not in ((), old.contract.verification):
        return before.listed and likeness >= 0.8
    if before.done and new.state == "passing":
        return likeness > 0.5 or _checked_alike(old, new) or _share_a_title(old, new)
    return likeness >= 0.8 or (likeness > 0.5 and _checked_alike(old, new))


def _is_renamed(before: _Entry, new: Feature) -> bool:
    """An entry with no id is named by its words, so rewording it looks like this too."""
    old = before.feature
    if old.contract.behavior == new.contract.behavior:
        return bool(new.contract.behavior)
    stayed_done = before.done and new.state == "passing" and old.contract.lines == new.contract.lines
    return (stayed_done or _checked_alike(old, new)) and _likeness(old, new) >= 0.8


def _share_a_title(old: Feature, new: Feature) -> bool:
    one, other = old.entry or {}, new.entry or {}
    return any(one.get(key) and one[key] == other.get(key) for key in ("title", "name"))


def _checked_alike(old: Feature, new: Feature) -> bool:
    one, other = (f.contract.verification + f.contract.acceptance for f in (old, new))
    return bool(one) and one == other


def _likeness(old: Feature, new: Feature) -> float:
    one, other = (f.contract.behavior.lower().split() for f in (old, new))
    return SequenceMatcher(None, one, other).ratio()


def _names_over_time(git: Git, path: str) -> list[str]:
    """Newest first. A list that was rewritten as it moved is known by its usual names."""
    paths = [path]
    additions = (
        "log",
        "--format=%H",
        "--full-history",
        "--no-renames",
        "--no-follow",
        "--diff-filter=A",
        "-s",
    )
    for current in paths:
        for commit in git.text(*additions, "HEAD", "--", current).split():
            rows = iter(git.fields("diff-tree", "-r", "-z", "-M", "--name-status", "--no-commit-id", commit))
            for status, old in zip(rows, rows, strict=False):
                moved_to = next(rows) if status[0] == "R" else None
                replaced = status == "D" and old.rpartition("/")[2] in LIST_NAMES
                if (moved_to == current or replaced) and old not in paths:
                    paths.append(old)
    # A list may also have been deleted some time before its successor was begun.
    siblings = (posixpath.join(posixpath.dirname(path), name) for name in LIST_NAMES)
    return paths + [name for name in siblings if name not in paths and git.read("HEAD", name) is None]


def _commits_touching(git: Git, paths: list[str]) -> list[Commit]:
    """Parents first, on every branch that was merged. Each names as parents the nearest others of these."""
    form = "--format=%H%x1f%P%x1f%cI%x1f%an %ae %(trailers:key=Co-authored-by,valueonly)%x00"
    walk = ("--full-history", "--parents", "--date-order", "--reverse")
    commits = []
    for row in git.text("rev-list", *walk, form, "HEAD", "--", *paths).split("\0")[:-1]:
        header, parents, at, people = row.split("\x1f", 3)
        agent = next((name for name in _AGENTS if re.search(rf"\b{name}\b", people.lower())), None)
        commits.append(Commit(header.split()[-1], parents.split(), at, agent))
    return commits


def _contents(
    git: Git, commits: list[Commit], paths: list[str]
) -> Iterator[tuple[Commit, str, bytes | None]]:
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        batch = commits[start : start + _COMMITS_AT_ONCE]
        blobs = git.read_objects(f"{commit.hash}:{path}" for commit in batch for path in paths)
        for commit in batch:
            path = next((path for path in paths if f"{commit.hash}:{path}" in blobs), paths[0])
            yield commit, path, blobs.get(f"{commit.hash}:{path}")
