"""Where a text sets a name to a value, so that the value can be replaced and all else left as it is.

One scanner serves env files, makefiles, YAML, JSON, TOML, INI and literals in code. Their own parsers give
no positions, and refuse the templates and comments that such files are full of.
"""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gate.services.addresses.notation import starts_with_keywords

_COMMENT = re.compile(r"\s*(#|//|;|<!--|\*|/\*)")
_SECTION = re.compile(r"\s*\[+([\w. -]+)\]+\s*")
_LEAD = re.compile(r"[\s,\[\]\ufeff]*(?:(?P<item>- +)|(?:export|override|const|let|var) +)*")
_KEY = re.compile(r"""(["']?)([A-Za-z_][\w.-]*)\1[ \t]*(?::{1,2}=|\?=|=>|=|:(?!//))[ \t]*""")
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'""")
# In a shell's `A_HOST=h A_PORT=1 command`, a value ends at the next name, or with its digits.
_BARE = re.compile(r"(\d+(?=[\s;])|.*?(?=\s+(?:#|(?:PG|[A-Z\d]+_)[A-Z\d_]+=)|\s*$))")
_OPENS_A_BLOCK = re.compile(r"(&\w+)?\s*(#.*)?")
_BARE_IN_BRACES = re.compile(r"((?:\$?\{[^{}]*\}|[^,{}])*?)\s*(?=[,}]|\s#|$)")
_REFERENCE = re.compile(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))")


class Setting(NamedTuple):
    name: str
    """Empty for text that is no assignment, such as an item of a list."""
    value: str
    start: int = 0
    end: int = 0
    """Of the value, inside its quotes."""
    quote: str = ""
    block: int = 0
    """Equal for the settings of one mapping or section."""
    parents: str = ""
    """The names of the mappings around it."""


class _Block(NamedTuple):
    number: int
    name: str
    indent: int | None
    """None for one in braces."""


def settings_in(text: str) -> list[Setting]:
    """`${NAME}` in a value is filled in where the same text has set that name."""
    known: dict[str, str] = {}
    settings = []
    for setting in _Scanner().scan(text):
        value = _REFERENCE.sub(lambda m: known.get(m[1] or m[2] or m[3], m[0]), setting.value)
        known[setting.name] = value
        settings.append(setting._replace(value=value))
    return settings


def settings_of(variables: Mapping[str, str]) -> list[Setting]:
    return [Setting(name, value) for name, value in variables.items()]


def with_values(text: str, changes: Iterable[tuple[Setting, str | None]]) -> str:
    """None empties the setting's line."""
    for setting, value in sorted(changes, key=lambda change: -change[0].start):
        if value is None:
            start = text.rfind("\n", 0, setting.start) + 1
            text = text[:start] + re.sub(r"[^\r\n]*", "", text[start:], count=1)
        else:
            text = text[: setting.start] + _written(value, setting) + text[setting.end :]
    return text


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _written(value: str, setting: Setting) -> str:
    """Of what a run supplies, only a password can need quotes that the old value did without."""
    if setting.quote or "pass" not in setting.name.lower():
        return value
    if setting.value == "null":
        return json.dumps(value)
    return value if re.fullmatch(r"[\w.-]*", value) else f"'{value}'"


class _Scanner:
    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._blocks = [_Block(0, "", -1)]

    def scan(self, text: str) -> Iterator[Setting]:
        for line in re.finditer(r"[^\r\n]+", text):
            if section := _SECTION.fullmatch(line[0]):
                self._blocks = [_Block(next(self._numbers), section[1], -1)]
            elif line[0].strip() and not _COMMENT.match(line[0]):
                yield from self._line(text, line.start(), line.end())

    def _line(self, text: str, position: int, end: int) -> Iterator[Setting]:
        lead = _LEAD.match(text, position, end)
        assert lead
        self._indent_to(lead.end() - position, new_item=bool(lead["item"]))
        column, position = lead.end() - position, lead.end()
        name = ""
        while position < end:
            if text[position] in "{}":
                self._brace(text[position], name)
                name, position = "", position + 1
            elif not name and (key := self._key_at(text, position, end)):
                name, position = key[2], key.end()
                if _OPENS_A_BLOCK.fullmatch(text, position, end):
                    return self._open(name, column)
                continue
            else:
                setting = self._value(name, text, position, end)
                yield setting
                name, position = "", max(setting.end + len(setting.quote), position + 1)
            lead = _LEAD.match(text, position, end)
            assert lead
            position = end if _COMMENT.match(text, lead.end(), end) else lead.end()
        return None

    def _key_at(self, text: str, position: int, end: int) -> re.Match[str] | None:
        return (
            None
            if starts_with_keywords(text[position : min(end, position + 200)])
            else _KEY.match(text, position, end)
        )

    def _value(self, name: str, text: str, position: int, end: int) -> Setting:
        block = self._blocks[-1]
        if found := _QUOTED.match(text, position, end):
            quote = text[position]
        else:
            quote, bare = "", _BARE_IN_BRACES if block.indent is None and name else _BARE
            found = bare.match(text, position, end) or _BARE.match(text, position, end)
        assert found and found.lastindex
        start, stop = found.span(found.lastindex)
        parents = " ".join(each.name for each in self._blocks if each.name)
        return Setting(name, text[start:stop], start, stop, quote, block.number, parents)

    def _open(self, name: str, column: int) -> None:
        if self._blocks[-1].indent is not None:
            self._blocks.append(_Block(next(self._numbers), name, column))

    def _indent_to(self, column: int, *, new_item: bool) -> None:
        while (indent := self._blocks[-1].indent) is not None and column <= indent:
            self._blocks.pop()
        if new_item and len(self._blocks) > 1:
            self._blocks[-1] = self._blocks[-1]._replace(number=next(self._numbers))

    def _brace(self, brace: str, name: str) -> None:
        if brace == "{":
            self._blocks.append(_Block(next(self._numbers), name, None))
        elif self._blocks[-1].indent is None:
            self._blocks.pop()
