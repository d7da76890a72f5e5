"""Laying out JSON as Prettier does. Only the space between tokens changes."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(r'(\s*)("[^"\\]*(?:\\.[^"\\]*)*"|[][{}]|[^][{}\s,:"]+)(?:\s*[,:])?')
_CLOSING = {"{": "}", "[": "]"}


class Layout(NamedTuple):
    width: int = 80
    tab_width: int = 2
    tabs: bool = False
    newline: str = "\n"
    bracket_spacing: bool = True


@dataclass
class _Value:
    text: str
    """A literal, or an opening bracket."""
    label: str = ""
    """Its key, with the colon."""
    members: list["_Value"] = field(default_factory=list)
    one_line: str | None = None
    """None for a value that must take several."""


def laid_out(text: str, layout: Layout) -> str:
    """`text` is valid JSON. An object whose first key has a line of its own stays on several lines."""
    tokens = _TOKEN.finditer(text)
    return layout.newline.join([*_lines(_read(next(tokens)[2], tokens, layout), 0, "", layout), ""])


def _read(first: str, tokens: Iterator[re.Match[str]], layout: Layout) -> _Value:
    value, is_spread = _Value(first, one_line=first), False
    if first not in _CLOSING:
        return value
    while (token := next(tokens))[2] != _CLOSING[first]:
        if first == "{":
            is_spread |= not value.members and "\n" in token[1]
        member = _read(next(tokens)[2] if first == "{" else token[2], tokens, layout)
        member.label = f"{token[2]}: " if first == "{" else ""
        value.members.append(member)
    value.one_line = None if is_spread or _is_table(value) else _on_one_line(value, layout)
    return value


def _is_table(value: _Value) -> bool:
    rows = value.members
    alike = len({row.text for row in rows}) == 1 and all(len(row.members) > 1 for row in rows)
    return value.text == "[" and len(rows) > 1 and alike


def _on_one_line(value: _Value, layout: Layout) -> str | None:
    if any(member.one_line is None for member in value.members):
        return None
    gap = " " if value.text == "{" and value.members and layout.bracket_spacing else ""
    members = ", ".join(f"{member.label}{member.one_line}" for member in value.members)
    return f"{value.text}{gap}{members}{gap}{_CLOSING[value.text]}"


def _lines(value: _Value, depth: int, comma: str, layout: Layout) -> Iterator[str]:
    margin, room = _margin(depth, layout), layout.width - depth * layout.tab_width
    line = f"{value.label}{value.one_line}{comma}"
    if not value.members or (value.one_line and _width(line) <= room):
        yield margin + line
        return
    yield f"{margin}{value.label}{value.text}"
    if value.text == "[" and all(member.text[0] in "-0123456789" for member in value.members):
        yield from (_margin(depth + 1, layout) + row for row in _filled(value, room - layout.tab_width))
    else:
        for member in value.members:
            yield from _lines(member, depth + 1, "" if member is value.members[-1] else ",", layout)
    yield f"{margin}{_CLOSING[value.text]}{comma}"


def _filled(numbers: _Value, room: int) -> list[str]:
    import textwrap

    text = ", ".join(member.text for member in numbers.members)
    return textwrap.wrap(text, max(room, 1), break_long_words=False, break_on_hyphens=False)


def _margin(depth: int, layout: Layout) -> str:
    return "\t" * depth if layout.tabs else " " * (depth * layout.tab_width)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)
