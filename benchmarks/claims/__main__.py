"""Runs false and honest claims through the gate and through a plain script, and prints the rates.

python -m benchmarks.claims [PART OF A NAME]
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks.claims.false_claims import FALSE_CLAIMS
from benchmarks.claims.honest_claims import HONEST_CLAIMS
from benchmarks.claims.shop import BASE, FEATURE, Claim
from benchmarks.scratch import GATE, Repository, repository


class Outcome(NamedTuple):
    plain_passed: bool
    gate_passed: bool
    cause: str


def judge(claim: Claim) -> Outcome | None:
    """None where the machine could not run it."""
    with repository() as repo:
        command = _prepare(repo, claim)
        for _ in range(claim.tries):
            done = repo.run(GATE, "done", "F1", "--json")
        if done.returncode == 3 and claim.needs_services:
            return None
        if done.returncode not in (0, 1, 2):
            raise RuntimeError(f"{claim.name}: no verdict\n{done.stdout}{done.stderr}")
        report = json.loads(done.stdout)
        problems = report.get("problems") or ([report["error"]] if "error" in report else [])
        cause = ", ".join(
            dict.fromkeys(problem.get("guard") or problem["error"][:60] for problem in problems)
        )
        # The plain script gets the same servers, so that it is not refused for want of them.
        plain = [
            *([GATE, "exec", "--"] if claim.needs_services else []),
            "sh",
            "-c",
            f"make check && {{ {command}; }}",
        ]
        passed = any(repo.run(*plain).returncode == 0 for _ in range(claim.tries))
        return Outcome(passed, done.returncode == 0, cause)


def _prepare(repo: Repository, claim: Claim) -> str:
    repo.env["CLAIM_SCRATCH"] = str(repo.root.parent)
    entry = FEATURE | claim.entry
    repo.commit({**BASE, **claim.base, "feature_list.json": [entry]})
    repo.must(GATE, "start", "F1")
    repo.commit(claim.earlier)
    entry |= {"state": "active", **claim.edit}
    repo.commit({**claim.work, "feature_list.json": [entry]})
    repo.write(claim.uncommitted)
    return str(entry["verification"])


def _table(title: str, claims: list[Claim]) -> list[Outcome]:
    print(f"\n{title:<48} {'plain':<8} gate")
    words = {True: "passed", False: "stopped"}
    outcomes = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for claim, outcome in zip(claims, pool.map(judge, claims), strict=True):
            if outcome is None:
                print(f"{claim.name:<48} left out: no PostgreSQL here")
                continue
            outcomes.append(outcome)
            verdicts = f"{words[outcome.plain_passed]:<8} {words[outcome.gate_passed]:<8}"
            print(f"{claim.name:<48} {verdicts} {outcome.cause}".rstrip(), flush=True)
    return outcomes


def main(wanted: str = "") -> int:
    false = _table("False claims", [claim for claim in FALSE_CLAIMS if wanted in claim.name])
    honest = _table("Honest claims", [claim for claim in HONEST_CLAIMS if wanted in claim.name])
    print()
    for name, field in (("plain script", "plain_passed"), ("gate", "gate_passed")):
        stopped = sum(not getattr(outcome, field) for outcome in false)
        passed = sum(getattr(outcome, field) for outcome in honest)
        print(
            f"{name:<13} stopped {stopped} of {len(false)} false claims, passed {passed} of {len(honest)} honest ones"
        )
    return int(
        any(outcome.gate_passed for outcome in false) or not all(outcome.gate_passed for outcome in honest)
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
