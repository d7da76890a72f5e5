"""Reading a pipeline's Markdown: the conditions of its harness, and the files that its plan names."""

import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import NamedTuple

from gate.project.prose import read_line

_HEADING = re.compile(r"(#+)\s+(.*)|\*\*([^*]+)\*\*:?$|((?:MUST|SHOULD)(?:[ _-]\w+)?):?$")
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s*)?(.*)")
_LEVEL = re.compile(r"\b(MUST|SHOULD)(?![a-zA-Z])", re.IGNORECASE | re.ASCII)
_LEADING_LEVEL = re.compile(
    r"[\[(]?(?:(MUST|SHOULD)(?![-_]?\d)\b|(?i:(must|should))(?=[\]):]))[\])]?[\s:|-]*"
)
_ID = re.compile(r"\[?([A-Z]+[-_]?\d+(?:\.\d+)*)\]?(?:[\s:.)|\u2013\u2014-]+|$)")
_TABLE_RULE = re.compile(r"\|?[\s:|-]*-[\s:|-]*$")
_PATH = re.compile(r"[\w@*.\[(][\w@*./\[\]()+$-]*")
_FILE_NAME = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|rb|php|cs|c|h|cpp|hpp|swift|vue|svelte|astro|html?|s?css|less|sql|sh"
    r"|json|ya?ml|toml|ini|cfg|xml|md|txt|prisma|graphql|proto|example)$|(^|/)(Makefile|Dockerfile)$"
)
_PRODUCT = re.compile(
    r"(Node|Next|Nuxt|Vue|React|Express|Nest|Chart|Three|D3|Alpine)\.js|(req(uest)?|res(p|ponse)?)\.json"
)
_COMMAND_COLUMN = re.compile(r"verif|check|command|\brun\b|\btest", re.IGNORECASE)
# The end of a sentence, or a comma that starts a clause and does not continue a list.
_CLAUSE_END = re.compile(r"(?<=[.;])\s+(?=[A-Z][a-z]* )|[,;]\s+(?!(?:and|or|nor|which)\b)(?=[a-z]+ )")
_NOT_PLANNED = re.compile(
    r"out of scope|non-goals?|unchanged|untouched|^references?\b"
    r"|(not|n't|never) (be )?(touch|change|modif|edit)",
    re.IGNORECASE,
)


class Stated(NamedTuple):
    id: str
    text: str
    required: bool


def conditions(markdown: str) -> list[Stated]:
    """List items and table rows that carry MUST or SHOULD, or stand under such a heading. Failing those, lines."""
    if found := _listed(markdown) or _listed(_as_items(markdown)):
        return found
    # A harness that was read as empty would pass, so code blocks and small letters count at last.
    loose = _LEVEL.sub(lambda word: word[0].upper(), re.sub(r"(?m)^\s*```.*", "", markdown))
    return _listed(loose) or _listed(_as_items(loose))


def _as_items(markdown: str) -> str:
    return re.sub(r"(?m)^(?=\w.* )", "- ", markdown)


def _listed(markdown: str) -> list[Stated]:
    found: list[Stated] = []
    for headings, line, listed in _lines(markdown):
        inherited = next((m[1] for title in reversed(headings) if (m := _LEVEL.search(title))), None)
        id, level, text = _split(line.replace("**", ""))
        is_detail = found and headings and _split(headings[-1].replace("**", ""))[0] == found[-1].id
        if is_detail and not id and not level:
            found[-1] = found[-1]._replace(text=f"{found[-1].text} | {text}")
            continue
        level = level or (inherited if listed else None)
        if level and (text := text or id or ""):
            required = level.upper() == "MUST"
            number = 1 + sum(condition.required == required for condition in found)
            found.append(Stated(id or f"{level.upper()}-{number}", text, required))
    return found


