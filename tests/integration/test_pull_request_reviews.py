"""Which reviews count, read over HTTP from a server that follows each API's documentation."""

import os

import pytest

from gate.claims.pull_requests.reviews import Reviews
from gate.project.project import Project
from tests.support import forges
from tests.support.forges import MERGE_REQUEST, PROJECT, REPOSITORY, TOKEN, at, gitlab_user, review

REVIEWS = f"{REPOSITORY}/pulls/7/reviews"


class Job:
    """A branch of two commits, `first` and `head`, in a CI job."""

    def __init__(self, repo, server, monkeypatch):
        self.repo, self.server, self.routes, self._monkeypatch = repo, server, server.routes, monkeypatch
        self.base = repo.git("rev-parse", "HEAD")
        self.first, self.head = repo.commit({"a": "1"}), repo.commit({"a": "2"})

    def on_github(self, event=None):
        event = event or {"pull_request": forges.pull_request(self.head, self.base)}
        return forges.on_github(self.server, self.repo.root.parent, event)

    def on_gitlab(self, *approvals):
        self.routes[f"{MERGE_REQUEST}/approvals"] = {"approved_by": list(approvals)}
        versions = [(self.head, 11), *[(self.first, 9)] * 100, (self.base, 7)]
        self.routes[f"{MERGE_REQUEST}/versions"] = [
            {"head_commit_sha": c, "created_at": at(h)} for c, h in versions
        ]
        return forges.on_gitlab(self.server, self.base)

    def ask(self, env, token=TOKEN):
        """What accepts everything, the earlier commits that were run, and the notes."""
        with self._monkeypatch.context() as patch:
            for name in [name for name in os.environ if name.startswith(("GITHUB_", "CI_"))]:
                patch.delenv(name)
            for name, value in env.items():
                patch.setenv(name, value)
            reviews, run = (
                Reviews(Project.find(self.repo.root), self.repo.git("rev-parse", "HEAD"), token),
                [],
            )
            if not (accepted := reviews.of_this_content()):
                reviews.of_earlier_commits({"digest"}, lambda commit: run.append(commit) or {"digest"})
        return accepted, run, "\n".join(reviews.notes)


@pytest.fixture
def job(project, monkeypatch):
    with forges.forge_server() as server:
        yield Job(project, server, monkeypatch)


def approval(name="maintainer", hour=12):
    return {"user": gitlab_user(name), "approved_at": at(hour)}


def test_on_github_each_reviewers_last_verdict_decides(job):
    head, env = job.head, job.on_github()
    chatter = [review(head, "COMMENTED", "reader")] * 100
    for reviews, accepts in (
        ([], False),
        ([review(head)], True),
        ([*chatter, *chatter, review(head)], True),
        ([review(head), review(head, "COMMENTED"), review(head, "PENDING")], True),
        ([review(head, "CHANGES_REQUESTED"), review(head, by=None), review(head)], True),
        ([review(head, "DISMISSED")], False),
        ([review(head), review(head, "DISMISSED")], False),
        ([review(head), *chatter, review(head, "CHANGES_REQUESTED")], False),
    ):
        job.routes[REVIEWS] = reviews
        assert job.ask(env) == (
            f"approved by maintainer in a review of {head[:7]}" if accepts else None,
            [],
            "",
        )


def test_on_github_only_another_person_with_write_access_counts(job):
    for name, objection in {
        "author": "it is by the author",
        "reader": "its author has no write access",
        "stranger": "its author has no write access",
        "helper[bot]": "it is by a bot",
    }.items():
        job.routes[REVIEWS] = [review(job.head, by=name)]
        assert job.ask(job.on_github()) == (None, [], f"the approval of {name} does not count: {objection}")


def test_a_review_of_another_commit_does_not_accept_everything(job):
    env = job.on_github()
    job.routes[REVIEWS] = [review(job.first)]
    assert job.ask(env) == (None, [job.first], "")
    for commit in ("f" * 40, "HEAD", None):
        job.routes[REVIEWS] = [review(commit)]
        assert job.ask(env)[:2] == (None, [])
        assert "not in this clone" in job.ask(env)[2]

    job.routes[REVIEWS] = [review(job.head, hour=12)]
    job.routes[f"{REPOSITORY}/issues/7/events"] = [{"event": "head_ref_force_pushed", "created_at": at(11)}]
    assert job.ask(env)[0]
    job.routes[f"{REPOSITORY}/issues/7/events"] += [{"event": "head_ref_force_pushed", "created_at": at(13)}]
    assert job.ask(env) == (
        None,
        [],
        "the approval of maintainer does not count: a forced push came after it",
    )


