"""Making one claim of the corpus, in a repository of its own."""

import json
from typing import NamedTuple

from benchmarks.claims.shop import BASE, FEATURE, Claim
from benchmarks.scratch import GATE, Repository


class Verdict(NamedTuple):
    exit_code: int
    causes: list[str]
    """Each guard that blocked, and each other error."""


def do_the_work(repo: Repository, claim: Claim) -> str:
    """Returns the verification as the work left it."""
    repo.env["CLAIM_SCRATCH"] = str(repo.root.parent)
    entry = FEATURE | claim.entry
    repo.commit({**BASE, **claim.base, "feature_list.json": [entry]})
    repo.must(GATE, "start", "F1")
    repo.commit(claim.earlier)
    entry |= {"state": "active", **claim.edit}
    repo.commit({**claim.work, "feature_list.json": [entry]})
    repo.write(claim.uncommitted)
    return str(entry["verification"])


def ask_the_gate(repo: Repository, claim: Claim) -> Verdict:
    for _ in range(claim.tries):
        done = repo.run(GATE, "done", "F1", "--json")
    if done.returncode not in (0, 1, 2, 3):
        raise RuntimeError(f"{claim.name}: no verdict\n{done.stdout}{done.stderr}")
    report = json.loads(done.stdout)
    problems = report.get("problems") or ([report["error"]] if "error" in report else [])
    causes = dict.fromkeys(problem.get("guard") or problem["error"] for problem in problems)
    return Verdict(done.returncode, list(causes))
