"""Holding a judge's verdict against the code. This can lower a verdict, and never raise one."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gate.model.criterion import Criterion
from gate.model.review import Grade, Verdict
from gate.review.quotes import Place, locate
from gate.review.source import Source
from gate.review.subject import Subject
from gate.review.terms import names, shared, terms
from gate.syntax.definitions import Definition
from gate.syntax.entry_points import entry_point
from gate.syntax.imports import module_name

# Imports, and lines that only open or close a block.
_NO_BEHAVIOR = re.compile(
    r"\s*(import\b(?!\s*\()|from\s+\S+\s+import\b|(pub\s+)?(use|mod)\s+[\w:{}, *]+;|#include\b|package\s"
    r"|require(_relative)?\s+['\"]|export\s+(\{|\*)|(const|let|var)\s[^=]+=\s*require\([^()]*\);?$"
    r"|(end|[\s{}()\[\];,]*)$)"
)
_PROHIBITS = re.compile(r"\b(no|not|never|nothing|untouched|unchanged)\b|n't\b", re.IGNORECASE)
_TERMS_TO_TELL = 4
_STATEMENT_LINES = 3


class _Flaw(NamedTuple):
    grade: Grade
    reason: str


def scrutinised(verdicts: Sequence[Verdict], subject: Subject) -> list[Verdict]:
    placed = [[locate(quote, subject.work, subject.prefix) for quote in v.quotes] for v in verdicts]
    behavior = [
        place
        for verdict, places in zip(verdicts, placed, strict=True)
        for quote, place in zip(verdict.quotes, places, strict=True)
        if place and (quote.role == "behavior" or verdict.criterion.nature == "integration")
        if _earns(verdict.criterion, place, subject)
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


def _flaw(verdict: Verdict, places: list[Place | None], subject: Subject) -> _Flaw | None:
    criterion, by_role = verdict.criterion, {"behavior": list[Place](), "wiring": list[Place]()}
    for quote, place in zip(verdict.quotes, places, strict=True):
        if place is None:
            return _Flaw("unresolved", f"its quote is not a whole line at {quote.file}:{quote.line}")
        by_role[quote.role].append(place)
    wiring = by_role["wiring"]
    behavior = by_role["behavior"] or (wiring if criterion.nature == "integration" else [])
    if "forbid" in criterion.options and _PROHIBITS.search(criterion.text) and not behavior:
        # What was not done cannot be quoted.
        return None
    if not behavior:
        return _Flaw("unresolved", "it quoted no behaviour") if verdict.grade == "covered" else None
    for place in behavior:
        if stub := _stub_at(place, subject):
            return _Flaw("missing", f"{stub.qualified_name} ({stub.path}:{stub.line}) is a stub")
    earning = [p for p in behavior if _earns(criterion, p, subject) or _newly_wired(p, wiring, subject)]
    if not earning:
        return _Flaw("missing", f"{behavior[0]} {_why_no_credit(criterion, behavior[0], subject)}")
    running = [place for place in earning if _has_to_run(place)]
    if verdict.grade == "partial" or criterion.options.get("wiring") is False:
        return None
    return _idle_work(earning, subject) or (_wiring_flaw(running, wiring, subject) if running else None)


def _earns(criterion: Criterion, place: Place, subject: Subject) -> bool:
    source, work = place.source, subject.work
    if not subject.can_meet(criterion, source, place.lines[0]):
        return False
    if place.removed:
        return subject.removal_meets(criterion)
    added = work.added_lines(source.path)
    if source.role == "prose" or subject.comments_meet(criterion) or subject.kind == "refactor":
        return not added.isdisjoint(place.lines) or any(_is_work(place, n, subject) for n in place.lines)
    return any(_is_work(place, number, subject) for number in place.lines)


def _is_work(place: Place, line: int, subject: Subject) -> bool:
    source, work = place.source, subject.work
    if not source.code[line - 1] or (source.role == "code" and _NO_BEHAVIOR.match(source.code[line - 1])):
        return False
    owner, is_added = source.owner(line), line in work.added_lines(source.path)
    if owner is None or (owner.kind == "class" and line > owner.line):
        return is_added
    return work.is_changed(owner) and not owner.abstract


def _newly_wired(place: Place, wiring: list[Place], subject: Subject) -> bool:
    """Old code that the work put to use."""
    owner = None if place.removed else place.source.owner(place.lines[0])
    return owner is not None and any(
        names(link.source.code[number - 1], owner.name)
        and number in subject.work.added_lines(link.source.path)
        and _is_work(link, number, subject)
        and not subject.links.was_cut_off(owner)
        and not _unreached(link, subject)
        for link in wiring
        if not link.removed and not link.source.is_test(link.lines[0])
        for number in link.lines
        if link.source.owner(number) != owner
    )


def _why_no_credit(criterion: Criterion, place: Place, subject: Subject) -> str:
    if not subject.can_meet(criterion, place.source, place.lines[0]):
        return "is in a test or in prose, and only describes the behaviour"
    if not any(place.code):
        return "is a comment"
    if place.removed:
        return "was removed"
    if all(map(_NO_BEHAVIOR.match, place.code)):
        return "does nothing by itself"
    return "is unchanged code, which earns nothing"


def _owners(place: Place) -> list[Definition]:
    lines = () if place.removed else place.lines
    return [owner for owner in dict.fromkeys(map(place.source.owner, lines)) if owner and not owner.test]


def _stub_at(place: Place, subject: Subject) -> Definition | None:
    if place.removed or place.source.role != "code":
        return None
    owners = _owners(place)
    behind = subject.stubs.behind(owners[0]) if owners else None
    # A stub that the quote merely passes over, such as an empty callback, is not what it rests on.
    return behind or (None if len(place.lines) > _STATEMENT_LINES else subject.stubs.named_in(place.code))


def _has_to_run(place: Place) -> bool:
    source = place.source
    return (
        not place.removed and source.role == "code" and not source.is_test(place.lines[0]) and any(place.code)
    )


def _unreached(place: Place, subject: Subject) -> Definition | None:
    """Old code that only tests ever used is a library's; new code has to be put to use."""
    work, links = subject.work, subject.links
    dead = [
        owner
        for owner in _owners(place)
        if not links.reach(owner).wired and (work.is_new(owner) or links.was_cut_off(owner))
    ]
    return dead[0] if dead and len(dead) == len(_owners(place)) else None


