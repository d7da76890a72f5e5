"""Which definitions a change brought, as opposed to moved or renamed."""

from collections.abc import Callable, Hashable, Mapping

from gate.syntax.definitions import Definition, definitions

# From the surest sign that two definitions are one, to the weakest.
_LIKENESS: tuple[Callable[[Definition], Hashable], ...] = (
    lambda found: (found.path, found.qualified_name, found.shape),
    lambda found: (found.path, found.qualified_name),
    lambda found: (found.name, found.shape),
    lambda found: (found.kind, found.qualified_name),
    lambda found: (found.kind, found.shape),
)


def lineage(before: Mapping[str, str], after: Mapping[str, str]) -> dict[Definition, Definition | None]:
    """Each definition in `after`, with its earlier self, or None when it is new.

    Both map the paths of the changed files to their text. An earlier definition has one heir at most,
    so a copy is new.
    """
    unclaimed = _all(before)
    earlier: dict[Definition, Definition | None] = dict.fromkeys(_all(after))
    for key in _LIKENESS:
        candidates: dict[Hashable, list[Definition]] = {}
        for old in unclaimed:
            candidates.setdefault((old.test, key(old)), []).append(old)
        for found in earlier:
            if earlier[found] is None and (alike := candidates.get((found.test, key(found)))):
                earlier[found] = alike.pop(0)
        unclaimed = [old for alike in candidates.values() for old in alike]
    return earlier


def _all(sources: Mapping[str, str]) -> list[Definition]:
    return [found for path, text in sources.items() for found in definitions(path, text)]
