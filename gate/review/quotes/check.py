"""Holding a judge's verdict against the code. This can lower a verdict, and never raise one."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from gate.review.code.terms import is_english, shared, telling, terms
from gate.review.criteria import is_integration
from gate.review.quotes.credit import quote_is_new_code, stub_at, why_no_credit
from gate.review.quotes.locate import Flaw, Place, locate
from gate.review.quotes.wiring import newly_wired, wiring_flaw
from gate.review.subject import Subject
from gate.review.verdicts import Verdict
from gate.syntax.idle import idle_handler_lines

_PROHIBITS = re.compile(r"\b(no|not|never|nothing|untouched|unchanged)\b|n't\b", re.IGNORECASE)
_TERMS_TO_TELL = 6


def check_quotes(verdicts: Sequence[Verdict], subject: Subject) -> list[Verdict]:
    placed = [[locate(quote, subject.work, subject.prefix) for quote in v.quotes] for v in verdicts]
    behavior = [
        place
        for verdict, places in zip(verdicts, placed, strict=True)
        for quote, place in zip(verdict.quotes, places, strict=True)
        if place and (quote.role == "behavior" or is_integration(verdict.criterion))
        if quote_is_new_code(verdict.criterion, place, subject)
    ]
    unrelated = _unrelated(behavior, subject)
    checked = []
    for verdict, places in zip(verdicts, placed, strict=True):
        quotes = tuple(q._replace(found=bool(p)) for q, p in zip(verdict.quotes, places, strict=True))
        verdict = verdict._replace(quotes=quotes)
        if verdict.grade in ("covered", "partial") and (flaw := _flaw(verdict, places, subject) or unrelated):
            reason = f"the judge said {verdict.grade.title()}, but {flaw.reason}"
            verdict = verdict._replace(grade=flaw.grade, decided_by="gate", missing=reason)
        checked.append(verdict)
    return checked


def _flaw(verdict: Verdict, places: list[Place | None], subject: Subject) -> Flaw | None:
    criterion, by_role = verdict.criterion, {"behavior": list[Place](), "wiring": list[Place]()}
    for quote, place in zip(verdict.quotes, places, strict=True):
        if place is None:
            return Flaw("unresolved", f"its quote is not a whole line at {quote.file}:{quote.line}")
        by_role[quote.role].append(place)
    wiring = by_role["wiring"]
    behavior = by_role["behavior"] or (wiring if is_integration(criterion) else [])
    if "forbid" in criterion.options and _PROHIBITS.search(criterion.text) and not behavior:
        # What was not done cannot be quoted.
        return None
    if not behavior:
        return Flaw("unresolved", "it quoted no behaviour") if verdict.grade == "covered" else None
    return _stub_among(behavior, subject) or _flaw_of_work(verdict, behavior, wiring, subject)


def _stub_among(places: list[Place], subject: Subject) -> Flaw | None:
    for place in places:
        if stub := stub_at(place, subject):
            return Flaw.stub(stub)
        if idle_handler_lines(place.source.path, place.source.text).issuperset(place.lines):
            return Flaw("missing", f"the handler at {place} is a stub")
    return None


def _flaw_of_work(
    verdict: Verdict, behavior: list[Place], wiring: list[Place], subject: Subject
) -> Flaw | None:
    criterion = verdict.criterion
    work = [
        p for p in behavior if quote_is_new_code(criterion, p, subject) or newly_wired(p, wiring, subject)
    ]
    if not work:
        return Flaw("missing", f"{behavior[0]} {why_no_credit(criterion, behavior[0], subject)}")
    if verdict.grade == "partial" or criterion.options.get("wiring") is False:
        return None
    return wiring_flaw(work, wiring, subject)


def _unrelated(behavior: list[Place], subject: Subject) -> Flaw | None:
    """Work on a feature uses at least one of its words. A short, loose or foreign wording tells nothing."""
    if len(telling(subject.terms)) < _TERMS_TO_TELL or not is_english(subject.wording) or not behavior:
        return None
    if any(shared(subject.terms, terms(_surroundings(place, subject))) for place in behavior):
        return None
    return Flaw(
        "unresolved", "none of the code that it quoted shares a word with the feature or its criteria"
    )


def _surroundings(place: Place, subject: Subject) -> str:
    source, first = place.source, place.lines[0]
    lines = [
        PurePosixPath(source.path).stem,
        *(source.lines[n - 1] for n in place.lines if not any(place.code)),
    ]
    lines += place.code if source.around(first) else source.code[max(0, first - 4) : place.lines[-1] + 3]
    for owner in place.owners:
        lines += [owner.qualified_name, *source.lines[owner.start_line - 1 : owner.end_line]]
        for use in subject.links.to(owner):
            user = subject.links.user(use)
            if use.is_use:
                lines += [subject.work.file(use.path).code[use.line - 1], user.name if user else ""]
    return "\n".join(lines)
