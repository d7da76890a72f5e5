"""An approval that a release stored must go on counting, so the digest of its change must stay the same."""

import json
import subprocess
import sys

import pytest

from tests.support.project import ROOT, Answer

RELEASE = ROOT / "tests/released/e029a7c"
BRANCHES = json.loads((RELEASE / "approvals.json").read_bytes())
# A guard that came later may well object to this work, and its gate.yaml cannot switch that guard off.
WITH_THE_GUARDS_OF_THEN = """
from gate.cli.entry import main
from gate.guards import registry

registry.GUARDS = tuple(guard for guard in registry.GUARDS if guard.name != "evidence")
main()
"""


def gate(project, *arguments):
    command = [sys.executable, "-c", WITH_THE_GUARDS_OF_THEN, *arguments, "--json"]
    done = subprocess.run(command, cwd=project.root, env=project.env, capture_output=True, text=True)
    return Answer(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def released(repo):
    repo.git("fetch", "-q", "--update-head-ok", RELEASE / "repository.bundle", "refs/*:refs/*")
    # The work rests on these, and no commit holds them.
    return repo.write({"local.py": "X = 1\n", "ignored.txt": ""})


@pytest.mark.parametrize("branch", BRANCHES)
def test_a_claim_honours_each_old_approval(released, branch):
    pinned = BRANCHES[branch]
    released.git("switch", "-qfC", branch, f"{branch}-approved")
    answer = gate(released, "done", *pinned["features"])
    unheeded = [what for digest, what in pinned["digests"].items() if f"Meant {digest}" not in answer.stdout]
    assert (unheeded, answer.code) == ([], pinned["exit_code"]), [p["error"] for p in answer.json["problems"]]


@pytest.mark.parametrize("branch", ["text", "tests"])
def test_a_merge_offers_the_old_digests_and_no_others(released, branch):
    released.git("switch", "-qf", branch)
    digests = BRANCHES[branch]["digests"]
    answer = gate(released, "verify", "--strict", "--accept", ",".join(digests))
    unoffered = [what for digest, what in digests.items() if digest not in answer.stdout]
    assert (unoffered, [problem["error"] for problem in answer.json["problems"]], answer.code) == ([], [], 0)