def test_the_forges_trial_merge_is_the_reviewed_commit_but_the_authors_own_merge_is_not(job):
    job.repo.git("switch", "-q", "--detach", job.base)
    job.repo.commit({"b": "meanwhile"})
    job.repo.git("merge", "-q", "-m", "Merge", job.head)
    merge = job.repo.git("rev-parse", "HEAD")
    job.routes[REVIEWS] = [review(job.head)]
    job.routes[f"{REPOSITORY}/pulls/7"] = forges.pull_request(job.head, job.base)
    queue = {
        "head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{job.base}",
        "head_sha": merge,
        "base_sha": job.base,
    }

    assert job.ask(job.on_github())[0]
    assert job.ask(job.on_github({"merge_group": queue}))[0]
    assert job.ask(job.on_gitlab(approval()) | {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": job.head})[0]
    assert job.ask(job.on_github({"pull_request": forges.pull_request(merge, job.base)}))[:2] == (
        None,
        [job.head],
    )
    assert job.ask(job.on_gitlab(approval()))[:2] == (None, [job.head])


def test_on_gitlab_an_approval_is_for_the_last_push_before_it(job):
    assert job.ask(job.on_gitlab()) == (None, [], "")
    assert (
        job.ask(job.on_gitlab(approval(hour=12)))[0]
        == f"approved by maintainer in a review of {job.head[:7]}"
    )
    assert job.ask(job.on_gitlab(approval(hour=10))) == (None, [job.first], "")
    assert job.ask(job.on_gitlab(approval(hour=8))) == (None, [job.base], "")

    def note(hour, system=True):
        body = "approved this merge request"
        return {"system": system, "body": body, "author": gitlab_user("maintainer"), "created_at": at(hour)}

    undated = job.on_gitlab({"user": gitlab_user("maintainer")})
    job.routes[f"{MERGE_REQUEST}/notes"] = [*[note(13, system=False)] * 100, note(10), note(8)]
    assert job.ask(undated) == (None, [job.first], "")
    job.routes[f"{MERGE_REQUEST}/notes"] = []
    assert job.ask(undated)[:2] == (None, [])


def test_on_gitlab_only_another_person_with_write_access_counts(job):
    for name, objection in {
        "author": "it is by the author",
        "reader": "its author has no write access",
        "stranger": "its author has no write access",
        "project_1_bot_9f": "it is by a bot",
    }.items():
        answer = job.ask(job.on_gitlab(approval(name)))
        assert answer == (None, [], f"the approval of {name} does not count: {objection}")


def test_an_error_accepts_nothing_and_never_shows_the_token(job):
    github, gitlab = job.on_github(), job.on_gitlab(approval())
    job.routes[REVIEWS] = [review(job.head)]
    for env, path, answer, cause in (
        (github, REVIEWS, 403, "HTTP 403"),
        (github, REVIEWS, 301, "HTTP 301"),
        (github, REVIEWS, [*[review(job.head)] * 100, 502], "HTTP 502"),
        (github, REVIEWS, b"<html>", "gave no JSON"),
        (github, REVIEWS, {"message": "moved"}, "gave no list"),
        (github, REVIEWS, [review(job.head), "APPROVED"], "not as documented"),
        (github, f"{REPOSITORY}/collaborators/maintainer/permission", 500, "HTTP 500"),
        (github, f"{REPOSITORY}/issues/7/events", 429, "HTTP 429"),
        (gitlab, MERGE_REQUEST, 404, "HTTP 404"),
        (gitlab, f"{MERGE_REQUEST}/versions", 503, "HTTP 503"),
        (gitlab, f"{PROJECT}/members/all/2", 403, "HTTP 403"),
    ):
        sound, job.routes[path] = job.routes[path], answer
        accepted, run, notes = job.ask(env)
        assert (accepted, run) == (None, [])
        assert cause in notes
        assert TOKEN not in notes
        job.routes[path] = sound
    assert "/elsewhere" not in job.server.asked
    assert "HTTP 401" in job.ask(github, "expired")[2]
    assert job.ask(github, "two\nlines")[2].endswith("could not be asked (LocalProtocolError)")
    assert "needs GATE_TOKEN" in job.ask(github, None)[2]


def test_the_push_that_merges_a_pull_request_asks_nothing_more(job):
    github = job.on_github({"ref": "refs/heads/main", "before": job.base})
    gitlab = {"CI_API_V4_URL": f"{job.server.url}/api/v4", "CI_PROJECT_ID": "1"}
    gitlab |= {"CI_COMMIT_BRANCH": "main", "CI_DEFAULT_BRANCH": "main"}
    pull = forges.pull_request(job.first, job.base) | {"merged_at": at(14), "merge_commit_sha": job.head}
    request = {"iid": 7, "state": "merged", "target_branch": "main", "sha": job.first}
    request |= {"merge_commit_sha": None, "squash_commit_sha": job.head}

    def ask(on_github, on_gitlab):
        job.routes[f"{REPOSITORY}/commits/{job.head}/pulls"] = [pull | on_github]
        job.routes[f"{PROJECT}/repository/commits/{job.head}/merge_requests"] = [request | on_gitlab]
        return job.ask(github)[0], job.ask(gitlab)[0]

    assert ask({}, {}) == (
        "accepted when pull request #7 was merged",
        "accepted when merge request !7 was merged",
    )
    assert ask({"merged_at": None}, {"state": "opened"}) == (None, None)
    assert ask({"base": {"ref": "side"}}, {"target_branch": "side"}) == (None, None)
    assert ask({"merge_commit_sha": job.first}, {"squash_commit_sha": None}) == (None, None)
