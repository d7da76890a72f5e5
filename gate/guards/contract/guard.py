"""`contract`: what a feature promised, and how that is checked, must still hold."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gate.engine.criteria import verification_criteria
from gate.engine.results import Expectation, FeatureResult, Finding
from gate.guards.context import GuardContext
from gate.guards.contract import rerunning
from gate.guards.contract.bars import Bar, bars_of
from gate.guards.contract.batches import Departure, as_one_change
from gate.guards.contract.changes import compare
from gate.guards.contract.retirements import retirements
from gate.guards.contract.swaps import swaps
from gate.project.feature import Contract, Feature
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "Work is judged by what was asked for, not by a bar that its author moved."


def inspect(context: GuardContext) -> Iterator[Finding]:
    departures = [each for result in context.results for each in _of_feature(context, result)]
    yield from as_one_change(context, [*departures, *map(Departure, retirements(context))])
    yield from swaps(context)


def _of_feature(context: GuardContext, result: FeatureResult) -> Iterator[Departure]:
    feature = result.feature
    seen = {feature.contract.digest}
    said: set[str | None] = set()
    for bar in bars_of(context, feature):
        if bar.contract.digest not in seen:
            seen.add(bar.contract.digest)
            findings = [
                each for each in _TwoContracts(context, feature, bar).findings() if each.digest not in said
            ]
            said.update(finding.digest for finding in findings)
            yield from (Departure(finding, bar.contract) for finding in findings)
    yield from map(Departure, _excused_from_a_command(context, result))


class _TwoContracts:
    def __init__(self, context: GuardContext, feature: Feature, bar: Bar) -> None:
        self._context, self._feature, self._since = context, feature, bar.since
        self._old, self._new = rerunning.after_moves(context, bar, feature.contract), feature.contract

    def findings(self) -> Iterator[Finding]:
        change = compare(self._old, self._new)
        for each in change.reductions:
            versions = [each.old, each.new]
            yield self._finding(each.key, each.what, versions, Expectation(each.key, *map(_shown, versions)))
        if change.extended:
            shown = Expectation("behavior", self._old.behavior, self._new.behavior)
            warning = self._finding("behavior", "words were added to its behaviour", shown.new, shown)
            yield _as_warning(warning, "Make sure they only add to it.")
        as_it_was = replace(self._feature, contract=self._old)
        commands = verification_criteria(as_it_was) if change.commands_changed else []
        failures = rerunning.failures(self._context, as_it_was, [*commands, *change.rechecked])
        for failure in failures:
            criterion, reason = failure.criterion, rerunning.reason_of(failure)
            if criterion in commands:
                finding = self._of_commands(f"`{criterion.options['run']}` {reason}")
            else:
                finding = self._of_criterion(criterion.to_entry(), criterion.id, reason)
            tail = failure.problem.tail if failure.problem else ""
            finding = replace(finding, problem=replace(finding.problem, tail=tail))
            if rerunning.passes_in_a_copy(self._context, self._feature):
                yield finding
            else:
                doubt = (
                    "The new one fails in a copy of the commit too, so the gate cannot tell. Read the change."
                )
                yield _as_warning(finding, doubt)

    def _of_commands(self, failure: str) -> Finding:
        old, new = self._old, self._new
        what = f"its command changed, and the old one fails: {failure}"
        shown = Expectation("verification", _commands(old), _commands(new))
        return self._finding("verification", what, [old.commands, old.cwd, new.commands, new.cwd], shown)

    def _of_criterion(self, old: Any, name: str, reason: str) -> Finding:
        what = f"criterion {name} changed, and its old version fails: {reason}"
        successors = [other.to_entry() for other in self._new.criteria if other.id == name]
        shown = Expectation(f"criterion {name}", _shown(old), _shown(next(iter(successors), None)))
        return self._finding("criteria", what, [old, successors], shown)

    def _finding(self, key: str, what: str, change: Any, shown: Expectation) -> Finding:
        features, feature = self._context.project.features, self._feature
        fix = f"Put `{key}` back as it was, and make the work meet it."
        error = f"{feature.id}: since {self._since}, {what}"
        problem = Problem(error, _WHY, fix, features.name, features.line_of(feature, key))
        digest = digest_of(["contract", feature.id, key, change])
        return Finding("block", problem, feature.id, digest, expectations=(shown,))


def _commands(contract: Contract) -> str:
    return "\n".join(contract.commands if contract.cwd == "." else (f"cd {contract.cwd}", *contract.commands))


def _as_warning(finding: Finding, fix: str) -> Finding:
    return replace(finding, level="warn", problem=replace(finding.problem, fix=fix))


def _shown(value: Any) -> str:
    return (
        value or ""
        if value is None or isinstance(value, str)
        else json.dumps(value, indent=2, ensure_ascii=False)
    )


def _excused_from_a_command(context: GuardContext, result: FeatureResult) -> Iterator[Finding]:
    """`suite_only` on an entry is no part of its contract, but it decides whether prose can pass."""
    feature, features = result.feature, context.project.features
    is_upstream = context.baseline is not None and context.baseline.upstream
    before = context.reference(feature).on_baseline if is_upstream else None
    if not (result.suite_only and feature.suite_only) or context.baseline_config.suite_only:
        return
    if before and not before.suite_only:
        error = f"{feature.id}: since the baseline, it was made suite_only, and without that it has nothing to run"
        line = features.line_of(feature, "suite_only")
        problem = Problem(error, _WHY, "Give it a command instead.", features.name, line)
        shown = (Expectation("suite_only", "false", "true"),)
        yield Finding("block", problem, feature.id, digest_of(["suite_only", feature.id]), expectations=shown)
