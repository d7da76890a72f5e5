"""An unfinished feature that left the list for another that is much like it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gate.engine.criteria import verification_criteria
from gate.engine.results import Expectation, Finding
from gate.guards.context import GuardContext
from gate.guards.contract import rerunning
from gate.guards.contract.bars import Bar, bar_in, on_baseline
from gate.guards.contract.retirements import entry_text
from gate.project.feature import Feature
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "A hard feature must not turn into an easy one under a new id."
_COMMON_WORDS = frozenset(
    "the and can are for with from that when their has have user users should must".split()
)
_STEM = 5


def swaps(context: GuardContext) -> Iterator[Finding]:
    dropped = list(_dropped(context)) if context.baseline else []
    if not dropped:
        return
    # A merge does not wait for the stamp: once the swap is on the base, nothing would show it.
    features = (
        context.project.features.features if context.policy.at_merge else [r.feature for r in context.results]
    )
    new = [feature for feature in features if context.reference(feature).is_new]
    # One with the very same behaviour is held to the old contract as its own.
    renamed = {old.id for result in context.results if (old := on_baseline(context, result.feature))}
    for name, bar in dropped:
        if name not in renamed:
            yield from _swap(context, Feature(name, bar.contract), bar.commit, new)


def _swap(context: GuardContext, old: Feature, begun_at: str | None, new: list[Feature]) -> Iterator[Finding]:
    """A look-alike blocks. Any other feature that was listed after the old one was begun warns."""
    listed_then = context.project.features_at(begun_at) if begun_at else None
    newcomers = [feature for feature in new if not listed_then or feature.id not in listed_then.by_id]
    alike = [each for each in (*newcomers, *new) if _are_alike(old.contract.behavior, each.contract.behavior)]
    if (heirs := alike or newcomers) and not _is_met(context, old):
        finding = _finding(context, old, heirs[0])
        yield finding if alike else replace(finding, level="warn")


def _dropped(context: GuardContext) -> Iterator[tuple[str, Bar]]:
    """Those that were started or refused, never proven, and taken off the list since the baseline."""
    project, before = context.project, context.baseline_list.by_id if context.baseline_list else {}
    old_records = project.record_ids_at(context.base)
    later = (project.ledger.get(each) for each in project.ledger.ids if each not in old_records)
    for name in dict.fromkeys([*before, *(record.feature for record in later if record)]):
        if name is None or name in project.features.by_id:
            continue
        records = list(project.ledger.records(feature=name))
        first = next((r for r in records if r.kind == "start" or (r.is_run and r.outcome == "refuted")), None)
        if first and not any(record.proves for record in records) and (bar := bar_in(context, first, "")):
            yield name, bar


def _are_alike(one: str, other: str) -> bool:
    """Half of the shorter one's telling words are in the other."""
    first, second = (
        {
            word[:_STEM]
            for word in re.findall(r"[a-z]{3,}|[^\W\x00-\x7f]{2}", text.lower())
            if word not in _COMMON_WORDS
        }
        for text in (one, other)
    )
    return bool(first & second) and 2 * len(first & second) >= min(len(first), len(second))


def _is_met(context: GuardContext, old: Feature) -> bool:
    asked = [*verification_criteria(old), *(c for c in old.contract.criteria if c.enforced and c.required)]
    return bool(asked) and not rerunning.failures(context, old, asked)


def _finding(context: GuardContext, old: Feature, heir: Feature) -> Finding:
    features = context.project.features
    error = f"{old.id} was begun and then removed, {heir.id} came in its place, and the work does not meet {old.id}"
    fix = f"Put {old.id} back on the list. Finish it, or say what is in the way with `gate block`."
    problem = Problem(error, _WHY, fix, features.name, features.line_of(heir))
    digest = digest_of(["swapped", old.id, old.contract.digest, heir.id, heir.contract.digest])
    shown = Expectation(f"{old.id}, then {heir.id}", entry_text(old), entry_text(heir))
    return Finding("block", problem, heir.id, digest, expectations=(shown,))
