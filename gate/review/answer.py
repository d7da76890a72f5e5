"""Reading a model's reply: lenient about its wrapping, strict about what it says."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gate.project.criterion import Criterion
from gate.review.verdicts import POINTS, Grade, Quote, Verdict

_THINKING = re.compile(r"\A\s*<think(ing)?>.*?(</think(ing)?>|\Z)", re.DOTALL)
_OPENING = re.compile(r'\{\s*"|\[\s*\{')
_MOST_OPENINGS = 2000
_UNSURE = ("unsure", "unknown", "uncertain", "unclear")


class Answer(NamedTuple):
    entries: dict[str, Any]
    """Each well-formed entry as the judge gave it, by criterion id."""
    need: list[str]
    fault: str = "the judge gave no well-formed verdict for it"
    strangers: tuple[str, ...] = ()
    """Ids that the judge was not asked about."""


def documents(reply: str) -> Iterator[Any]:
    """The JSON values in a reply, whatever prose or code fence surrounds them."""
    text, position = _THINKING.sub("", reply), 0
    decoder = json.JSONDecoder(strict=False)
    for _ in range(_MOST_OPENINGS):
        opening = _OPENING.search(text, position)
        if opening is None:
            return
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            # What lies inside a broken document is no document of its own.
            position = max(error.pos, opening.end())
        except (RecursionError, ValueError):
            return
        else:
            yield _lower_keys(value)


def read_answer(reply: str, criteria: Sequence[Criterion]) -> Answer:
    found = [{"criteria": value} if isinstance(value, list) else value for value in documents(reply)]
    answers = [value for value in found if "criteria" in value or "need" in value]
    if not answers:
        start = " ".join(reply.split())[:80]
        return Answer({}, [], f"the reply is cut off or is not the JSON asked for: {start or 'it is empty'}")
    given = _entries_by_id(answers)
    entries, ids = {}, {criterion.id for criterion in criteria}
    for criterion in criteria:
        alike = (key for key in given if key not in ids and key.lower() == criterion.id.lower())
        own = given.pop(criterion.id, None) or given.pop(next(alike, ""), [])
        if _agree(criterion, own):
            entries[criterion.id] = own[0]
    need = [name for name in listed(answers[-1].get("need")) if isinstance(name, str) and name.strip()]
    return Answer(entries, need, strangers=tuple(given))


def _entries_by_id(answers: list[dict[str, Any]]) -> dict[str, list[Any]]:
    given: dict[str, list[Any]] = {}
    for entry in (entry for answer in answers for entry in listed(answer.get("criteria"))):
        if isinstance(entry, dict):
            given.setdefault(str(entry.get("id")).strip(), []).append(entry)
    return given


def _agree(criterion: Criterion, entries: list[Any]) -> bool:
    """Whether there is an entry, and all are well formed and give one grade."""
    verdicts = (verdict_of(criterion, entry) for entry in entries)
    grades = {verdict.grade if verdict else None for verdict in verdicts}
    return len(grades) == 1 and None not in grades


def verdict_of(criterion: Criterion, entry: Any) -> Verdict | None:
    """None for a malformed entry."""
    if not isinstance(entry, dict):
        return None
    word = str(entry.get("verdict")).strip().lower()
    grade: Grade | None = "unresolved" if word in _UNSURE else next((g for g in POINTS if g == word), None)
    quotes = [_quote(item) for item in listed(entry.get("quotes"))]
    if grade is None or (None in quotes and POINTS[grade]):
        return None
    lacking = "; ".join(map(str, listed(entry.get("missing")))) if grade != "covered" else ""
    return Verdict(criterion, grade, "judge", lacking, tuple(filter(None, quotes)))


def _quote(item: Any) -> Quote | None:
    if not isinstance(item, dict):
        return None
    file, text = item.get("file"), item.get("text")
    line = re.fullmatch(r"(\d{1,9})(-\d+)?", str(item.get("line")).strip())
    role = str(item.get("role") or "behavior").strip().lower()
    if not (isinstance(file, str) and isinstance(text, str) and line):
        return None
    if role not in ("behavior", "behaviour", "wiring"):
        return None
    return Quote(
        _whole(file.strip()), int(line[1]), _whole(text), "wiring" if role == "wiring" else "behavior"
    )


def _whole(text: str) -> str:
    """JSON can spell half a character, which no file name or terminal takes."""
    return text.encode(errors="replace").decode()


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _lower_keys(value: Any, depth: int = 6) -> Any:
    if depth and isinstance(value, dict):
        return {key.lower(): _lower_keys(item, depth - 1) for key, item in value.items()}
    return [_lower_keys(item, depth - 1) for item in value] if depth and isinstance(value, list) else value
