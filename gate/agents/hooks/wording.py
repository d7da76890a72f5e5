"""Whether an agent's message claims that work is complete, says that it is not, or does neither.

A turn also ends on a question or a progress report, so each clause is read on its own:
a negated, conditional or asked "done" is no claim.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from gate.agents.hooks.english import ABOUT_THE_PRODUCT, ENGLISH, NOTHING_LEFT
from gate.agents.hooks.languages import LANGUAGES, LOOKALIKES
from gate.agents.hooks.phrases import FEATURE, Phrases, pattern

_MOST_CHARACTERS = 20_000

_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|`gate [^`\n]*`", re.DOTALL | re.MULTILINE)
_QUOTED_WORD = re.compile(
    r"[\"`\u201c](?:done|completed?|passing|finished|verified)[\"`\u201d]", re.IGNORECASE
)
# How an agent in a Ralph loop says that the whole list is done.
_LOOP_ENDED = re.compile(r"<promise>\s*(?:COMPLETE|DONE)\s*</promise>")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n+")
_QUESTION_MARKS = ("?", "\uff1f", "\u061f", "\u304b\u3002")
# Chinese, Japanese and Korean put no space between an id and the next word.
_LETTER = r"[^\W\u2e80-\ud7ff]"


class SaidDone(NamedTuple):
    named: list[str]
    """The features that it says are complete."""
    general: bool
    """It also, or only, says so of the work at large."""
    about: Literal["work", "feature", "list"] = "work"
    """How far that goes: "done", "the feature is done" or "all features are done"."""
    admitted: frozenset[str] = frozenset()
    """The features that it says are not complete."""
    is_sure: bool = False
    """It says so outright, or in two ways."""
    is_report: bool = False
    """It needs an answer, or tells of work that goes on."""
    is_readable: bool = True
    """It is surely in a language for which there are phrases."""

    def __bool__(self) -> bool:
        return bool(self.named) or self.general

    @property
    def is_unclear(self) -> bool:
        return not (self or self.is_report)


class _Clause(NamedTuple):
    text: str
    ids: list[str]
    asks: bool
    sentence: int

    def has(self, phrase: str) -> bool:
        return pattern(phrase).search(self.text) is not None

    def states(self, phrase: str, unless: str) -> bool:
        """A hedge counts only before the statement ends: "done, with nothing left" is still a claim."""
        found = pattern(phrase).search(self.text)
        return found is not None and not pattern(unless).search(self.text[: found.end()])


def claim_in(message: str, ids: Iterable[str]) -> SaidDone:
    prose = _prose(message)
    language = _language_of(prose)
    # English is mixed into every other language.
    words = ENGLISH.beside(language) if language and language is not ENGLISH else ENGLISH
    said = _read(_clauses(prose, ids, words), words)
    return said._replace(is_readable=language not in (None, *LOOKALIKES) or not prose.strip())


def _read(clauses: list[_Clause], words: Phrases) -> SaidDone:
    told = [clause for clause in clauses if not clause.asks]
    admissions = [clause for clause in told if clause.states(words.admission, ABOUT_THE_PRODUCT)]
    setbacks = admissions + [clause for clause in told if clause.states(words.setback, ABOUT_THE_PRODUCT)]
    # What is admitted of a named feature takes back nothing about another.
    taken_back = {clause.sentence for clause in admissions if not clause.ids}
    is_report = _needs_an_answer(clauses, words) or any(not clause.ids for clause in setbacks)
    claims = _claims([c for c in told if c.sentence not in taken_back], words, is_report=is_report)
    admitted = frozenset(feature_id for clause in setbacks for feature_id in clause.ids)
    return _said_by(claims, words, admitted, is_taken_back=bool(taken_back))._replace(
        is_sure=_is_sure(claims, told, words),
        is_report=is_report or bool(setbacks) or _hints_at_more(told, words),
    )


def _language_of(prose: str) -> Phrases | None:
    """Another language's words count for more than English ones, which are everywhere in talk of code."""
    signs = {words: len(pattern(words.common).findall(prose)) for words in LANGUAGES}
    in_english = len(pattern(ENGLISH.common).findall(prose))
    likeliest = max(LANGUAGES, key=signs.__getitem__)
    if signs[likeliest] and signs[likeliest] * 2 > in_english:
        return likeliest
    # A word or two, such as "Fertig.", has none of the common ones.
    by_its_claim = (words for words in (ENGLISH, *LANGUAGES) if pattern(words.outright).search(prose))
    return ENGLISH if in_english else next(by_its_claim, None)


