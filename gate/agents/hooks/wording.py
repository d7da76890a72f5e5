"""Whether an agent's message, in English, claims that work is complete, and for which features.

A turn also ends on a question or a progress report, so each clause is read on its own:
a negated, conditional or asked "done" is no claim.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from gate.agents.hooks import phrases
from gate.agents.hooks.phrases import FEATURE

_MOST_CHARACTERS = 20_000

_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|`gate [^`\n]*`", re.DOTALL | re.MULTILINE)
_QUOTED_WORD = re.compile(
    r"[\"`\u201c](?:done|completed?|passing|finished|verified)[\"`\u201d]", re.IGNORECASE
)
# How an agent in a Ralph loop says that the whole list is done.
_LOOP_ENDED = re.compile(r"<promise>\s*(?:COMPLETE|DONE)\s*</promise>")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_CLAUSE_END = phrases.pattern(
    r""";|\s[-\u2013]\s|\u2014 | ,?\s(?=(?:but|though|although|however|except|because|so)\b)
    | ,\s(?=(?:and\s)?(?:should|shall|do|would|want|can|let|next|with|no|not|i|we|it|all|the)\b)
    | (?:,|\sand)\s(?=\S+\s(?:is|has|remains|needs|comes)\b)
    | \sand\s(?=(?:i|we|it|all|the|will|should|can)\b)"""
)


class SaidDone(NamedTuple):
    named: list[str]
    """The features that it says are complete."""
    general: bool
    """It also, or only, says so of the work at large."""
    about: Literal["work", "feature", "list"] = "work"
    """How far that goes: "done", "the feature is done" or "all features are done"."""
    admitted: frozenset[str] = frozenset()
    """The features that it says are not complete."""

    def __bool__(self) -> bool:
        return bool(self.named) or self.general


class _Clause(NamedTuple):
    text: str
    ids: list[str]
    asks: bool
    sentence: int


def claim_in(message: str, ids: Iterable[str]) -> SaidDone:
    clauses = _clauses(message, ids)
    told = [clause for clause in clauses if not clause.asks]
    admissions = [clause for clause in told if _states(phrases.ADMISSION, clause, phrases.ABOUT_THE_PRODUCT)]
    setbacks = admissions + [c for c in told if _states(phrases.SETBACK, c, phrases.ABOUT_THE_PRODUCT)]
    admitted = frozenset(feature_id for clause in setbacks for feature_id in clause.ids)
    # What is admitted of a named feature takes back nothing about another.
    taken_back = {clause.sentence for clause in admissions if not clause.ids}
    is_report = _needs_an_answer(clauses) or any(not clause.ids for clause in setbacks)
    claims = _claims([clause for clause in told if clause.sentence not in taken_back], is_report=is_report)
    return _said_by(claims, admitted, is_taken_back=bool(taken_back))


def _needs_an_answer(clauses: list[_Clause]) -> bool:
    return any(clause.asks and not phrases.OFFER.search(clause.text) for clause in clauses[-2:])


def _claims(clauses: list[_Clause], *, is_report: bool) -> list[_Clause]:
    """In a progress report only an outright "done" counts."""
    own = [clause for clause in clauses if not phrases.LESSER_WORK.search(clause.text)]
    claims = [c for c in own if _states(phrases.OUTRIGHT, c) or (not is_report and _implies(c))]
    if not (claims or is_report) and any(_states(phrases.CHANGED, clause) for clause in own):
        return [clause for clause in own if _states(phrases.SHOWN_TO_WORK, clause)]
    return claims


def _said_by(claims: list[_Clause], admitted: frozenset[str], *, is_taken_back: bool) -> SaidDone:
    named = [feature_id for clause in claims for feature_id in clause.ids if feature_id not in admitted]
    general = "" if is_taken_back else "\n".join(clause.text for clause in claims if not clause.ids)
    claim = SaidDone(list(dict.fromkeys(named)), bool(general), admitted=admitted)
    if phrases.EVERY_FEATURE.search(general):
        return claim._replace(about="list")
    return claim._replace(about="feature") if phrases.THE_FEATURE.search(general) else claim


def _states(pattern: re.Pattern[str], clause: _Clause, unless: re.Pattern[str] = phrases.HEDGE) -> bool:
    """A hedge counts only before the statement ends: "done, with nothing left" is still a claim."""
    found = pattern.search(clause.text)
    return found is not None and not unless.search(clause.text[: found.end()])


def _implies(clause: _Clause) -> bool:
    return _states(phrases.IMPLIED, clause) or phrases.NOTHING_LEFT.search(clause.text) is not None


def _clauses(message: str, ids: Iterable[str]) -> list[_Clause]:
    if len(message) > _MOST_CHARACTERS:
        message = f"{message[: _MOST_CHARACTERS // 2]}\n{message[-_MOST_CHARACTERS // 2 :]}"
    prose = _QUOTED_WORD.sub("that word", _NOT_PROSE.sub(" ", message.replace("\u2019", "'")))
    prose = _LOOP_ENDED.sub("\nAll stories are complete.\n", re.sub(rf"[*`{FEATURE}]", "", prose))
    lowered = prose.lower()
    present = {key.lower(): key for key in ids if key.lower() in lowered}
    mention = _mention_of(present)
    clauses = []
    for place, sentence in enumerate(filter(str.strip, _SENTENCE_END.split(prose))):
        parts = _CLAUSE_END.split(" ".join(sentence.split()))
        for number, part in enumerate(parts, 1):
            named = [
                present[key] for found in mention.finditer(part) if (key := found["id"].lower()) in present
            ]
            # In "F1 is done, shall I go on?" only the last clause asks.
            asks = number == len(parts) and part.rstrip(")\"' ").endswith("?")
            clauses.append(_Clause(mention.sub(FEATURE, part), named, asks, place))
    return clauses


def _mention_of(ids: Iterable[str]) -> re.Pattern[str]:
    """A bare number is an id only after a word such as "feature"."""
    spellings = [
        rf"(?:(?<=feature\s)|(?<=story\s)|(?<=task\s)|(?<=\#)){key}" if key.isdigit() else re.escape(key)
        for key in sorted(ids, key=len, reverse=True)
    ]
    return re.compile(rf"(?<![\w./-])(?P<id>{'|'.join(spellings) or '(?!)'})(?![\w/-]|\.\w)", re.IGNORECASE)
