"""Choosing the commit that guards compare HEAD with."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from gate.project.branches import USUAL_BRANCHES, commit_of, current_branch, default_branch
from gate.project.ci import ci_context
from gate.project.feature import Feature
from gate.project.project import Project
from gate.project.record import Record
from gate.system.errors import BadRequest, BrokenEnvironment
from gate.system.git import Git


@dataclass(frozen=True, slots=True)
class Baseline:
    commit: str
    reason: str
    upstream: bool = False
    """Where the work forked from what others build on, as opposed to a point in its own history."""


def for_verify(git: Git, head: str, base: str | None, *, required: bool = False) -> Baseline | None:
    """Where one is `required`, finding none is no verdict."""
    if base:
        return _named(git, head, base, f"--base {base}", from_user=True)
    if named := _named_by_ci(git, head):
        return named
    default = default_branch(git)
    name = default.remote or default.local
    baseline = _named(git, head, name, f"merge base with {name}", optional=True) if name else None
    # A clone of one branch takes that branch for the default one.
    is_in_doubt = default.name not in (*USUAL_BRANCHES, ci_context().default)
    if required and (baseline is None or (baseline.commit == head and is_in_doubt)):
        raise BrokenEnvironment(
            "there is no baseline: CI names none, and this clone has no default branch that HEAD grew from",
            why="Without the base, the guards cannot tell whether the bar was lowered.",
            fix="Fetch the branch that this work goes into, and name it: --base BRANCH",
        )
    return baseline


class ClaimBaselines:
    """For `done` and `try`, where each feature has a history of its own."""

    def __init__(self, project: Project, head: str, base: str | None) -> None:
        self._project, self._git, self._head = project, project.git, head
        self._ancestors: dict[str, str | None] = {}
        self._common = (
            _named(self._git, head, base, f"--base {base}", from_user=True) if base else self._branch()
        )

    def of(self, feature: Feature) -> Baseline | None:
        if self._common:
            return self._common
        baseline = self._first_start(feature) or self._last_proven or self._entry_added(feature)
        # Neither a later start nor another feature's proof moves it past what was refused.
        for refusal in (*self._unsettled(feature.id), *self._refusals_of_removed_features):
            earlier = refusal.body.get("baseline")
            if not earlier or earlier["reason"].startswith("--base"):
                continue
            commit = self._shared_history(earlier["commit"])
            if commit and (baseline is None or self._is_before(commit, baseline.commit)):
                baseline = Baseline(commit, f"as when {refusal.feature} was refused")
        return baseline

    def _unsettled(self, feature: str | None) -> list[Record]:
        """The refuted claims since the last proof: of one feature, or of any."""
        claims = self._project.ledger.records("claim", feature, newest_first=True)
        recent = takewhile(lambda record: not record.proves, claims)
        return [record for record in recent if record.is_run and record.outcome == "refuted"]

    @cached_property
    def _refusals_of_removed_features(self) -> list[Record]:
        return [each for each in self._unsettled(None) if each.feature not in self._project.features.by_id]

    def _is_before(self, commit: str, other: str) -> bool:
        return commit != other and self._git.merge_base(commit, other) == commit

    def _branch(self) -> Baseline | None:
        remote, local = default_branch(self._git)
        if local and current_branch(self._git) == local:
            return None
        tips = {name: commit_of(self._git, name) for name in (local, remote) if name}
        forks = [
            (fork, b) for b, tip in tips.items() if tip and (fork := self._git.merge_base(tip, self._head))
        ]
        # Either may lag behind the other, and the later fork leaves out other people's work.
        if len(forks) == 2 and self._git.merge_base(forks[0][0], forks[1][0]) != forks[1][0]:
            forks.reverse()
        if forks and forks[0][0] != self._head:
            return Baseline(forks[0][0], f"merge base with {forks[0][1]}", upstream=True)
        return None

    def _first_start(self, feature: Feature) -> Baseline | None:
        start = next(self._project.ledger.records("start", feature.id), None)
        commit = self._shared_history(start.commit) if start else None
        return Baseline(commit, f"where {feature.id} was started") if commit else None

    @cached_property
    def _last_proven(self) -> Baseline | None:
        for record in self._project.ledger.records("claim", newest_first=True):
            if record.proves and record.commit and self._shared_history(record.commit) == record.commit:
                return Baseline(record.commit, "the last proven commit")
        return None

    def _entry_added(self, feature: Feature) -> Baseline | None:
        # Entries are rarely removed, so halving finds where this one came without reading every version.
        low, high = 0, len(self._list_history)
        while low < high:
            middle = (low + high) // 2
            version = self._project.features_at(self._list_history[middle])
            low, high = (low, middle) if version and feature.id in version.by_id else (middle + 1, high)
        if low == len(self._list_history):
            return None
        return Baseline(self._list_history[low], "the commit that added the entry")

    @cached_property
    def _list_history(self) -> list[str]:
        return self._git.text("rev-list", "--reverse", self._head, "--", self._project.list_in_repo).split()

    def _shared_history(self, commit: str | None) -> str | None:
        """The commit itself; after an amend or a rebase, where its history and HEAD's part."""
        if commit and commit not in self._ancestors:
            self._ancestors[commit] = self._git.merge_base(commit, self._head)
        return self._ancestors[commit] if commit else None


def _named_by_ci(git: Git, head: str) -> Baseline | None:
    ci = ci_context()
    target = ci.target
    # After a push to any other branch, the previous commit is its author's too, and so no base.
    if not ci.is_before_a_merge and ci.pushed and ci.pushed != ci.default:
        target = ci.default
    if target and git.resolve(f"refs/remotes/origin/{target}"):
        return _named(git, head, f"origin/{target}", f"merge base with origin/{target}, the target in CI")
    if ci.target_commit:
        return _named(git, head, ci.target_commit, "the target that CI names")
    if target:
        name = target if git.resolve(f"refs/heads/{target}") else f"origin/{target}"
        return _named(git, head, name, "the target that CI names")
    if ci.previous:
        # After a forced push it is gone for good.
        reason = "the previous commit that CI names"
        return _named(git, head, ci.previous, reason, optional=not git.is_shallow())
    return None


def _named(
    git: Git, head: str, name: str, reason: str, *, from_user: bool = False, optional: bool = False
) -> Baseline | None:
    commit = commit_of(git, name)
    if commit and (fork := git.merge_base(commit, head)):
        return Baseline(fork, reason, upstream=True)
    shallow = git.is_shallow()
    if optional and not shallow:
        return None
    why = "Without the base, the guards cannot tell whether the bar was lowered."
    if from_user and not shallow:
        error = f"--base {name} " + ("shares no history with HEAD" if commit else "names no commit")
        raise BadRequest(error, why=why, fix="Give a branch, tag or hash that HEAD grew from.")
    if commit and not shallow:
        fix = "Rebase the work onto it, or name another with --base."
        raise BadRequest(f"the base {name} shares no history with HEAD", why=why, fix=fix)
    raise BrokenEnvironment(
        f"the base {name} is " + ("cut off by a shallow clone" if shallow else "not in this clone"),
        why=why,
        fix=f"git fetch {'--unshallow ' * shallow}origin '+refs/heads/*:refs/remotes/origin/*'"
        " (on GitHub Actions, check out with fetch-depth: 0)",
    )
