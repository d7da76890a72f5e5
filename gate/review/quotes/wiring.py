"""Quoted work counts only if something outside the tests reaches it.

The judge's wiring quote must then be a line on the way there.
"""

from gate.review.code.source import SourceFile
from gate.review.code.terms import names, shared, terms
from gate.review.quotes.credit import is_work
from gate.review.quotes.locate import Flaw, Place
from gate.review.subject import Subject
from gate.syntax.definitions import Definition
from gate.syntax.entry_points import entry_point, is_called_implicitly
from gate.syntax.imports import module_name

_STATEMENT_LINES = 3


def wiring_flaw(work: list[Place], wiring: list[Place], subject: Subject) -> Flaw | None:
    """Why the quoted `work` does not run, or why the `wiring` quotes do not show that it does."""
    if flaw := _only_idle_functions(work, subject):
        return flaw
    running = [place for place in work if _has_to_run(place)]
    if not running:
        return None
    if flaw := next(filter(None, (_unreached(place, subject) for place in running)), None):
        return flaw
    if not wiring:
        return Flaw("unresolved", "it quoted no wiring")
    if not any(_leads_to(link, place, subject) for link in wiring for place in running):
        return Flaw("unresolved", f"its wiring quote, {wiring[0]}, does not lead to {running[0]}")
    return None


def newly_wired(place: Place, wiring: list[Place], subject: Subject) -> bool:
    """Whether the place is old code that the work put to use."""
    owner = None if place.removed else place.source.owner(place.lines[0])
    if owner is None or subject.links.was_cut_off(owner):
        return False
    return any(_is_new_use(link, line, owner, subject) for link in wiring for line in link.lines)


# Is the work reached?


def _has_to_run(place: Place) -> bool:
    return place.source.role == "code" and _is_product_code(place)


def _is_product_code(place: Place) -> bool:
    return not place.removed and not place.source.is_test(place.lines[0]) and any(place.code)


def _unreached(place: Place, subject: Subject) -> Flaw | None:
    if not place.owners:
        reach = subject.links.reach_line(place.source.path, place.lines[0])
        return None if reach.wired else Flaw("missing", f"{place} is not wired in: {reach.reason}")
    return _not_wired(place.owners[0], subject) if _lies_unused(place, subject) else None


def _lies_unused(place: Place, subject: Subject) -> bool:
    """Whether all its definitions are unreached, and either new or cut off. Other old code is a library's."""
    work, links = subject.work, subject.links
    return bool(place.owners) and all(
        not links.reach(owner).wired and (work.is_new(owner) or links.was_cut_off(owner))
        for owner in place.owners
    )


def _only_idle_functions(work: list[Place], subject: Subject) -> Flaw | None:
    """Refuses small edits that stand in for new functions which are all stubs, or all unreached."""
    if any(place.source.role in ("prose", "test") or not any(place.code) for place in work):
        return None
    new = _new_functions(subject)
    if any(not subject.stubs.behind(each) and subject.links.reach(each).wired for each in new):
        return None
    if any(owner.is_function for place in work for owner in place.owners):
        # The quoted function may be the whole work, so only a new one on the same subject speaks against it.
        new = [each for each in new if shared(subject.terms, terms(each.qualified_name))]
    if not new:
        return None
    return Flaw.stub(new[0]) if subject.stubs.behind(new[0]) else _not_wired(new[0], subject)


def _new_functions(subject: Subject) -> list[Definition]:
    return [
        each
        for each in subject.work.earlier
        if each.is_function and not each.test and not each.abstract
        if subject.work.is_new(each) and not is_called_implicitly(each)
    ]


def _not_wired(definition: Definition, subject: Subject) -> Flaw:
    return Flaw.about(definition, f"is not wired in: {subject.links.reach(definition).reason}")


def _is_new_use(link: Place, line: int, owner: Definition, subject: Subject) -> bool:
    source = link.source
    return (
        _is_product_code(link)
        and source.owner(line) != owner
        and names(source.code[line - 1], owner.name)
        and line in subject.work.added_lines(source.path)
        and is_work(link, line, subject)
        and not _lies_unused(link, subject)
    )


# Is the wiring quote on the way to it?


def _leads_to(link: Place, place: Place, subject: Subject) -> bool:
    if not _can_run(link):
        return False
    owner = next((each for each in place.owners[:1] if each.kind != "variable"), None)
    if owner and not subject.links.reach(owner).wired:
        return _shows_library_function(link, owner, subject)
    if link.source.is_test(link.lines[0]):
        return False
    if owner is None or not subject.work.is_new(owner):
        return True
    if entry_point(owner) and owner not in link.source.around(link.lines[0]):
        # Nothing in the repository leads to it, so no quote is better than another.
        return True
    return any(_is_on_the_way(link.source, line, owner, subject) for line in link.lines)


def _can_run(link: Place) -> bool:
    source = link.source
    return (
        not link.removed
        and source.role != "prose"
        and any(link.code)
        and not all(map(source.is_dead, link.lines))
    )


def _shows_library_function(link: Place, owner: Definition, subject: Subject) -> bool:
    """An old function that only outside callers use is shown by its tests, or by itself."""
    earlier = subject.work.earlier.get(owner, owner)
    if earlier and earlier.body == "real" and owner in link.source.around(link.lines[0]):
        return True
    return any(use.path == link.source.path and use.line in link.lines for use in subject.links.to(owner))


def _is_on_the_way(source: SourceFile, line: int, owner: Definition, subject: Subject) -> bool:
    """Whether the line is the header that registers `owner`, or uses or lies in one of its callers."""
    links, around = subject.links, source.around(line)
    callers = links.callers(owner)
    uses = [*links.reach(owner).links, *(use for caller in callers for use in links.to(caller))]
    if owner in around:
        return line <= owner.line and bool(owner.decorators or entry_point(owner) or not uses)
    if any(use.path == source.path and _one_statement(source, use.line, line) for use in uses):
        return True
    text = source.code[line - 1]
    return any(
        names(text, caller.name)
        or names(text, module_name(caller.path))
        or (caller in around and caller.kind != "class")
        for caller in callers
    )


def _one_statement(source: SourceFile, one: int, other: int) -> bool:
    between = source.code[min(one, other) - 1 : max(one, other) - 1]
    return len(between) <= _STATEMENT_LINES and all(line.endswith(tuple("([{,")) for line in between)
