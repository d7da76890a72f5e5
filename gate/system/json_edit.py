"""Changing values in a JSON text, and no other byte."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gate.system.json_spans import JsonPath, Member, Spans

REMOVE = object()

_LINE_START = re.compile(r"(?:\r\n?|\n)[ \t]*\Z")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class JsonEditor:
    """Collects edits against the original text. Each container may be edited once."""

    def __init__(self, text: str) -> None:
        self._spans = Spans(text)
        self._text = text
        self._splices: list[tuple[int, int, str]] = []
        self._ascii = text.isascii() and "\\u" in text
        indented = re.search(r"(\r\n?|\n)([ \t]+)\S", text)
        self._indent = indented[2] if indented else "  "
        self._newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"

    def update(self, path: JsonPath, values: Mapping[str, Any]) -> None:
        """Sets keys of the object at `path`, adding new ones at its end. REMOVE takes a key out."""
        members = self._spans.members(path)
        kept = [member for member in members if values.get(str(member.key)) is not REMOVE]
        for number, member in enumerate(members):
            if member not in kept:
                self._remove(members, number, is_leading=not kept or member.start < kept[0].start)
            elif member.key in values:
                self._replace((*path, member.key), member, values[str(member.key)])
        present = {member.key for member in members}
        new = [(key, value) for key, value in values.items() if key not in present and value is not REMOVE]
        self._add(path, members if kept else [], new)

    def append(self, path: JsonPath, items: Sequence[Any]) -> None:
        """Adds items to the end of the array at `path`."""
        self._add(path, self._spans.members(path), [(None, item) for item in items])

    def result(self) -> str:
        parts, position = [], 0
        for start, end, replacement in sorted(self._splices, key=lambda splice: splice[:2]):
            parts += [self._text[position:start], replacement]
            position = end
        return "".join([*parts, self._text[position:]])

    def _replace(self, path: JsonPath, member: Member, value: Any) -> None:
        old = json.loads(self._text[member.value_start : member.end])
        if json.dumps(old) == json.dumps(value):
            return
        if old and isinstance(old, dict) and isinstance(value, dict):
            self.update(path, dict.fromkeys(old, REMOVE) | value)
        elif old and isinstance(old, list) and isinstance(value, list) and value:
            self._replace_items(path, value)
        elif old and isinstance(old, str) and isinstance(value, str):
            self._splices.append((member.value_start, member.end, self._respelt(member, old, value)))
        else:
            self._splices.append(
                (member.value_start, member.end, self._dumped(value, self._gap_before(member)))
            )

    def _replace_items(self, path: JsonPath, items: list[Any]) -> None:
        members = self._spans.members(path)
        for member, item in zip(members, items, strict=False):
            self._replace((*path, member.key), member, item)
        for number in range(len(items), len(members)):
            self._remove(members, number, is_leading=False)
        self.append(path, items[len(members) :])

    def _respelt(self, member: Member, old: str, new: str) -> str:
        """Keeps the user's escapes in the part of a string that stays."""
        literal = self._text[member.value_start + 1 : member.end - 1]
        pieces = re.findall(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", literal, re.DOTALL)
        same = next(
            (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
        )
        return '"' + "".join(pieces[:same]) + self._dumped(new[same:], "")[1:]

    def _remove(self, members: list[Member], number: int, *, is_leading: bool) -> None:
        member = members[number]
        if not is_leading:
            self._splices.append((members[number - 1].end, member.end, ""))
        else:
            following = members[number + 1].start if number + 1 < len(members) else member.end
            self._splices.append((member.start, following, ""))

    def _add(self, path: JsonPath, members: list[Member], new: Sequence[tuple[str | None, Any]]) -> None:
        if not new:
            return
        if members:
            last = members[-1]
            gap, colon = self._gap_before(last), self._text[last.key_end : last.value_start]
            position, lead, closing = last.end, ",", ""
        else:
            opening = self._spans.start_of(path)
            closing = self._newline + self._margin_at(opening) if self._newline in self._text.strip() else ""
            gap, colon = closing and closing + self._indent, ": "
            position, lead = opening + 1, ""
        entries = [
            gap + ("" if key is None else self._dumped(key, "") + colon) + self._dumped(value, gap)
            for key, value in new
        ]
        self._splices.append((position, position, lead + ",".join(entries) + closing))

    def _gap_before(self, member: Member) -> str:
        start = member.start
        while self._text[start - 1] in " \t\r\n":
            start -= 1
        return self._text[start : member.start]

    def _margin_at(self, position: int) -> str:
        line = self._text[self._text.rfind(self._newline[-1], 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _dumped(self, value: Any, gap: str) -> str:
        """On several lines where its neighbours have a line each."""
        line_start = _LINE_START.search(gap)
        text = json.dumps(value, ensure_ascii=self._ascii, indent=self._indent if line_start else None)
        # Half of an emoji is valid as an escape, but no encoding can hold it.
        text = _SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text)
        return text.replace("\n", line_start[0]) if line_start else text
