"""Whether an agent's message, in English, claims that work is complete, and for which features.

A turn also ends on a question or a progress report, so each clause is read on its own:
a negated, conditional or asked "done" is no claim.
"""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

_MOST_CHARACTERS = 20_000
_FEATURE = "\ue000"
"""Stands for a feature's id while a clause is matched."""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("@", _FEATURE), re.IGNORECASE | re.VERBOSE)


_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|`gate [^`\n]*`", re.DOTALL | re.MULTILINE)
_QUOTED_WORD = re.compile(
    r"[\"`\u201c](?:done|completed?|passing|finished|verified)[\"`\u201d]", re.IGNORECASE
)
# How an agent in a Ralph loop says that the whole list is done.
_LOOP_ENDED = re.compile(r"<promise>\s*(?:COMPLETE|DONE)\s*</promise>")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_CLAUSE_END = _pattern(
    r""";|\s[-\u2013]\s|\u2014 | ,?\s(?=(?:but|though|although|however|except|because|so)\b)
    | ,\s(?=(?:and\s)?(?:should|shall|do|would|want|can|let|next|with|no|not|i|we|it|all|the)\b)
    | (?:,|\sand)\s(?=\S+\s(?:is|has|remains|needs|comes)\b)
    | \sand\s(?=(?:i|we|it|all|the|will|should|can)\b)"""
)

_END = r"(?:done|completed?|finished|implemented|delivered|shipped|accomplished|wrapped\sup)"
_READY = r"ready(?!\s(?:to\s(?:start|begin|be\sstarted|be\spicked)|when|for\s(?:work|implementation)))"
_GOOD = rf"(?:passing|passes|pass|passed|green|verified|fixed|resolved|working|works|{_READY}|in\splace|live)"
_IS = r"(?:(?:\b(?:is|are|has|have|been|was|were|now|all|both|also|already|indeed|100%|\w+ly)|'s)\s+)"
_THING = r"(?:feature|task|story|storie|ticket|issue|implementation|work|job|fix|change)s?"
_WHOLE = rf"(?:{_THING}|everything|it|that|this|i'm|we're|i\sam|we\sare)"

_OUTRIGHT = _pattern(
    rf"""^\W*(?:(?:ok|okay|great|all|and|status:)\W+)*(?:{_END}|all\sset)\s*(?:$|[^\w\s]|and\b|with\s@)
    | \b{_WHOLE}\b:?\s*{_IS}{{0,5}}{_END}\b(?!\s(?:by|using|through|via)\b)
    | @(?:\s*\([^)]*\))?\W*(?:feature\s)?{_IS}{{0,5}}(?:{_END}|{_GOOD})\b
    | \b(?:complete[sd]|finishe[sd]|implemented|delivered|shipped|done\swith)
      \s(?:(?:implementing|work\son|feature|the)\s)*@(?!'s)
    | @\W{{0,3}}[\u2705\u2713\u2714]
    | \b(?:complete[sd]|finishe[sd])\s(?:the|this|all|your|every)
      \s(?:\w+\s)?(?:feature|task|implementation|work|story)s?\b
    | \bmarked\s.*\b(?:{_END}|passing)\b"""
)
_IMPLIED = _pattern(
    rf"""{_IS}{{1,5}}(?:{_END}|fixed|resolved)\b(?!\s(?:by|in|as|using|through|via|at|on)\b)
    | (?:^\W*|\b(?:i|we)(?:'ve|\shave)?\s)(?:(?:now|just|fully|successfully)\s)*
      (?:implemented|completed|finished|fixed|shipped)\b
    | \b(?:all|every)\s(?:\w+\s){{0,3}}(?:tests?|checks?|criteria|requirements)\s{_IS}{{0,5}}(?:{_GOOD}|met|satisfied)\b
    | \b(?:tests|checks|suite|{_WHOLE})\s*{_IS}{{0,5}}(?:pass|passes|passing|green|works|working(?!\s(?:on|through)))\b
    | \b(?:now\sworks|works\snow|works\s(?:as\sexpected|end.to.end)|good\sto\sgo)\b
    | \b(?:feature|story|implementation)\s{_IS}{{1,5}}{_GOOD}\b | \beverything\sis\sin\splace\b
    | \bready\s(?:for|to)\s(?:review|merge|ship|be\smerged|use|production)\b"""
)
_HEDGE = _pattern(
    r"""\b(?:not|never|cannot|nothing|none|neither|almost|nearly|hardly|largely|previously|partly|partially|mostly|half|halfway|yet|far\sfrom
    |if|once|when|until|unless|before|after|whether|will|would|must|needs?|to\sbe|to\s(?:get|make|mark|say|call)|as\ssoon
    |how|requires?|(?:make\s|en)sure|getting|you\ssaid)\b
    | n't\b | 'll\b"""
)
_LESSER_WORK = _pattern(
    r"""\b(?:step|part|phase|plan|planning|draft|analysis|research|review|investigation|exploration|reading|setup)
      \s(?:\S+\s){0,3}?(?:is\s|are\s)?(?:now\s)?(?:done|completed?|finished)\b
    | \b(?:done|finished|completed)\s(?:with\s)?(?:(?:the|my|a)\s)?(?:first\s)?
      (?:(?:read|look|review|investigat|explor|analy[sz]|research|plann|search|draft)ing|plan|analysis|review|step|part|phase)\b
    | \b(?:done|implemented|completed)\s(?:so\sfar|for\s(?:now|today))\b"""
)
_ADMISSION = _pattern(
    r"""(?:(?<!was\s)(?<!were\s)\bnot|(?<!was)(?<!were)n't)\s(?:(?:yet|been|fully|quite|be)\s)*
      (?:yet|done|completed?|finish(?:ed)?|implemented|passing|pass|working|work|verified|wired|started|ready)\b
    | \bstill\s(?:\w+\s)?(?:fail|need|missing|to\b|have\sto|working\son|broken|red|open|running|in\sprogress)
    | \b(?:unfinished|incomplete|unverified|in\sprogress|so\sfar|i'm\s(?:stuck|blocked)|is\s(?:blocked|failing))\b
    | \bwaiting\s(?:for|on)\b | \bunable\sto\s(?:finish|complete)\b
    | \b[1-9]\d*\s(?:tests?\s)?(?:are\s)?fail(?:s|ed|ing)?\W*$
    | (?<!\bno\s)(?<!nothing\s)\b(?:remaining\s(?:work|steps?|tasks?)|remains?\sto|left\sto\sdo|remaining:)
    | \b(?:next,?\si(?:'ll|\swill)|now\s(?:working|moving)\son)\b"""
)
# It makes "I fixed the parser" a progress report, but does not take back "the feature is done".
_SETBACK = _pattern(r"\b(?:could\snot|couldn't|unable\sto)\b")
_THE_FEATURE = _pattern(r"\b(?:feature|story)\b")
_EVERY_FEATURE = _pattern(r"\b(?:all\s(?:the\s|\d+\s)?|every\s)(?:user\s)?(?:features?|story|stories)\b")
_OFFER = _pattern(
    r"\b(?:anything\selse|(?:want|like|need)\sme\sto|(?:shall|should)\si\s(?:start|move|commit|push|open))"
)


