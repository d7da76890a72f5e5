"""`contract`: what a feature promised, and how that is checked, must still hold."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from gate.checks.criteria import Checker, verification_criteria
from gate.guards.case import Case
from gate.guards.old_bar import shortfall
from gate.model.contract_change import compare
from gate.model.criterion import Criterion
from gate.model.digest import digest_of
from gate.model.errors import Problem
from gate.model.feature import Contract, Feature
from gate.model.record import Record
from gate.model.results import FeatureResult, Finding
from gate.services.interface import AppFailed
from gate.store.standings import adoption_of

_WHY = "Work is judged by what was asked for, not by a bar that its author moved."


class Bar(NamedTuple):
    contract: Contract
    since: str


def inspect(case: Case) -> Iterator[Finding]:
    for result in case.results:
        feature = result.feature
        seen = {feature.contract.digest}
        said: set[str | None] = set()
        for bar in _bars(case, feature):
            if bar.contract.digest not in seen:
                seen.add(bar.contract.digest)
                findings = [finding for finding in _changes(case, feature, bar) if finding.digest not in said]
                said.update(finding.digest for finding in findings)
                yield from findings
        yield from _excused_from_a_command(case, result)
    yield from _retirements(case)


def _bars(case: Case, feature: Feature) -> list[Bar]:
    """The contracts that this one must live up to."""
    before = case.baseline_list.by_id.get(feature.id) if case.baseline_list else None
    on_baseline = [Bar(before.contract, "the baseline")] if before else []
    if case.command == "verify" and before and before.state == "passing":
        return on_baseline
    # A proof settles every change before it. A merge believes no proof, and goes back to the start.
    own = (None if case.command == "verify" else _last_proven(case, feature)) or _frozen(case, feature)
    if own is None:
        return on_baseline
    return [own, *on_baseline] if case.baseline and case.baseline.upstream else [own]


def _last_proven(case: Case, feature: Feature) -> Bar | None:
    claims = case.project.ledger.records("claim", feature.id, newest_first=True)
    return _as_claimed(
        case, feature, next((record for record in claims if record.proves), None), "its last proof"
    )


def _frozen(case: Case, feature: Feature) -> Bar | None:
    ledger = case.project.ledger
    if start := next(ledger.records("start", feature.id), None):
        return Bar(Contract.from_json(start.body["frozen"]), "it was started")
    # Leaving out `gate start` must not make the contract free to change after a refusal.
    first = next(
        (r for r in ledger.records("claim", feature.id) if r.is_run and r.outcome == "refuted"), None
    )
    already_listed = case.baseline_list and feature.id in case.baseline_list.by_id
    return None if already_listed else _as_claimed(case, feature, first, "its first claim")


def _as_claimed(case: Case, feature: Feature, record: Record | None, since: str) -> Bar | None:
    if record and record.body["contract"] == feature.contract.digest:
        return Bar(feature.contract, since)
    features = case.project.features_at(record.commit) if record and record.commit else None
    return (
        Bar(features.by_id[feature.id].contract, since) if features and feature.id in features.by_id else None
    )


def _changes(case: Case, feature: Feature, bar: Bar) -> Iterator[Finding]:
    def finding(key: str, what: str, change: Any, tail: str = "") -> Finding:
        features = case.project.features
        error, fix = (
            f"{feature.id}: since {bar.since}, {what}",
            "Put it back as it was, and make the work meet it.",
        )
        problem = Problem(error, _WHY, fix, features.name, features.line_of(feature, key), tail)
        return Finding("block", problem, feature.id, digest_of(["contract", feature.id, key, change]))

    old, new = bar.contract, feature.contract
    change = compare(old, new)
    for reduction in change.reductions:
        yield finding(reduction.key, reduction.what, [reduction.old, reduction.new])
    if change.extended:
        warning = finding("behavior", "words were added to its behaviour", new.behavior)
        yield replace(
            warning, level="warn", problem=replace(warning.problem, fix="Make sure they only add to it.")
        )
    as_it_was = replace(feature, contract=old)
    commands = verification_criteria(as_it_was) if change.commands_changed else []
    for criterion, failure, tail in _failures(case, as_it_was, commands, change.rechecked):
        if criterion in commands:
            what = f"its command changed, and the old one fails: `{criterion.options['run']}` {failure}"
            yield finding("verification", what, [old.commands, old.cwd, new.commands, new.cwd], tail)
        else:
            what = f"criterion {criterion.id} changed, and its old version fails: {failure}"
            successors = [other.to_entry() for other in new.criteria if other.id == criterion.id]
            yield finding("criteria", what, [criterion.to_entry(), successors], tail)


def _failures(
    case: Case, feature: Feature, commands: list[Criterion], criteria: list[Criterion]
) -> list[tuple[Criterion, str, str]]:
    """Runs the old contract in its old order, in a checkout that the new one left nothing in."""
    asked = [*commands, *criteria]
    if not asked:
        return []
    everything = [*verification_criteria(feature), *(c for c in feature.contract.criteria if c.enforced)]
    lab, failures = case.lab, []
    try:
        with lab.progress.step(f"{feature.id} as it was"), lab.variant(case.head) as site:
            # It may build what the verification needs.
            lab.rerun("check", case.project.config.check, site=site)
            with lab.trial(feature, site) as trial:
                for criterion in everything:
                    evidence = Checker(lab, feature, site, trial.env).check(criterion)
                    expects_success = not criterion.options.get("exit")
                    failure = shortfall(evidence.check) if evidence.check and expects_success else None
                    if (failure or evidence.problem) and criterion in asked:
                        tail = evidence.problem.tail if evidence.problem else ""
                        failures.append((criterion, failure or evidence.detail, tail))
    except AppFailed as error:
        return [(asked[0], f"cannot start: {error}", error.problem.tail)]
    return failures


def _excused_from_a_command(case: Case, result: FeatureResult) -> Iterator[Finding]:
    """`suite_only` on an entry is no part of its contract, but it decides whether prose can pass."""
    feature, features = result.feature, case.project.features
    upstream = case.baseline_list if case.baseline and case.baseline.upstream else None
    before = upstream.by_id.get(feature.id) if upstream else None
    if result.suite_only and feature.suite_only and before and not before.suite_only:
        error = f"{feature.id}: since the baseline, it was made suite_only, and without that it has nothing to run"
        line = features.line_of(feature, "suite_only")
        problem = Problem(error, _WHY, "Give it a command instead.", features.name, line)
        if not case.baseline_config.suite_only:
            yield Finding("block", problem, feature.id, digest_of(["suite_only", feature.id]))


def _retirements(case: Case) -> Iterator[Finding]:
    if not case.baseline_list or not case.comparable:
        return
    features = case.project.features
    adoption = adoption_of(case.project)
    adopted = adoption.body["entries"] if adoption else {}
    for old in case.baseline_list.features:
        now = features.by_id.get(old.id)
        if old.state != "passing" or (now and now.state == "passing"):
            continue
        if case.command != "verify" and (old.id in case.claimed or not (old.proof or old.id in adopted)):
            continue
        what = f"is now {now.state}" if now else "was removed"
        problem = Problem(
            f"{old.id} was passing on the baseline, and {what}",
            "Taking a feature off the list would hide that it broke.",
            f"{'Mend' if now else 'Restore'} it, and claim it again.",
            features.name,
            features.line_of(now) if now else None,
        )
        # What the gate itself demoted is in the open. It stops a merge, but not other work.
        in_the_open = case.command != "verify" and now is not None and _demoted_by_the_gate(case, old.id)
        yield Finding(
            "warn" if in_the_open else "block", problem, old.id, digest_of(["retired", old.id, what])
        )


def _demoted_by_the_gate(case: Case, feature_id: str) -> bool:
    records = case.project.ledger.records(feature=feature_id, newest_first=True)
    last = next((r for r in records if r.kind == "block" or (r.is_run and r.outcome != "undecided")), None)
    return last is not None and not last.proves
