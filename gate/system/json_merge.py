"""A three-way merge of JSON texts by value. Each value keeps the spelling of the side that it comes from."""

import json
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from gate.system.json_spans import JsonPath, Member, Spans

_NAME_KEYS = ("id", "name", "title")


class Version:
    """One of the three texts. `names` says which items of its arrays are which, by path."""

    def __init__(self, text: str, names: Mapping[JsonPath, str]) -> None:
        self.text, self.names, self.spans = text, names, Spans(text)

    def root(self) -> "_Node":
        start, end = self.spans.start_of(()), len(self.text.rstrip())
        return _Node(self, (), Member("", start, start, start, end), "")


class MergedText(NamedTuple):
    text: str
    conflicts: list[str]
    """Where both sides differ from the base and from each other, and the first side was taken."""


def merged(
    base: Version | None, ours: Version, theirs: Version, *, prefer_theirs: bool = False
) -> MergedText:
    merger, root = _Merger(prefer_theirs), ours.root()
    text = merger.value(base.root() if base else None, root, theirs.root(), ())
    return MergedText(ours.text[: root.member.start] + text + ours.text[root.member.end :], merger.conflicts)


class _Node:
    def __init__(self, version: Version, path: JsonPath, member: Member, gap: str) -> None:
        """`gap` is the text between it and the member before it, comma included."""
        self.version, self.path, self.member, self.gap = version, path, member, gap
        self.text = version.text[member.value_start : member.end]
        self.label = version.text[member.start : member.value_start]

    @cached_property
    def value(self) -> Any:
        return json.loads(self.text)

    @cached_property
    def canonical(self) -> str:
        return json.dumps(self.value, sort_keys=True)

    @cached_property
    def children(self) -> "dict[Hashable, _Node]":
        """By key or by name. An item without a name, or with one that repeats, goes by its place."""
        found: dict[Hashable, _Node] = {}
        end = None
        for member in self.version.spans.members(self.path):
            gap = "" if end is None else self.version.text[end : member.start]
            child, end = _Node(self.version, (*self.path, member.key), member, gap), member.end
            name = member.key if isinstance(member.key, str) else child.name
            found[member.key if name is None or name in found else name] = child
        return found

    @property
    def name(self) -> str | None:
        if self.path in self.version.names:
            return self.version.names[self.path]
        fields = self.value if isinstance(self.value, dict) else {}
        return next((str(fields[key]) for key in _NAME_KEYS if key in fields), None)

    @property
    def is_plain_array(self) -> bool:
        """Its items have no names, so a place tells nothing about which is which."""
        is_on_the_way = any(path[: len(self.path)] == self.path for path in self.version.names)
        return any(isinstance(key, int) for key in self.children) and not is_on_the_way


class _Merger:
    def __init__(self, prefer_theirs: bool) -> None:
        self._prefer_theirs = prefer_theirs
        self.conflicts: list[str] = []

    def value(self, base: _Node | None, ours: _Node, theirs: _Node, place: tuple[str, ...]) -> str:
        if _same(ours, theirs) or _same(base, theirs):
            return ours.text
        if _same(base, ours):
            return theirs.text
        sides = [side for side in (base, ours, theirs) if side]
        is_alike = {side.text[0] for side in sides} in ({"{"}, {"["})
        # Two entries that were added under one name are two things, whose keys must not be mixed.
        if is_alike and (base or ours.path not in ours.version.names):
            if not any(side.is_plain_array for side in sides):
                return self._members(base, ours, theirs, place)
            if base and (appended := _both_appended(base, ours, theirs)):
                return appended
        self.conflicts.append(".".join(place) or "the whole file")
        return (theirs if self._prefer_theirs else ours).text

    def _members(self, base: _Node | None, ours: _Node, theirs: _Node, place: tuple[str, ...]) -> str:
        before, parts = base.children if base else {}, []
        for key in _order(list(before), list(ours.children), list(theirs.children)):
            old, mine, other = before.get(key), ours.children.get(key), theirs.children.get(key)
            here = (*place, str(key))
            if mine and other:
                parts.append((mine, self.value(old, mine, other, here)))
            elif (only := mine or other) and self._stays(old, only, here, is_theirs=only is other):
                parts.append((only, only.text))
        return _joined(ours, theirs, parts)

    def _stays(self, old: _Node | None, only: _Node, place: tuple[str, ...], *, is_theirs: bool) -> bool:
        """For a member that one side lacks: the other added it, or that one removed it."""
        if old is None or _same(old, only):
            return old is None
        self.conflicts.append(".".join(place))
        return is_theirs == self._prefer_theirs


def _same(one: _Node | None, other: _Node) -> bool:
    return one is not None and (one.text == other.text or one.canonical == other.canonical)


def _both_appended(base: _Node, ours: _Node, theirs: _Node) -> str | None:
    old, mine, other = ([*side.children.values()] for side in (base, ours, theirs))
    if not all(len(side) >= len(old) and all(map(_same, old, side)) for side in (mine, other)):
        return None
    added = [item for item in other[len(old) :] if not any(_same(own, item) for own in mine[len(old) :])]
    return _joined(ours, theirs, [(item, item.text) for item in (*mine, *added)])


def _order(base: list[Hashable], ours: list[Hashable], theirs: list[Hashable]) -> list[Hashable]:
    """That of the side which sorted. What the other added follows its neighbour, after the first one's additions."""
    old, shared = set(base), set(base) & set(ours) & set(theirs)
    in_base, in_ours, in_theirs = ([key for key in keys if key in shared] for keys in (base, ours, theirs))
    first, second = (theirs, ours) if in_ours == in_base != in_theirs else (ours, theirs)
    order, in_first, in_second = list(first), set(first), set(second)
    for number, key in enumerate(second):
        if key not in in_first:
            at = order.index(second[number - 1]) + 1 if number else 0
            while at < len(order) and order[at] not in old and order[at] not in in_second:
                at += 1
            order.insert(at, key)
    return order


def _joined(ours: _Node, theirs: _Node, parts: list[tuple[_Node, str]]) -> str:
    model = ours if ours.children else theirs
    if not parts:
        return model.text[0] + model.text[-1]
    inside = model.text[1:-1]
    opening, closing = inside[: len(inside) - len(inside.lstrip())], inside[len(inside.rstrip()) :]
    gaps = (child.gap for side in (ours, theirs) for child in side.children.values())
    usual_gap = next(filter(None, gaps), f",{opening or ' '}")
    (first, first_text), *rest = parts
    body = (
        first.label + first_text + "".join((node.gap or usual_gap) + node.label + text for node, text in rest)
    )
    return model.text[0] + opening + body + closing + model.text[-1]
