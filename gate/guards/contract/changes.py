"""How a contract differs from an earlier one. Adding to it is free; the rest is listed here."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gate.project.criterion import Criterion
from gate.project.feature import Contract

_HELD_TO_LESS = ("refactor", "test", "docs")


class Reduction(NamedTuple):
    """A change that no run can excuse."""

    key: str
    what: str
    old: Any
    new: Any = None


class ContractChange(NamedTuple):
    reductions: list[Reduction]
    commands_changed: bool
    """The old verification is no longer part of the new one, so it has to be run too."""
    rechecked: list[Criterion]
    """Old versions of enforced criteria that are now checked another way."""
    extended: bool
    """The behaviour gained words, which may add to it or take away."""


def compare(old: Contract, new: Contract) -> ContractChange:
    before, now = _spaced(old.behavior), _spaced(new.behavior)
    # ASCII, since Chinese and Japanese put no space before an added word.
    whole = re.compile(rf"(?<!\w){re.escape(before.rstrip('.。'))}(?!\w|[.,]\d)", re.ASCII)
    extended = before != now and bool(whole.search(now))
    reductions = [*_lost_lines(old, new), *_lost_services(old, new)]
    if before != now and not extended and not _is_placeholder(before):
        reductions.insert(
            0, Reduction("behavior", f'its behaviour was reworded from "{before}"', before, now)
        )
    if old.kind not in _HELD_TO_LESS and new.kind in _HELD_TO_LESS:
        reductions.append(
            Reduction("kind", f"its kind went from {old.kind} to {new.kind}", old.kind, new.kind)
        )
    moved = old.cwd != new.cwd
    rechecked = []
    for criterion in old.criteria:
        successor = _successor(criterion, new.criteria)
        if successor is None:
            reductions.append(
                Reduction("criteria", f"criterion {criterion.id} was removed", criterion.to_entry())
            )
        elif what := _weakening(criterion, successor):
            what = f"criterion {criterion.id} {what}"
            reductions.append(Reduction("criteria", what, criterion.to_entry(), successor.to_entry()))
        elif (
            criterion.enforced
            and criterion.required
            and (moved or _check_of(criterion) != _check_of(successor))
        ):
            rechecked.append(criterion)
    # A command put before an old one can prepare its result, so only those added after are free.
    kept = new.commands[: len(old.commands)] == old.commands and not moved
    return ContractChange(reductions, bool(old.commands) and not kept, rechecked, extended and bool(before))


def _successor(criterion: Criterion, candidates: tuple[Criterion, ...]) -> Criterion | None:
    """By content first, since ids that are left out follow the position."""
    same = (other for other in candidates if other._replace(id=criterion.id) == criterion)
    return next(same, None) or next((other for other in candidates if other.id == criterion.id), None)


def _weakening(old: Criterion, new: Criterion) -> str | None:
    if old.text and _spaced(old.text) != _spaced(new.text):
        return "was reworded"
    if old.required and not new.required:
        return "is no longer required"
    if new.weight < old.weight:
        return "weighs less"
    if not set(new.alternatives) <= set(old.alternatives):
        return "allows more alternatives"
    if old.nature == "integration" and new.nature != old.nature:
        return "no longer asks for integration"
    if old.checker != new.checker and not (old.enforced and new.enforced):
        return f"went from {old.checker} to {new.checker}"
    # Running the old check tells whether an enforced one was weakened, but nothing runs a prohibition.
    unrun = [key for key in old.options if not old.enforced or key == "forbid"]
    lost = [key for key in unrun if not _covers(new.options.get(key), old.options[key])]
    return f"has a changed {lost[0]}" if lost else None


def _covers(new: Any, old: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_covers(new.get(key), value) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return all(item in new for item in old)
    return bool(old == new)


def _check_of(criterion: Criterion) -> tuple[str, Any]:
    return criterion.checker, criterion.options


def _lost_lines(old: Contract, new: Contract) -> Iterator[Reduction]:
    kept = {_spaced(line.text) for line in new.lines if line.kind != "manual"}
    kept_manual = {_spaced(line.text) for line in new.lines if line.kind == "manual"}
    for number, line in enumerate(old.lines):
        text = _spaced(line.text)
        # Putting a command where a sentence stood for one is how a list is adopted.
        stood_in = number < len(old.verification) and not old.commands and bool(new.commands)
        if line.kind == "manual" and text not in kept_manual:
            yield Reduction("verification", f'the manual check "{text or "manual"}" was removed', text)
        elif line.kind in ("prose", "ambiguous") and not (text in kept or stood_in or _is_placeholder(text)):
            yield Reduction("verification", f'"{text}" was removed or reworded', text)


def _lost_services(old: Contract, new: Contract) -> Iterator[Reduction]:
    for name in old.services:
        if name not in new.services:
            yield Reduction("services", f"it no longer has to use {name}", name)


def _is_placeholder(text: str) -> bool:
    return text.upper().startswith(("TODO", "TBD")) or not text


def _spaced(text: str) -> str:
    return " ".join(text.split())
