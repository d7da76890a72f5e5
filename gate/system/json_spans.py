"""Where each value of a valid JSON text is."""

import json
import re
from typing import NamedTuple

JsonPath = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")


class Member(NamedTuple):
    """An object's key and value, or an array's item."""

    key: str | int
    start: int
    key_end: int
    value_start: int
    end: int


class Spans:
    def __init__(self, text: str) -> None:
        self.text = text
        self._members: dict[JsonPath, list[Member]] = {}

    def members(self, path: JsonPath) -> list[Member]:
        if path not in self._members:
            self._members[path] = self._scan(self.start_of(path))
        return self._members[path]

    def member(self, path: JsonPath) -> Member | None:
        *parent, key = path
        members = self.members(tuple(parent))
        if isinstance(key, int):
            return members[key] if key < len(members) else None
        return next((member for member in members if member.key == key), None)

    def start_of(self, path: JsonPath) -> int:
        """Where the value starts; for one that is absent, where its parent does."""
        if not path:
            return self._skip_space(0)
        member = self.member(path)
        return member.value_start if member else self.start_of(path[:-1])

    def _scan(self, opening: int) -> list[Member]:
        text = self.text
        members: list[Member] = []
        position = self._skip_space(opening + 1)
        while text[opening] in "[{" and text[position] not in "]}":
            key: str | int = len(members)
            start = key_end = position
            if text[opening] == "{":
                key, key_end = _DECODER.raw_decode(text, position)
                position = self._skip_space(self._skip_space(key_end) + 1)
            _, end = _DECODER.raw_decode(text, position)
            members.append(Member(key, start, key_end, position, end))
            position = self._skip_space(end)
            if text[position] == ",":
                position = self._skip_space(position + 1)
        return members

    def _skip_space(self, position: int) -> int:
        space = _SPACE.match(self.text, position)
        return space.end() if space else position
