"""The part of the `contract` guard that is about features which were passing, and no longer are."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from gate.engine.results import Expectation, Finding
from gate.guards.context import GuardContext
from gate.project.feature import Feature
from gate.project.ledger import LEDGER
from gate.project.standings import adoption_of
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "Taking a feature off the list would hide that it broke."


def retirements(context: GuardContext) -> Iterator[Finding]:
    if not context.baseline_list or not context.comparable:
        return
    yield from _withdrawn_proofs(context)
    project, features = context.project, context.project.features
    removed = (
        set(project.record_ids_at(context.base)) - set(project.ledger.ids)
        if context.policy.at_merge
        else set()
    )
    for old in context.baseline_list.features:
        now = features.by_id.get(old.id)
        if old.state != "passing":
            continue
        if now and now.state == "passing":
            yield from _proof_taken_back(context, old, removed)
        elif context.policy.at_merge or _concerns_the_claim(context, old):
            yield _retirement(context, old, now)


def entry_text(feature: Feature) -> str:
    return "\n".join(
        [feature.contract.behavior, *feature.contract.verification, *feature.contract.acceptance]
    )


def _concerns_the_claim(context: GuardContext, old: Feature) -> bool:
    adoption = adoption_of(context.project)
    return old.id not in context.claimed and bool(
        old.proof or (adoption and old.id in adoption.body["entries"])
    )


def _retirement(context: GuardContext, old: Feature, now: Feature | None) -> Finding:
    features = context.project.features
    what = f"is now {now.state}" if now else "was removed"
    fix = f"{'Mend it' if now else 'Put it back on the list'}, and claim it again: gate done {shlex.quote(old.id)}."
    line = features.line_of(now) if now else None
    problem = Problem(f"{old.id} was passing on the baseline, and {what}", _WHY, fix, features.name, line)
    shown = Expectation(
        old.id, f"{entry_text(old)}\npassing", f"{entry_text(now)}\n{now.state}" if now else ""
    )
    finding = Finding("block", problem, old.id, digest_of(["retired", old.id, what]), expectations=(shown,))
    if context.policy.at_merge:
        return finding
    # What the gate itself demoted, or another feature's work did, stops a merge but not this claim.
    is_in_the_open = now is not None and _demoted_by_the_gate(context, old.id)
    return (
        replace(finding, level="warn")
        if is_in_the_open or _retired_under_another(context, old.id)
        else finding
    )


def _retired_under_another(context: GuardContext, name: str) -> bool:
    def is_passing(commit: str) -> bool:
        features = context.project.features_at(commit)
        entry = features.by_id.get(name) if features else None
        return entry is not None and entry.state == "passing"

    spans = [span for result in context.results for span in context.spans_of(result.feature)]
    is_own = any(
        span.since == context.base or is_passing(span.since) for span in spans if not is_passing(span.until)
    )
    return not is_own and not is_passing(context.head)


def _proof_taken_back(context: GuardContext, old: Feature, removed: set[str]) -> Iterator[Finding]:
    """A revert may take a later proof out of the ledger, and leave the feature passing on an earlier one."""
    record = str(old.proof.get("record")) if old.proof else None
    if record in removed:
        error = f"the proof that {old.id} has on the baseline was taken out of the ledger"
        why = "The ledger is the history of every claim, so only a revert may take records out."
        fix = f"Put the records back: `git checkout {context.base[:12]} -- {LEDGER}`."
        problem = Problem(error, why, fix, f"{LEDGER}/{record}.json")
        yield Finding("block", problem, old.id, digest_of(["taken back", old.id, record]))


def _demoted_by_the_gate(context: GuardContext, feature_id: str) -> bool:
    records = context.project.ledger.records(feature=feature_id, newest_first=True)
    last = next((r for r in records if r.kind == "block" or (r.is_run and r.outcome != "undecided")), None)
    return last is not None and not last.proves


def _withdrawn_proofs(context: GuardContext) -> Iterator[Finding]:
    """The baseline never had these, so nothing that others rely on is lost."""
    features, before = context.project.features, context.baseline_list.by_id if context.baseline_list else {}
    ledger, folder = context.project.ledger, f"{context.project.prefix}{LEDGER}"
    passing = {entry.id for entry in (*features.features, *before.values()) if entry.state == "passing"}
    # Known by their names, so that a long ledger is not read.
    of_no_concern = {record_id for name in passing for record_id in ledger.ids_of(feature=name)}
    added = context.git.fields(
        "diff-tree", "-r", "-z", "--name-only", context.base, context.head, "--", folder
    )
    ids = (path.rpartition("/")[2].removesuffix(".json") for path in added)
    records = (ledger.get(record_id) for record_id in ids if record_id not in of_no_concern)
    for name in dict.fromkeys(record.feature for record in records if record and record.proves):
        if (
            name
            and name not in passing
            and name not in context.claimed
            and not _demoted_by_the_gate(context, name)
        ):
            now = features.by_id.get(name)
            error = (
                f"{name} was proven since the baseline, and {f'is now {now.state}' if now else 'was removed'}"
            )
            problem = Problem(
                error,
                _WHY,
                "Make sure that it is meant.",
                features.name,
                features.line_of(now) if now else None,
            )
            yield Finding("warn", problem, name)
