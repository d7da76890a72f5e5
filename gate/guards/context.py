"""What a guard is given. Every guard is a module with `inspect(context: GuardContext) -> Iterable[Finding]`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from gate.engine.experiments import Experiments
from gate.engine.results import Check, FeatureResult, Finding
from gate.engine.session import Session
from gate.project.baseline import Baseline
from gate.project.config import Config
from gate.project.feature_list import FeatureList
from gate.project.project import Project
from gate.syntax.change import Change
from gate.system.errors import Problem
from gate.system.git import Git


@dataclass
class GuardContext:
    """A run whose `check` passed, and those of its features that share one baseline."""

    command: Literal["done", "try", "verify"]
    session: Session
    head: str
    """In a rehearsal, a snapshot of the working tree: read it through `git`, not `project.git`."""
    content: str
    baseline: Baseline | None
    check: Check | None
    """The project's own `check`."""
    results: list[FeatureResult]
    """Features none of whose own checks failed. In `gate verify` there may be none."""
    e2e: Check | None = None
    claimed: frozenset[str] = frozenset()
    """The ids of all the run's features, in this case or not."""
    whole_project: bool = True
    """False in a shard that leaves the project's `e2e` to another."""

    @property
    def project(self) -> Project:
        return self.session.project

    @property
    def git(self) -> Git:
        return self.session.git

    @property
    def base(self) -> str:
        """The baseline's commit. Guards registered as comparing are called only when there is one."""
        assert self.baseline
        return self.baseline.commit

    @property
    def comparable(self) -> bool:
        return self.baseline is not None and self.baseline.commit != self.head

    @property
    def change(self) -> Change:
        return self.change_since(self.base)

    def change_since(self, commit: str, until: str | None = None) -> Change:
        """Up to HEAD by default, without the list and the ledger."""
        project, head = self.project, until or self.head

        def is_ours(path: str) -> bool:
            return path == project.list_in_repo or project.is_gate_file(path)

        return self.session.once(
            (Change, commit, head), lambda: Change(self.git, commit, head, project.prefix, is_ours)
        )

    @property
    def experiments(self) -> Experiments:
        return self.session.once(Experiments, lambda: Experiments(self.session, self.head))

    @cached_property
    def baseline_list(self) -> FeatureList | None:
        return self.project.features_on_base(self.base) if self.baseline else None

    @cached_property
    def baseline_config(self) -> Config:
        return self.project.config_at(self.base) if self.baseline else self.project.config


def note(text: str, feature: str | None = None) -> Finding:
    """What a guard saw, or why it could not look."""
    return Finding("note", Problem(text, "", ""), feature)