def _needs_an_answer(clauses: list[_Clause], words: Phrases) -> bool:
    """An offer needs none, but only what comes after a statement can be an offer."""
    is_only_asking = all(clause.asks for clause in clauses)
    return any(c.asks and (is_only_asking or not c.has(words.offer)) for c in clauses[-2:])


def _hints_at_more(clauses: list[_Clause], words: Phrases) -> bool:
    return any(c.has(words.lesser_work) or c.states(words.unfinished, ABOUT_THE_PRODUCT) for c in clauses)


def _claims(clauses: list[_Clause], words: Phrases, *, is_report: bool) -> list[_Clause]:
    """In a progress report only an outright "done" counts."""
    own = [clause for clause in clauses if not clause.has(words.lesser_work)]
    claims = [
        c for c in own if c.states(words.outright, words.hedge) or (not is_report and _implies(c, words))
    ]
    if not (claims or is_report) and any(clause.states(words.changed, words.hedge) for clause in own):
        return [clause for clause in own if clause.states(words.shown_to_work, words.hedge)]
    return claims


def _implies(clause: _Clause, words: Phrases) -> bool:
    return clause.states(words.implied, words.hedge) or clause.has(NOTHING_LEFT)


def _is_sure(claims: list[_Clause], told: list[_Clause], words: Phrases) -> bool:
    if len(claims) > 1 or any(clause.states(words.outright, words.hedge) for clause in claims):
        return True
    is_shown = any(clause.states(words.shown_to_work, words.hedge) for clause in claims)
    return is_shown and any(clause.states(words.changed, words.hedge) for clause in told)


def _said_by(
    claims: list[_Clause], words: Phrases, admitted: frozenset[str], *, is_taken_back: bool
) -> SaidDone:
    named = [feature_id for clause in claims for feature_id in clause.ids if feature_id not in admitted]
    general = "" if is_taken_back else "\n".join(clause.text for clause in claims if not clause.ids)
    claim = SaidDone(list(dict.fromkeys(named)), bool(general), admitted=admitted)
    if pattern(words.every_feature).search(general):
        return claim._replace(about="list")
    return claim._replace(about="feature") if pattern(words.the_feature).search(general) else claim


def _prose(message: str) -> str:
    """Without code, quotations and emphasis."""
    if len(message) > _MOST_CHARACTERS:
        message = f"{message[: _MOST_CHARACTERS // 2]}\n{message[-_MOST_CHARACTERS // 2 :]}"
    prose = _QUOTED_WORD.sub("that word", _NOT_PROSE.sub(" ", message.replace("\u2019", "'")))
    return _LOOP_ENDED.sub("\nAll stories are complete.\n", re.sub(rf"[*`{FEATURE}]", "", prose))


def _clauses(prose: str, ids: Iterable[str], words: Phrases) -> list[_Clause]:
    lowered = prose.lower()
    present = {key.lower(): key for key in ids if key.lower() in lowered}
    mention = _mention_of(present)
    clauses = []
    for place, sentence in enumerate(filter(str.strip, _SENTENCE_END.split(prose))):
        parts = pattern(words.clause_end).split(" ".join(sentence.split()))
        for number, part in enumerate(parts, 1):
            named = [
                present[key] for found in mention.finditer(part) if (key := found["id"].lower()) in present
            ]
            # In "F1 is done, shall I go on?" only the last clause asks.
            asks = number == len(parts) and part.rstrip(")\"' ").endswith(_QUESTION_MARKS)
            clauses.append(_Clause(mention.sub(FEATURE, part), named, asks, place))
    return clauses


def _mention_of(ids: Iterable[str]) -> re.Pattern[str]:
    """A bare number is an id only after a word such as "feature"."""
    spellings = [
        rf"(?:(?<=feature\s)|(?<=story\s)|(?<=task\s)|(?<=\#)){key}" if key.isdigit() else re.escape(key)
        for key in sorted(ids, key=len, reverse=True)
    ]
    any_id = "|".join(spellings) or "(?!)"
    return re.compile(rf"(?<!{_LETTER}|[./-])(?P<id>{any_id})(?!\.?{_LETTER}|[/-])", re.IGNORECASE)