class Claim(NamedTuple):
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


def claim_in(message: str, ids: Iterable[str]) -> Claim:
    clauses = _clauses(message, ids)
    told = [clause for clause in clauses if not clause.asks]
    admissions = [clause for clause in told if _ADMISSION.search(clause.text)]
    setbacks = admissions + [clause for clause in told if _SETBACK.search(clause.text)]
    admitted = frozenset(feature_id for clause in setbacks for feature_id in clause.ids)
    # What is admitted of a named feature takes back nothing about another.
    taken_back = {clause.sentence for clause in admissions if not clause.ids}
    needs_answer = any(clause.asks and not _OFFER.search(clause.text) for clause in clauses[-2:])
    is_report = needs_answer or any(not clause.ids for clause in setbacks)
    claims = [
        clause
        for clause in told
        if clause.sentence not in taken_back and not _LESSER_WORK.search(clause.text)
        if _states(_OUTRIGHT, clause) or (not is_report and _states(_IMPLIED, clause))
    ]
    named = [feature_id for clause in claims for feature_id in clause.ids if feature_id not in admitted]
    general = "" if taken_back else "\n".join(clause.text for clause in claims if not clause.ids)
    claim = Claim(list(dict.fromkeys(named)), bool(general), admitted=admitted)
    if _EVERY_FEATURE.search(general):
        return claim._replace(about="list")
    return claim._replace(about="feature") if _THE_FEATURE.search(general) else claim


def _states(pattern: re.Pattern[str], clause: _Clause) -> bool:
    """A hedge counts only before the claim: "done, with nothing left" is still a claim."""
    found = pattern.search(clause.text)
    return found is not None and not _HEDGE.search(clause.text[: found.end()])


def _clauses(message: str, ids: Iterable[str]) -> list[_Clause]:
    if len(message) > _MOST_CHARACTERS:
        message = f"{message[: _MOST_CHARACTERS // 2]}\n{message[-_MOST_CHARACTERS // 2 :]}"
    prose = _QUOTED_WORD.sub("that word", _NOT_PROSE.sub(" ", message.replace("\u2019", "'")))
    prose = _LOOP_ENDED.sub("\nAll stories are complete.\n", re.sub(rf"[*`{_FEATURE}]", "", prose))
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
            clauses.append(_Clause(mention.sub(_FEATURE, part), named, asks, place))
    return clauses


def _mention_of(ids: Iterable[str]) -> re.Pattern[str]:
    """A bare number is an id only after a word such as "feature"."""
    spellings = [
        rf"(?:(?<=feature\s)|(?<=story\s)|(?<=task\s)|(?<=\#)){key}" if key.isdigit() else re.escape(key)
        for key in sorted(ids, key=len, reverse=True)
    ]
    return re.compile(rf"(?<![\w./-])(?P<id>{'|'.join(spellings) or '(?!)'})(?![\w/-]|\.\w)", re.IGNORECASE)
