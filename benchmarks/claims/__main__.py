"""Runs false and honest claims through the gate and through a plain script, and prints the rates.

python -m benchmarks.claims [PART OF A NAME]
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks.claims.claiming import ask_the_gate, do_the_work
from benchmarks.claims.false_claims import FALSE_CLAIMS
from benchmarks.claims.honest_claims import HONEST_CLAIMS
from benchmarks.claims.shop import Claim
from benchmarks.scratch import GATE, repository


class Outcome(NamedTuple):
    plain_passed: bool
    gate_passed: bool
    cause: str


def judge(claim: Claim) -> Outcome | None:
    """None where the machine could not run it."""
    with repository() as repo:
        command = do_the_work(repo, claim)
        verdict = ask_the_gate(repo, claim)
        if verdict.exit_code == 3:
            if claim.needs_services:
                return None
            raise RuntimeError(f"{claim.name}: no verdict: {verdict.causes}")
        # The plain script gets the same servers, so that it is not refused for want of them.
        plain = [
            *([GATE, "exec", "--"] if claim.needs_services else []),
            "sh",
            "-c",
            f"make check && {{ {command}; }}",
        ]
        passed = any(repo.run(*plain).returncode == 0 for _ in range(claim.tries))
        return Outcome(passed, verdict.exit_code == 0, ", ".join(cause[:60] for cause in verdict.causes))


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
