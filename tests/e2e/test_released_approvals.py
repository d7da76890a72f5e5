"""An approval that a release stored must go on counting, so the digest of its change must stay the same."""

import json

import pytest

from tests.support.project import ROOT

RELEASE = ROOT / "tests/released/e029a7c"
BRANCHES = json.loads((RELEASE / "approvals.json").read_bytes())


@pytest.fixture
def released(repo):
    repo.git("fetch", "-q", "--update-head-ok", RELEASE / "repository.bundle", "refs/*:refs/*")
    # The work rests on these, and no commit holds them.
    return repo.write({"local.py": "X = 1\n", "ignored.txt": ""})


@pytest.mark.parametrize("branch", BRANCHES)
def test_a_claim_honours_each_old_approval(released, branch):
    pinned = BRANCHES[branch]
    released.git("switch", "-qfC", branch, f"{branch}-approved")
    answer = released.gate("done", *pinned["features"], "--json", code=None)
    unheeded = [what for digest, what in pinned["digests"].items() if f"Meant {digest}" not in answer.stdout]
    assert (unheeded, answer.code) == ([], pinned["exit_code"]), [p["error"] for p in answer.json["problems"]]


@pytest.mark.parametrize("branch", ["text", "tests"])
def test_a_merge_offers_the_old_digests_and_no_others(released, branch):
    released.git("switch", "-qf", branch)
    digests = BRANCHES[branch]["digests"]
    answer = released.gate("verify", "--strict", "--accept", ",".join(digests), "--json", code=None)
    unoffered = [what for digest, what in digests.items() if digest not in answer.stdout]
    assert (unoffered, [problem["error"] for problem in answer.json["problems"]], answer.code) == ([], [], 0)
