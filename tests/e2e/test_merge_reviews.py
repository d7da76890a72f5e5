"""`gate verify` in CI: an approving review accepts the changes that its commit had."""

import pytest

from tests.support import forges
from tests.support.approving import blocking
from tests.support.forges import MERGE_REQUEST, REPOSITORY, TOKEN, at, gitlab_user, review
from tests.support.project import feature
from tests.support.requests import REASON, refused_change, reworded

REVIEWS = f"{REPOSITORY}/pulls/7/reviews"


@pytest.fixture
def server():
    with forges.forge_server() as server:
        yield server


@pytest.fixture
def requested(project, tmp_path):
    """F1 is in review on a branch. The check shows its environment, and F0 is proven on main."""
    entries = [feature("F0"), feature("F1")]
    project.commit({"Makefile": f"check:\n\t@env | tee -a {tmp_path}/seen\n", "feature_list.json": entries})
    project.gate("done", "F0", "--commit")
    reworded(project)
    project.gate("request", refused_change(project), "--reason", REASON)
    project.gate("done", "F1", "--commit")
    return project


def in_a_pull_request(project, server):
    pull = forges.pull_request(project.git("rev-parse", "HEAD"), project.git("rev-parse", "main"))
    return forges.on_github(server, project.root.parent, {"pull_request": pull})


def test_a_review_turns_the_check_green_and_the_work_never_sees_the_token(requested, server, tmp_path):
    env = in_a_pull_request(requested, server)
    server.routes[REVIEWS] = 500
    refused = requested.gate("verify", env=env, code=1)
    assert "the reviews could not be read, so none counts" in refused.stdout

    head = requested.git("rev-parse", "HEAD")
    server.routes[REVIEWS] = [review(head)]
    accepted = requested.gate("verify", "--markdown", str(tmp_path / "gate.md"), env=env)
    summary = (tmp_path / "gate.md").read_text()
    assert f"- **Reason** {REASON}" in summary
    assert f"- **Accepted** approved by maintainer in a review of {head[:7]}" in summary

    requested.gate("try", "F1", env=env)
    seen = (tmp_path / "seen").read_text()
    assert "GITHUB_API_URL" in seen
    assert TOKEN not in seen + refused.text + accepted.text + summary


def test_a_review_accepts_only_the_changes_that_its_commit_had(requested, server):
    server.routes[REVIEWS] = [review(requested.git("rev-parse", "HEAD"))]
    requested.commit({"notes.txt": "after the review"})
    requested.gate("verify", env=in_a_pull_request(requested, server))

    requested.commit({"feature_list.json": [requested.entries()["F1"]]})
    answer = requested.gate("verify", "--json", env=in_a_pull_request(requested, server), code=1)
    [problem] = answer.json["problems"]
    assert "F0 was passing on the baseline, and was removed" in problem["error"]
    assert [row["verified"] for row in answer.json["features"] if row["id"] == "F1"] == [True]


def test_an_approval_on_gitlab_accepts_a_change_but_no_secret(requested, server):
    head = requested.commit({"settings.txt": "AKIA" + "Q7ZL2XK4M6N3P5RT\n"})
    approval = {"user": gitlab_user("maintainer"), "approved_at": at(12)}
    server.routes[f"{MERGE_REQUEST}/approvals"] = {"approved_by": [approval]}
    server.routes[f"{MERGE_REQUEST}/versions"] = [{"head_commit_sha": head, "created_at": at(11)}]

    env = forges.on_gitlab(server, requested.git("rev-parse", "main"))
    assert list(blocking(requested.gate("verify", "--json", env=env, code=1))) == ["secrets"]


def test_the_api_is_not_asked_when_nothing_needs_accepting(project, server):
    project.git("switch", "-qc", "work")
    project.commit({"notes.txt": ""})
    project.gate("verify", env=in_a_pull_request(project, server))
    assert server.asked == []


def test_the_combined_summary_has_the_shards_changes(requested, tmp_path):
    shard = requested.gate("verify", "--strict", "--shard", "1/1", "--json", code=1)
    (tmp_path / "shard.json").write_text(shard.stdout)
    requested.gate("verify", "--combine", "../shard.json", "--markdown", "../gate.md", code=1)
    digest = blocking(shard)["contract"]["digest"]
    assert f"- **Reason** {REASON}\n- **Digest** {digest}" in (tmp_path / "gate.md").read_text()
