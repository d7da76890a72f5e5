"""Which feature answers for which commits, and where a claim's baseline lies, after any order of events."""

import pytest

from gate.project.baseline import ClaimBaselines
from gate.project.ownership import Ownership, Span
from gate.project.project import Project
from tests.support.project import feature


class History:
    """Plays steps such as `start A, edit x, refuse A, prove B` into git and the ledger."""

    def __init__(self, repo):
        self.repo, self.content = repo, "0" * 64
        self.base = repo.commit({"feature_list.json": [feature(name, state="not_started") for name in "AB"]})
        self.commits = {"base": self.base}

    @property
    def project(self):
        return Project.find(self.repo.root)

    def play(self, steps):
        for verb, name, *baseline in map(str.split, steps.split(",")):
            if verb == "edit":
                self.commits[name] = self.repo.commit({name: "changed\n"})
                self.content = self.commits[name].ljust(64, "0")
            else:
                self.record(verb, name, self.commits[baseline[0]] if baseline else self.base)
        return self

    def record(self, verb, name, baseline):
        project = self.project
        by = {"user": "Test", "agent": None, "conversation": None}
        fields = {"feature": name, "commit": project.git.head(), "by": by, "contract": "0" * 64}
        if verb == "start":
            project.ledger.append("start", fields | {"frozen": project.features.get(name).contract.to_json()})
        elif verb == "block":
            project.ledger.append("block", fields | {"reason": "stuck"})
        else:
            fields |= {"source": "gate", "outcome": {"refuse": "refuted", "prove": "confirmed"}[verb]}
            fields |= {"content": self.content, "baseline": {"commit": baseline, "reason": "earlier"}}
            lists = {key: [] for key in ("checks", "criteria", "services", "guards")}
            project.ledger.append("claim", fields | lists | {"backend": "none"})

    def ownership(self, *claimed, at_merge=False):
        project = self.project
        span = Span(self.base, project.git.head())
        return Ownership(project, project.git, span, self.content, claimed, at_merge=at_merge)

    def files_of(self, name, *others, at_merge=False):
        ownership = self.ownership(name, *others, at_merge=at_merge)
        return "".join(path for path in self.commits if path != "base" and name in ownership.owners_of(path))

    def baseline_of(self, name):
        project = self.project
        return ClaimBaselines(project, project.git.head(), None).of(project.features.get(name)).commit


@pytest.mark.parametrize(
    ("steps", "claimed", "files"),
    [
        pytest.param("start A, edit x, refuse A, start B, edit y", "B", "y", id="another waits"),
        pytest.param("start A, edit x, prove A, start B, edit y", "B", "y", id="another is stamped"),
        pytest.param("start A, edit x, block A, start B, edit y", "B", "y", id="another is blocked"),
        pytest.param("start A, edit x, refuse A, start B, edit y, prove B, edit z", "A", "xz", id="resumed"),
        pytest.param("start A, edit x, refuse A, start B, edit y, refuse B", "A", "x", id="both wait"),
        pytest.param("start A, edit x, prove A, edit y, start B, edit z", "B", "yz", id="started late"),
        pytest.param("start A, start B, edit x, prove A, edit y", "B", "xy", id="built together"),
        pytest.param("edit x, prove A", "B", "x", id="never started, and claimed in turn"),
        pytest.param("edit x, refuse A, edit y", "B", "y", id="never started, and built in turn"),
        pytest.param("edit x, refuse GONE, start B, edit y", "B", "xy", id="refused and taken off the list"),
        pytest.param(
            "edit x, edit y, prove A x, start B, edit z", "B", "xz", id="a stamp that saw only part"
        ),
    ],
)
def test_a_claim_answers_for_its_own_commits_and_for_nobodys(repo, steps, claimed, files):
    assert History(repo).play(steps).files_of(claimed) == files


def test_a_feature_has_one_span_for_each_time_it_was_in_hand(repo):
    history = History(repo).play("start A, edit w, edit x, refuse A, start B, edit y, prove B, edit z")
    at = history.commits

    assert history.ownership("A").spans_of("A") == [Span(at["base"], at["x"]), Span(at["y"], at["z"])]
    assert history.ownership("A").spans_of("B") == [Span(at["x"], at["y"])]


def test_at_the_merge_later_work_is_not_put_down_to_a_proven_feature(repo):
    history = History(repo).play("start A, edit x, prove A, edit y")
    assert history.files_of("A", at_merge=True) == "x"

    history.play("start B, edit z")

    assert history.files_of("A", at_merge=True) == "x"


@pytest.mark.parametrize("catch_up", [("rebase", "main"), ("merge", "--no-edit", "main")])
def test_catching_up_with_the_default_branch_keeps_each_features_commits(repo, catch_up):
    history = History(repo)
    repo.git("switch", "-qc", "work")
    history.play("start A, edit x, refuse A, start B, edit y")
    repo.git("switch", "-q", "main")
    history.base = repo.commit({"upstream": "theirs\n"})
    repo.git("switch", "-q", "work")
    repo.git(*catch_up)

    assert history.files_of("B") == "y"
    assert history.ownership("B").spans_of("B")[-1].until == repo.git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("steps", "baseline"),
    [
        pytest.param("edit x, start A, edit y", "x", id="no refusal"),
        pytest.param("edit x, refuse A, start A", "base", id="started after its refusal"),
        pytest.param("edit x, refuse A, start B, edit y, prove B x", "base", id="another was proven since"),
        pytest.param("edit x, refuse GONE, start A", "base", id="a look-alike"),
        pytest.param("edit x, refuse B, start A", "x", id="another's refusal"),
        pytest.param("edit x, refuse A, edit y, prove A, edit z", "y", id="settled by a proof"),
    ],
)
def test_the_baseline_does_not_move_past_what_was_refused(repo, steps, baseline):
    history = History(repo).play(steps)

    assert history.baseline_of("A") == history.commits[baseline]
