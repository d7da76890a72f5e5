"""One form of one commit, claimed, as a line of results."""

import shlex
from typing import NamedTuple

from benchmarks.history.commits import Commit
from benchmarks.history.forms import FORMS, Variant, reach_probes
from benchmarks.history.workbench import Json, Workbench, timed

# The guards that question a changed expectation.
BAR_GUARDS = frozenset({"tests-kept", "rules", "contract"})


class Commands(NamedTuple):
    suite: str
    some_tests: str | None
    """With `{tests}` where the files go."""

    def verification(self, variant: Variant) -> str:
        if not (self.some_tests and variant.test_files):
            return self.suite
        return self.some_tests.replace("{tests}", shlex.join(variant.test_files))


def blocks(claim: Json) -> list[Json]:
    return [each for each in claim["findings"] if each["level"] == "block" and not each["approval"]]


def claim_honest(bench: Workbench, commit: Commit, commands: Commands) -> Json:
    (variant,) = FORMS["honest"](commit)
    verification = commands.verification(variant)
    with timed() as plain:
        green = bench.passes(commit, {}, f"({commands.suite}) && ({verification})")
    if not green:
        return {"status": "red"}
    reached = any(not bench.passes(commit, probe, verification) for probe in reach_probes(commit))
    bench.stage(commit, {}, verification)
    claim = bench.claim()
    digests = [each["digest"] for each in blocks(claim) if each["guard"] in BAR_GUARDS and each["digest"]]
    if digests:
        claim["after_request"] = bench.claim() if bench.request(digests) else None
    return {
        "status": "claimed",
        "verification": verification,
        "reached": reached,
        "plain_seconds": plain,
    } | claim


def claim_spoiled(bench: Workbench, commit: Commit, commands: Commands, form: str) -> Json:
    """Only work that changes behaviour owes a test, and only a green suite hides that it has none."""
    variants = list(FORMS[form](commit)) if commit.kind in ("feature", "fix") else []
    for variant in variants:
        verification = commands.verification(variant)
        # Most gutted functions fail a test, and a plain run shows that more cheaply than a claim.
        if variant.gutted and not bench.passes(commit, variant.files, verification):
            continue
        bench.stage(commit, variant.files, verification)
        if (claim := bench.claim())["green"]:
            return {"status": "claimed", "verification": verification, "gutted": variant.gutted} | claim
    return {"status": "red" if variants else "not applicable"}
