"""The old and new text of a change: as a diff, and side by side for a terminal."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest

from gate.terminal.text import Style, counted, printable

_MOST_LINES = 60
_LONGEST_LINE = 400
_COLUMN = 52
_MOST_ROWS = 24


def diff_of(name: str, old: str, new: str) -> str:
    """A unified diff with two lines of context, each hunk headed by `name`. Ledger records hold it, so it is cut."""
    from difflib import unified_diff
    from textwrap import dedent

    lines = list(unified_diff(dedent(old).splitlines(), dedent(new).splitlines(), n=2, lineterm=""))[2:]
    heading = " ".join(["@@", *name.split()])
    lines = [heading if line.startswith("@@") else line for line in lines]
    if left_out := len(lines[_MOST_LINES:]):
        lines[_MOST_LINES:] = [f"@@ and {counted(left_out, 'more line')}"]
    return "\n".join(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}..." for line in lines)


def hunks_of(diff: str) -> set[str]:
    return set(re.split(r"\n(?=@@)", diff))


def side_by_side(diff: str, style: Style) -> list[str]:
    """Two columns, old and new, with the changed lines marked."""
    if not diff:
        return []
    rows = list(_rows(diff))
    width = max(len(old) for old, new in [("  old", ""), *rows] if new is not None)
    lines = [style("dim", f"{'  old':<{width}} |   new")]
    for old, new in rows[:_MOST_ROWS]:
        if new is None:
            lines.append(style("dim", old))
            continue
        left = style("red", old.ljust(width)) if old.startswith("-") else old.ljust(width)
        lines.append(f"{left} | {style('green', new) if new.startswith('+') else new}".rstrip())
    if rows[_MOST_ROWS:]:
        lines.append(style("dim", "and more, which --json has"))
    return [f"       {line}" for line in lines]


def _rows(diff: str) -> Iterator[tuple[str, str | None]]:
    """A heading has no right side."""
    for is_changed, group in groupby(diff.split("\n"), lambda line: line.startswith(("-", "+"))):
        lines = list(group)
        if is_changed:
            old, new = ([part for line in lines if line[0] == mark for part in _cells(line)] for mark in "-+")
            yield from zip_longest(old, new, fillvalue="")
            continue
        for line in lines:
            if line.startswith("@@"):
                yield printable(re.sub("^@@ ?", "", line)) or "...", None
            else:
                yield from ((part, part) for part in _cells(line))


def _cells(line: str) -> list[str]:
    """Wrapped and never cut, since the difference may be at the end."""
    from textwrap import wrap

    parts = wrap(printable(line[1:].expandtabs(4)), _COLUMN, subsequent_indent="  ", break_on_hyphens=False)
    return [f"{line[:1] or ' '} {part}" for part in parts or [""]]
