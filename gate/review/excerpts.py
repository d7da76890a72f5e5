"""Locating the evidence for each criterion, and fitting it into a budget."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from gate.project.criterion import Criterion
from gate.review.code.source import SourceFile
from gate.review.code.terms import shared, terms
from gate.review.code.work import LineEdit
from gate.review.criteria import wording
from gate.review.subject import Subject
from gate.syntax.definitions import Definition

_CONTEXT = 3
_LINKS_SHOWN = 5
_MOST_REQUESTS = 12
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]{2,}")


class Excerpt(NamedTuple):
    title: str
    source: SourceFile
    text: str
    definition: Definition | None = None
    brief: str = ""
    """Its changed lines alone, for when the whole does not fit."""


class EvidenceSet(NamedTuple):
    shown: list[Excerpt]
    likeliest: dict[str, list[int]]
    """For each criterion, the numbers of its exhibits, from 1, best first."""
    left_out: list[str]
    unshown: list[Excerpt]


def gather(subject: Subject, criteria: Sequence[Criterion], budget: int) -> EvidenceSet:
    work = subject.work
    left_out = [f"{path}: {why}" for path, why in work.withheld.items()]
    excerpts: list[Excerpt] = []
    for path, edit in work.edits.items():
        if edit.new.role != "prose" or any(subject.can_meet(c, edit.new) for c in criteria):
            excerpts += _excerpts(edit, subject)
        else:
            left_out.append(f"{path}: prose that no criterion asks about")
    words = [terms(excerpt.text) for excerpt in excerpts]
    rankings = {criterion.id: _ranked(criterion, excerpts, words, subject) for criterion in criteria}
    # In turns, so that no criterion's evidence crowds out another's.
    turns = (index for row in zip_longest(*rankings.values()) for index in row if index is not None)
    chosen: dict[int, Excerpt] = {}
    unshown = []
    for index in dict.fromkeys([*turns, *range(len(excerpts))]):
        excerpt = excerpts[index]
        if len(excerpt.text) < budget:
            excerpt = excerpt._replace(text=excerpt.text + _links(excerpt, subject))
        if len(excerpt.text) > budget:
            unshown.append(excerpt)
            fits = 0 < len(excerpt.brief) <= budget
            left_out.append(f"{excerpt.title}: {'its unchanged lines are ' * fits}over the size budget")
            if not fits:
                continue
            excerpt = excerpt._replace(text=excerpt.brief + _links(excerpt, subject))
        chosen[index], budget = excerpt, budget - len(excerpt.text) - len(excerpt.title)
    numbers = {index: number for number, index in enumerate(sorted(chosen), 1)}
    likeliest = {key: [numbers[i] for i in ranking if i in numbers][:8] for key, ranking in rankings.items()}
    return EvidenceSet([chosen[index] for index in numbers], likeliest, left_out, unshown)


def further(subject: Subject, evidence_set: EvidenceSet, requests: Sequence[str], budget: int) -> list[str]:
    """What the judge asked for, where it was left out or lies within two hops of the change."""
    changed = [e.definition for e in (*evidence_set.shown, *evidence_set.unshown) if e.definition]
    first_hop = _neighbours(changed[:50], subject)
    near = [*first_hop, *_neighbours(first_hop[:50], subject)]
    offered = [
        *evidence_set.unshown,
        *(_context(found, subject) for found in dict.fromkeys(near) if found not in changed),
    ]
    parts = []
    for request in requests[:_MOST_REQUESTS]:
        wanted = set(re.split(r"[\s:()]+", request))
        found = [
            e for e in offered if e.definition and wanted & {e.definition.name, e.definition.qualified_name}
        ]
        found = found or [excerpt for excerpt in offered if excerpt.source.path in wanted]
        if not found:
            parts.append(f"### {request!r}: shown above, or not within two hops of the change")
        for excerpt in found:
            fits = len(excerpt.text) <= budget
            budget -= len(excerpt.text) * fits
            parts.append(f"### {excerpt.title}\n{excerpt.text if fits else 'Over the size budget.'}")
    return list(dict.fromkeys(parts))


def listing(
    source: SourceFile, lines: Iterable[int], edit: LineEdit | None = None, *, comments: bool = False
) -> str:
    """Every line stands behind a gutter, so that none can pass for a part of the instructions."""
    removed: dict[int, list[str]] = {}
    for old, place in edit.removed.items() if edit else ():
        removed.setdefault(place, []).append(
            f"- {old:>4}| {edit.old.shown(old, comments=comments)}" if edit else ""
        )
    rows, previous = [], None
    for number in lines:
        rows += ["    ..."] * (previous not in (None, number - 1)) + removed.get(number, [])
        previous = number
        if number <= len(source.lines) and (text := source.shown(number, comments=comments)):
            rows.append(f"{'+' if edit and number in edit.added else ' '} {number:>4}| {text}")
    return "\n".join(rows)


def _excerpts(edit: LineEdit, subject: Subject) -> Iterator[Excerpt]:
    """Whole changed definitions where the language is parsed, and hunks for the rest."""
    source, work = edit.new, subject.work
    touched = edit.added | set(edit.removed.values())
    inside: set[int] = set()
    for found in source.definitions:
        # A removal just after a definition's last line may have been its last line.
        span = range(found.start_line, found.end_line + 1 + work.is_changed(found))
        if found.kind == "class" or found.line in inside or touched.isdisjoint(span):
            continue
        span = range(span.start, found.end_line + 1 + (found.end_line + 1 in touched - edit.added))
        inside.update(span)
        state = "new" if work.is_new(found) else "changed" if work.is_changed(found) else "moved or restyled"
        title = f"{source.path}: {state} {found.kind} {found.qualified_name}{' (test code)' * found.test}"
        near = _with_context(touched.intersection(span) | {found.line}, span)
        whole, brief = (listing(source, lines, edit, comments=work.comments) for lines in (span, near))
        yield Excerpt(title, source, whole, found, brief)
    everything = range(1, len(source.lines) + 2)
    rest = [n for n in _with_context(touched - inside, everything) if n not in inside]
    # In pieces, so that a long file is not all or nothing.
    for start in range(0, len(rest), 120):
        piece = rest[start : start + 120]
        classes = (d for d in source.definitions if d.kind == "class" and d.line in piece and work.is_new(d))
        what = f"lines {piece[0]} to {min(piece[-1], len(source.lines))}" if source.lines else "deleted"
        text = listing(source, piece, edit, comments=work.comments)
        yield Excerpt(
            f"{source.path}: {what}{' (test code)' * (source.role == 'test')}",
            source,
            text,
            next(classes, None),
        )


def _with_context(lines: set[int], within: range) -> list[int]:
    return sorted({n for line in lines for n in range(line - _CONTEXT, line + _CONTEXT + 1) if n in within})


def _ranked(
    criterion: Criterion, excerpts: list[Excerpt], words: list[set[str]], subject: Subject
) -> list[int]:
    own = terms(wording(criterion))
    able = [n for n, excerpt in enumerate(excerpts) if subject.can_meet(criterion, excerpt.source)]
    return sorted(able, key=lambda n: (-shared(own, words[n]), -len(subject.terms & words[n])))


def _links(excerpt: Excerpt, subject: Subject) -> str:
    found = excerpt.definition
    if found is None or found.test or excerpt.source.role == "test":
        return ""
    reach = subject.links.reach(found)
    rows = [
        f"Links to {found.name}: {'' if reach.wired else 'NO LINK FOUND that makes it run: '}{reach.reason}."
    ]
    others = sorted(subject.links.to(found), key=lambda use: use.test)
    for use in list(dict.fromkeys([*reach.links, *others]))[: max(_LINKS_SHOWN, len(reach.links))]:
        source, user = subject.work.file(use.path), subject.links.user(use)
        where = f"{use.kind} in {use.path}{f', inside {user.qualified_name}' if user else ''}"
        mark = "+" if use.line in subject.work.added_lines(use.path) else " "
        if source.lines and use.path not in subject.work.withheld:
            rows += [
                f"{where}{' (a test, not wiring)' * use.test}:",
                f"{mark} {use.line:>4}| {source.shown(use.line)}",
            ]
    if subject.stubs.is_stub(found):
        rows.append(f"{found.name} is a stub: its body does nothing.")
    return "\n" + "\n".join(rows)


def _neighbours(definitions: Sequence[Definition], subject: Subject) -> list[Definition]:
    """What they use, and what uses them."""
    links = subject.links
    code = " ".join(line for found in definitions for line in subject.work.file(found.path).code_of(found))
    used = [found for name in sorted(set(_IDENTIFIER.findall(code)))[:400] for found in links.defined(name)]
    users = [links.user(use) for found in definitions for use in links.to(found)]
    return [found for found in dict.fromkeys([*used, *users]) if found and not found.test]


def _context(found: Definition, subject: Subject) -> Excerpt:
    source = subject.work.file(found.path)
    text = listing(source, range(found.start_line, found.end_line + 1))
    return Excerpt(f"{found.path}: unchanged {found.kind} {found.qualified_name}", source, text, found)
