"""Whether a skip in a file that a feature's command names is older than the feature, and none of its business."""

import re

from gate.engine.results import Check
from gate.guards.context import GuardContext
from gate.guards.testing.direct import direct_commands
from gate.guards.testing.located import Located, Results
from gate.guards.testing.own import cases_of
from gate.guards.testing.work import tests_at, work_since
from gate.guards.tests_kept.replay import run_all
from gate.project.feature import Feature
from gate.runners.report import TestCase
from gate.syntax.definitions import definitions

_AWAITS_WORK = re.compile(r"implement|\b(todo|tbd|wip|pending|until|yet)\b", re.IGNORECASE)
_COMMON_STEMS = frozenset("test with when that from work shou does have into then them thei each".split())


def was_accepted(context: GuardContext, feature: Feature, check: Check, test: TestCase) -> bool:
    """The feature is proven, and its command skips no more than it did at that proof."""
    before = context.baseline_list.by_id.get(feature.id) if context.baseline_list else None
    # A merge believes no proof but the base's.
    entry = before if context.comparable and context.policy.at_merge else feature
    if entry is None or entry.state != "passing" or not check.tests:
        return False
    record = context.project.ledger.get((entry.proof or {}).get("record"))
    if record is None:
        # It was done before the gate came, so only a run can tell what it used to skip.
        return entry.proof is None and (not context.comparable or _was_skipped(context, test, test.file))
    counts = (row.get("tests") for row in record.body.get("checks", ()) if row["command"] == check.shown)
    return any(count and check.tests.skipped <= count["skipped"] for count in counts)


def is_bystander(
    context: GuardContext, feature: Feature, check: Check, test: TestCase, named: set[str]
) -> bool:
    """It was skipped on the baseline among tests that passed, and the work added its own beside it."""
    old = next((each for each in tests_at(context, context.base, named) if each.is_run_as(test)), None)
    if old is None or old.test.name in check.command or _speaks_of(context, feature, old, test.message):
        return False
    passes = Results(each for each in cases_of([check]) if each.status == "passed")
    if not any(
        new.path == old.path and passes.of(new) for new in work_since(context, context.base).fresh_tests
    ):
        return False
    return _was_skipped(context, test, old.path)


def _was_skipped(context: GuardContext, test: TestCase, path: str | None) -> bool:
    """On the baseline, among tests that passed."""
    before = _on_baseline(context, path) if path else []
    is_there = any(each.name == test.name and each.skipped for each in before)
    return is_there and any(each.status == "passed" for each in before)


def _speaks_of(context: GuardContext, feature: Feature, old: Located, reason: str) -> bool:
    """A test that was written ahead names the feature, the work that it waits for, or code that is new."""
    said = f"{old.test.name} {reason}"
    if _AWAITS_WORK.search(reason) or re.search(
        rf"(?i)(?<![a-z0-9]){re.escape(feature.id)}(?![a-z0-9])", said
    ):
        return True
    work = work_since(context, context.base)
    before = {d.name for c in work.source_changes for d in definitions(c.path, work.change.old_text(c) or "")}
    now = {d.name for c in work.source_changes for d in definitions(c.path, work.change.new_text(c) or "")}
    # What the file is called, all of its tests are about.
    shared = (_stems(said) & _stems(feature.contract.behavior)) - _stems(old.path) - _COMMON_STEMS
    return bool(shared or (now - before) & set(old.test.code))


def _stems(text: str) -> set[str]:
    return {word[:4].lower() for word in re.findall(r"[A-Za-z][a-z]{3,}", text)}


def _on_baseline(context: GuardContext, path: str) -> list[TestCase]:
    commands = [(None, command) for command in direct_commands(context, context.base, [path])]
    return cases_of(run_all(context, "old tests, old code", commands, context.base, {}))