def _idle_work(earning: list[Place], subject: Subject) -> _Flaw | None:
    """Constants and settings do not stand in for new functions that are all stubs, or all unreached."""
    work = subject.work
    if any(p.removed or p.source.role in ("prose", "test") or not any(p.code) for p in earning):
        return None
    functions = [d for d in work.earlier if d.is_function and not d.test and not d.abstract]
    changed = [d for d in functions if work.is_changed(d) and work.file(d.path).role == "code"]
    if any(owner.is_function for place in earning for owner in _owners(place)) or not changed:
        return None
    if all(subject.stubs.behind(d) or (work.is_new(d) and not subject.links.reach(d).wired) for d in changed):
        return _Flaw(
            "missing", f"every function written is a stub or is never reached, as {changed[0].name} is"
        )
    return None


def _wiring_flaw(running: list[Place], wiring: list[Place], subject: Subject) -> _Flaw | None:
    for place in running:
        if dead := _unreached(place, subject):
            why = subject.links.reach(dead).reason
            return _Flaw("missing", f"{dead.qualified_name} ({dead.path}:{dead.line}) is not wired in: {why}")
    if not wiring:
        return _Flaw("unresolved", "it quoted no wiring")
    if not any(_leads_to(link, place, subject) for link in wiring for place in running):
        return _Flaw("unresolved", f"its wiring quote, {wiring[0]}, does not lead to {running[0]}")
    return None


def _leads_to(link: Place, place: Place, subject: Subject) -> bool:
    if link.removed or link.source.role == "prose" or not any(link.code):
        return False
    owner, links = next(iter(_owners(place)), None), subject.links
    if owner and not links.reach(owner).wired:
        return any((use.path == link.source.path and use.line in link.lines) for use in links.to(owner))
    if link.source.is_test(link.lines[0]):
        return False
    if owner is None or not subject.work.is_new(owner) or owner.kind == "variable":
        return True
    callers = links.callers(owner)
    uses = [*links.reach(owner).links, *(use for caller in callers for use in links.to(caller))]
    for number in link.lines:
        line, inside = link.source.code[number - 1], link.source.around(number)
        if owner in inside:
            is_header = number <= owner.line and (owner.decorators or entry_point(owner) or not uses)
            if is_header:
                return True
        elif (
            any(
                use.path == link.source.path and _one_statement(link.source, use.line, number) for use in uses
            )
            or any(names(line, caller.name) or names(line, module_name(caller.path)) for caller in callers)
            or any(caller in inside and caller.kind != "class" for caller in callers)
        ):
            return True
    return False


def _one_statement(source: Source, one: int, other: int) -> bool:
    between = source.code[min(one, other) - 1 : max(one, other) - 1]
    return len(between) <= _STATEMENT_LINES and all(line.endswith(tuple("([{,")) for line in between)


def _unrelated(behavior: list[Place], subject: Subject) -> _Flaw | None:
    """Work on a feature uses at least one of its words. Too short a wording tells nothing."""
    if len(subject.terms) < _TERMS_TO_TELL or not behavior:
        return None
    if any(shared(subject.terms, terms(_surroundings(place, subject))) for place in behavior):
        return None
    return _Flaw(
        "unresolved", "none of the code that it quoted shares a word with the feature or its criteria"
    )


def _surroundings(place: Place, subject: Subject) -> str:
    source, first = place.source, place.lines[0]
    lines = [
        PurePosixPath(source.path).stem,
        *(source.lines[n - 1] for n in place.lines if not any(place.code)),
    ]
    lines += place.code if source.around(first) else source.code[max(0, first - 4) : place.lines[-1] + 3]
    for owner in _owners(place):
        lines += [owner.qualified_name, *source.code_of(owner)]
        for use in subject.links.to(owner):
            user = subject.links.user(use)
            if use.is_use:
                lines += [subject.work.file(use.path).code[use.line - 1], user.name if user else ""]
    return "\n".join(lines)
