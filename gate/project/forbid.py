"""The ways to write `forbid`."""

from collections.abc import Iterator, Mapping
from typing import Any

from gate.project.criterion import Criterion


def rules(stated: Any, kind: str = "either") -> Iterator[tuple[str, str]]:
    """Each rule after its kind: `path`, `pattern`, or `either` where the list does not say."""
    if isinstance(stated, Mapping):
        for key, value in stated.items():
            yield from rules(value, key.removesuffix("s"))
    elif isinstance(stated, list):
        for item in stated:
            yield from rules(item, kind)
    elif stated:
        yield kind, str(stated)


def as_criteria(stated: Any) -> list[Criterion]:
    """A feature's own prohibitions, so that they are frozen with its contract. One each, so adding is free."""
    by_id: dict[str, list[Any]] = {}
    for kind, rule in rules(stated):
        by_id.setdefault(f"forbid {rule}", []).append(rule if kind == "either" else {kind: rule})
    return [Criterion(key, "", "behavior", options={"forbid": forms}) for key, forms in by_id.items()]
