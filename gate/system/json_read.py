"""Strict JSON, with the line and the cause of whatever is wrong with it."""

import json
import re
from typing import Any

from gate.system.errors import BadRequest
from gate.system.files import line_at
from gate.system.json_spans import JsonPath, Spans

MAX_DEPTH = 100

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_WHY = "The gate edits this file in place and other tools read it, so it must be plain JSON."


class _DuplicateKey(Exception):
    pass


def parse_json(text: str, name: str) -> Any:
    try:
        document = json.loads(text, object_pairs_hook=_object, parse_constant=_finite, parse_float=_finite)
        if not _too_deep(document):
            return document
    except json.JSONDecodeError as error:
        position, cause, fix = _diagnose(text, error)
        raise BadRequest(cause, file=name, line=line_at(text, position), why=_WHY, fix=fix) from None
    except _DuplicateKey as error:
        raise BadRequest(
            f'the key "{error}" appears twice in one object',
            file=name,
            line=_line_of_duplicate(text),
            why="Readers disagree about which of the two counts.",
            fix="Keep one of them.",
        ) from None
    except ValueError:
        raise _bad_number(text, name) from None
    except RecursionError:
        pass
    raise BadRequest(
        f"is nested more than {MAX_DEPTH} levels deep",
        file=name,
        why="The limit is far above real use, so this is probably not the file it seems.",
        fix="Flatten it.",
    )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise _DuplicateKey(key)
            seen.add(key)
    return result


def _finite(literal: str) -> float:
    number = float(literal)
    if number - number:
        raise ValueError(literal)
    return number


def _bad_number(text: str, name: str) -> BadRequest:
    tokens = re.finditer(rf"{_STRING}|(NaN|-?Infinity|[\d.]+[eE]\+?\d{{3,}}|\d{{300,}})", text)
    found = next((token for token in tokens if token[1]), None)
    return BadRequest(
        f"{found[1][:20] if found else 'a number'} is not a number that JSON readers can hold",
        file=name,
        line=line_at(text, found.start()) if found else None,
        why=_WHY,
        fix="Write an ordinary number, or a string.",
    )


def _too_deep(document: Any) -> bool:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(MAX_DEPTH):
        children = (item.values() if type(item) is dict else item for item in level)
        level = [child for group in children for child in group if type(child) in (dict, list)]
    return bool(level)


def _line_of_duplicate(text: str, path: JsonPath = (), spans: Spans | None = None) -> int | None:
    spans = spans or Spans(text)
    seen = set()
    try:
        for member in spans.members(path):
            if member.key in seen:
                return line_at(text, member.start)
            seen.add(member.key)
            if text[member.value_start] in "[{" and (
                line := _line_of_duplicate(text, (*path, member.key), spans)
            ):
                return line
    except (ValueError, IndexError, RecursionError):
        # The text is broken further on as well.
        return None
    return None


def _diagnose(text: str, error: json.JSONDecodeError) -> tuple[int, str, str]:
    position = error.pos
    rest, before = text[position:].lstrip(), text[:position].rstrip()
    if not text.strip():
        return 0, "the file is empty", 'Put a list in it: {"features": []}'
    if error.msg.startswith("Invalid control"):
        what = "line break" if text[position] in "\r\n" else "tab or other control character"
        return position, f"a string has a raw {what} in it", r"Write \n or \t instead, or close the string."
    if error.msg.startswith("Invalid \\"):
        return position, "a string has a backslash that starts no escape", r"Write \\ for a backslash."
    if rest.startswith(("=======", ">>>>>>>", "|||||||", "<<<<<<<")):
        return position, "a merge conflict marker was left behind", "Finish resolving the conflict."
    if rest.startswith("```"):
        return position, "the JSON is wrapped in a Markdown code fence", "Remove the lines with ```."
    if (stray := text[position : position + 1]) and not stray.isprintable() and stray not in "\t\r\n":
        return (
            position,
            f"there is an invisible character, U+{ord(stray):04X}",
            "Delete it, or type a plain space.",
        )
    if rest.startswith(("//", "/*", "#")):
        return position, "JSON has no comments", 'Remove the comment, or move it to a "notes" key.'
    return _diagnose_punctuation(error, before, rest)


def _diagnose_punctuation(error: json.JSONDecodeError, before: str, rest: str) -> tuple[int, str, str]:
    position = error.pos
    if "trailing comma" in error.msg or (before.endswith(",") and rest.startswith(("]", "}"))):
        comma = position if rest.startswith(",") else len(before) - 1
        return comma, "there is a trailing comma", "Remove the comma after the last item."
    if rest.startswith(("'", "\u201c", "\u201d", "\u2018")):
        return position, f"a string is quoted with {rest[0]}", 'Use straight double quotes: "'
    if not rest or error.msg.startswith("Unterminated"):
        return (
            position,
            "the file ends before the JSON does",
            "Restore the rest: git diff shows what changed.",
        )
    if error.msg.startswith("Expecting ','") and re.match(rf"{_STRING}|[{{\[]", rest):
        return len(before), "a comma is missing", "Add a comma after this value."
    if error.msg == "Extra data":
        return position, "more text follows the end of the JSON", "Keep one array or object in the file."
    found = rest.split()[0][:20]
    return (
        position,
        f"is not valid JSON: {error.msg.lower()}, found {found!r}",
        "Correct the JSON at this line.",
    )
