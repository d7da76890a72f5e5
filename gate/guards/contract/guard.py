"""`contract`: what a feature promised, and how that is checked, must still hold."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from gate.engine.criteria import Checker, verification_criteria
from gate.engine.results import FeatureResult, Finding
from gate.guards.context import GuardContext
from gate.guards.contract.changes import compare
from gate.guards.contract.retirements import retirements
from gate.guards.testing.own import is_check_name
from gate.project.criterion import Criterion
from gate.project.feature import Contract, Feature
from gate.project.record import Record
from gate.runners.invocations import is_plain
from gate.services.interface import AppFailed
from gate.syntax.languages import is_test_path, language_of
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "Work is judged by what was asked for, not by a bar that its author moved."


class Bar(NamedTuple):
    contract: Contract
    since: str
    commit: str | None = None


def inspect(context: GuardContext) -> Iterator[Finding]:
    for result in context.results:
        feature = result.feature
        seen = {feature.contract.digest}
        said: set[str | None] = set()
        for bar in _bars(context, feature):
            if bar.contract.digest not in seen:
                seen.add(bar.contract.digest)
                findings = [
                    finding for finding in _changes(context, feature, bar) if finding.digest not in said
                ]
                said.update(finding.digest for finding in findings)
                yield from findings
        yield from _excused_from_a_command(context, result)
    yield from retirements(context)


def _bars(context: GuardContext, feature: Feature) -> list[Bar]:
    """The contracts that this one must live up to."""
    before = _on_baseline(context, feature)
    on_baseline = [Bar(before.contract, "the baseline", context.base)] if before else []
    if context.policy.at_merge and before and before.state == "passing":
        return on_baseline
    # A proof settles every change before it. A merge believes no proof, and goes back to the start.
    own = (None if context.policy.at_merge else _last_proven(context, feature)) or _frozen(context, feature)
    if own is None:
        return on_baseline
    return [own, *on_baseline] if context.baseline and context.baseline.upstream else [own]


def _on_baseline(context: GuardContext, feature: Feature) -> Feature | None:
    """Its entry there. A new id does not make a new feature of the same behaviour."""
    entries, present = (
        context.baseline_list.by_id if context.baseline_list else {},
        context.project.features.by_id,
    )
    gone = (old for old in reversed(entries.values()) if old.id not in present and old.contract.behavior)
    by_behavior = context.session.once(
        (_on_baseline, context.baseline), lambda: {old.contract.behavior: old for old in gone}
    )
    return entries.get(feature.id) or by_behavior.get(feature.contract.behavior)


def _last_proven(context: GuardContext, feature: Feature) -> Bar | None:
    claims = context.project.ledger.records("claim", feature.id, newest_first=True)
    return _as_claimed(
        context, feature, next((record for record in claims if record.proves), None), "its last proof"
    )


def _frozen(context: GuardContext, feature: Feature) -> Bar | None:
    ledger = context.project.ledger
    if start := next(ledger.records("start", feature.id), None):
        return Bar(Contract.from_json(start.body["frozen"]), "it was started", start.commit)
    # Leaving out `gate start` must not make the contract free to change after a refusal.
    first = next(
        (r for r in ledger.records("claim", feature.id) if r.is_run and r.outcome == "refuted"), None
    )
    already_listed = context.baseline_list and feature.id in context.baseline_list.by_id
    return None if already_listed else _as_claimed(context, feature, first, "its first claim")


def _as_claimed(context: GuardContext, feature: Feature, record: Record | None, since: str) -> Bar | None:
    if record and record.body["contract"] == feature.contract.digest:
        return Bar(feature.contract, since)
    features = context.project.features_at(record.commit) if record and record.commit else None
    entry = features.by_id.get(feature.id) if features else None
    return Bar(entry.contract, since, record.commit) if record and entry else None


def _changes(context: GuardContext, feature: Feature, bar: Bar) -> Iterator[Finding]:
    def finding(key: str, what: str, change: Any, tail: str = "") -> Finding:
        features = context.project.features
        error, fix = (
            f"{feature.id}: since {bar.since}, {what}",
            "Put it back as it was, and make the work meet it.",
        )
        problem = Problem(error, _WHY, fix, features.name, features.line_of(feature, key), tail)
        return Finding("block", problem, feature.id, digest_of(["contract", feature.id, key, change]))

    old, new = _after_moves(context, bar, feature.contract), feature.contract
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
    for criterion, failure, tail in _failures(context, as_it_was, commands, change.rechecked):
        if criterion in commands:
            what = f"its command changed, and the old one fails: `{criterion.options['run']}` {failure}"
            yield finding("verification", what, [old.commands, old.cwd, new.commands, new.cwd], tail)
        else:
            what = f"criterion {criterion.id} changed, and its old version fails: {failure}"
            successors = [other.to_entry() for other in new.criteria if other.id == criterion.id]
            yield finding("criteria", what, [criterion.to_entry(), successors], tail)


def _after_moves(context: GuardContext, bar: Bar, new: Contract) -> Contract:
    """A check that only moved is the same check. What else happened to a test is for `tests-kept` to judge."""
    from gate.guards.moves import followed, moves

    def is_check(path: str, unchanged: bool) -> bool:
        return is_check_name(path) and (unchanged or bool(is_test_path(path) and language_of(path)))

    old, since = bar.contract, bar.commit and context.git.resolve(bar.commit)
    moved = moves(context, since, is_check) if since else {}
    kept = {*new.verification, *(criterion.options.get("run") for criterion in new.criteria)}

    def follow(command: str) -> str:
        if command in kept or is_plain(command):
            return command
        return followed(command, moved, posixpath.join(context.project.prefix, old.cwd))

    verification = tuple(follow(text) if text in old.commands else text for text in old.verification)
    criteria = tuple(
        c._replace(options={**c.options, "run": follow(c.options["run"])}) if "run" in c.options else c
        for c in old.criteria
    )
    return replace(old, verification=verification, criteria=criteria)


def _failures(
    context: GuardContext, feature: Feature, commands: list[Criterion], criteria: list[Criterion]
) -> list[tuple[Criterion, str, str]]:
    """Runs the old contract in its old order, in a checkout that the new one left nothing in."""
    asked = [*commands, *criteria]
    if not asked:
        return []
    everything = [*verification_criteria(feature), *(c for c in feature.contract.criteria if c.enforced)]
    session, failures = context.session, []
    try:
        with session.progress.step(f"{feature.id} as it was"), session.variant(context.head) as workdir:
            # It may build what the verification needs.
            session.rerun("check", context.project.config.check, workdir=workdir)
            with session.service_env(feature, workdir) as service_env:
                for criterion in everything:
                    evidence = Checker(session, feature, workdir, service_env.env).check(criterion)
                    expects_success = not criterion.options.get("exit")
                    failure = evidence.check.failure_reason if evidence.check and expects_success else None
                    if (failure or evidence.problem) and criterion in asked:
                        tail = evidence.problem.tail if evidence.problem else ""
                        failures.append((criterion, failure or evidence.detail, tail))
    except AppFailed as error:
        return [(asked[0], f"cannot start: {error}", error.problem.tail)]
    return failures


def _excused_from_a_command(context: GuardContext, result: FeatureResult) -> Iterator[Finding]:
    """`suite_only` on an entry is no part of its contract, but it decides whether prose can pass."""
    feature, features = result.feature, context.project.features
    upstream = context.baseline_list if context.baseline and context.baseline.upstream else None
    before = upstream.by_id.get(feature.id) if upstream else None
    if result.suite_only and feature.suite_only and before and not before.suite_only:
        error = f"{feature.id}: since the baseline, it was made suite_only, and without that it has nothing to run"
        line = features.line_of(feature, "suite_only")
        problem = Problem(error, _WHY, "Give it a command instead.", features.name, line)
        if not context.baseline_config.suite_only:
            yield Finding("block", problem, feature.id, digest_of(["suite_only", feature.id]))