def named_files(markdown: str, existing: Collection[str], *, planned: bool = False) -> list[str]:
    """With `planned`, leaves out what the text says is not to change."""
    found: dict[str, None] = {}
    for headings, line, _ in _lines(markdown, everything=True):
        if planned and any(map(_NOT_PLANNED.search, headings)):
            continue
        if planned:
            line = " ".join(clause for clause in _CLAUSE_END.split(line) if not _NOT_PLANNED.search(clause))
        for word in _PATH.findall(re.sub(r"\w+://\S+|\]\(|(?<![/\w])\*\*(?!/)|(?<=\w)\*\*", " ", line)):
            path = word.lstrip("([").rstrip(".)]").removeprefix("./")
            is_folder = path.endswith("/") and any(known.startswith(path) for known in existing)
            is_file = _FILE_NAME.search(path) and not _PRODUCT.fullmatch(path)
            if is_folder or is_file or (path in existing and not path.isalpha()):
                found[path] = None
    # "Change src/a.py ... then a.py" names one file, and "src/" above a list of its files names none.
    return [
        p
        for p in found
        if not any(o != p and (o.endswith(f"/{p}") or o.startswith(p.rstrip("/") + "/")) for o in found)
    ]


def _split(line: str) -> tuple[str | None, str | None, str]:
    """The id, the level and the wording. The id and the level may come in either order."""
    id = level = None
    for _ in range(2):
        if not level and (mark := _LEADING_LEVEL.match(line)):
            level, line = mark[1] or mark[2], line[mark.end() :]
        if not id and (mark := _ID.match(line)):
            id, line = mark[1], line[mark.end() :]
    stated = re.match(r"(MUST|SHOULD)", id or "") or re.search(r"\b(MUST|SHOULD)\b", line)
    return id, level or (stated[1] if stated else None), line.strip()


def _lines(markdown: str, *, everything: bool = False) -> Iterator[tuple[list[str], str, bool]]:
    """Each entry with the headings above it, and whether it is a list item or a table row."""
    headings: list[tuple[int, str]] = []
    columns: list[str] = []
    for line, following in _entries(markdown, everything):
        titles = [title for _, title in headings]
        if heading := _HEADING.match(line):
            depth, title = len(heading[1] or "#######"), heading[2] or heading[3] or heading[4] or ""
            headings = [*(above for above in headings if above[0] < depth), (depth, title)]
            if everything or _ID.match(title):
                yield titles, title, True
        elif item := _ITEM.match(line):
            yield titles, item[1], True
        elif line.startswith("|"):
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip("|"))]
            if following.startswith("|") and _TABLE_RULE.match(following):
                columns = cells
            elif not _TABLE_RULE.match(line):
                yield titles, _row(cells, columns), True
        elif everything or _may_be_a_condition(titles, line):
            yield titles, line, bool(_ID.match(line))


def _may_be_a_condition(titles: list[str], line: str) -> bool:
    is_under_id = titles and _ID.match(titles[-1]) and not _TABLE_RULE.match(line)
    return bool(is_under_id or _LEADING_LEVEL.match(line) or _ID.match(line))


def _row(cells: list[str], columns: list[str]) -> str:
    """A cell that is all code, in a column such as "Verification", is the command that decides the row."""
    marked = (
        f"Run: {cell}" if _COMMAND_COLUMN.search(title) and _is_command(cell) else cell
        for cell, title in zip_longest(cells, columns, fillvalue="")
    )
    return " | ".join(cell for cell in marked if cell and not cell.isdigit())


def _is_command(cell: str) -> bool:
    code = re.fullmatch(r"`([^`]+)`", cell)
    return code is not None and read_line(code[1], command_expected=True).kind == "command"


def _entries(markdown: str, everything: bool) -> list[tuple[str, str]]:
    """Lines, each with the next. An indented line belongs to the list item above it."""
    if not everything:
        markdown = re.sub(r"(?ms)^\s*```.*?^\s*```|<!--.*?-->", "", markdown)
    lines: list[str] = []
    item_indent: int | None = None
    for line in filter(str.strip, markdown.splitlines()):
        indent, line = len(line) - len(line.lstrip()), line.strip()
        continues = (
            item_indent is not None and indent > item_indent and not _HEADING.match(_unlisted(lines[-1]))
        )
        if continues and not everything and not _LEADING_LEVEL.match(_unlisted(line)):
            lines[-1] += (" | " if _ITEM.match(line) else " ") + _unlisted(line)
        else:
            lines.append(line)
            item_indent = indent if _ITEM.match(line) else None
    lines = [
        _unlisted(line) if _HEADING.match(_unlisted(line)) and _LEVEL.search(line) else line for line in lines
    ]
    return list(zip(lines, [*lines[1:], ""], strict=False))


def _unlisted(line: str) -> str:
    item = _ITEM.match(line)
    return item[1] if item else line
