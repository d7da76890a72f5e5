"""Whether quoted lines are work: changed, of the right kind, and more than a name."""

import re

from gate.project.criterion import Criterion
from gate.review.quotes.locate import Place
from gate.review.subject import Subject
from gate.syntax.definitions import Definition

# Imports, and lines that only open or close a block.
_NO_BEHAVIOR = re.compile(
    r"\s*(import\b(?!\s*\()|from\s+\S+\s+import\b|(pub\s+)?(use|mod)\s+[\w:{}, *]+;|#include\b|package\s"
    r"|require(_relative)?\s+['\"]|export\s+(\{|\*)|(const|let|var)\s[^=]+=\s*require\([^()]*\);?$"
    r"|(raise|throw)\b.*(?i:not[ _]*implemented)|(end|pass|\.\.\.|[\s{}()\[\];,]*)$)"
)
_STATEMENT_LINES = 3


def quote_is_new_code(criterion: Criterion, place: Place, subject: Subject) -> bool:
    source, work = place.source, subject.work
    if not subject.can_meet(criterion, source, place.lines[0]):
        return False
    if place.removed:
        return subject.removal_meets(criterion)
    added = work.added_lines(source.path)
    if source.role == "prose" or subject.comments_meet(criterion) or subject.kind == "refactor":
        return not added.isdisjoint(place.lines) or any(is_work(place, n, subject) for n in place.lines)
    return any(is_work(place, number, subject) for number in place.lines)


def is_work(place: Place, line: int, subject: Subject) -> bool:
    source, work = place.source, subject.work
    if not source.code[line - 1] or (source.role == "code" and _NO_BEHAVIOR.match(source.code[line - 1])):
        return False
    if source.is_dead(line):
        return False
    owner, is_added = source.owner(line), line in work.added_lines(source.path)
    if owner is None or (owner.kind == "class" and line > owner.line):
        return is_added
    return work.is_changed(owner) and not owner.abstract


def why_no_credit(criterion: Criterion, place: Place, subject: Subject) -> str:
    if not subject.can_meet(criterion, place.source, place.lines[0]):
        return "is in a test or in prose, and only describes the behaviour"
    if not any(place.code):
        return "is a comment"
    if place.removed:
        return "was removed"
    if any(map(place.source.is_dead, place.lines)):
        return "can never run"
    if all(map(_NO_BEHAVIOR.match, place.code)):
        return "does nothing by itself"
    return "is unchanged code, which earns nothing"


def stub_at(place: Place, subject: Subject) -> Definition | None:
    if place.removed or place.source.role != "code":
        return None
    owners = place.owners
    behind = subject.stubs.behind(owners[0]) if owners else None
    # A stub that the quote merely passes over, such as an empty callback, is not what it rests on.
    return behind or (None if len(place.lines) > _STATEMENT_LINES else subject.stubs.named_in(place.code))
