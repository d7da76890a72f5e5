"""Whether quoted work runs, and whether the wiring quote shows it."""

from gate.review.credit import is_work
from gate.review.quotes import Flaw, Place
from gate.review.source import SourceFile
from gate.review.subject import Subject
from gate.review.terms import names, shared, terms
from gate.syntax.definitions import Definition
from gate.syntax.entry_points import entry_point, is_called_implicitly
from gate.syntax.imports import module_name

_STATEMENT_LINES = 3


def has_to_run(place: Place) -> bool:
    source = place.source
    return (
        not place.removed and source.role == "code" and not source.is_test(place.lines[0]) and any(place.code)
    )


def newly_wired(place: Place, wiring: list[Place], subject: Subject) -> bool:
    """Old code that the work put to use."""
    owner = None if place.removed else place.source.owner(place.lines[0])
    return owner is not None and any(
        names(link.source.code[number - 1], owner.name)
        and number in subject.work.added_lines(link.source.path)
        and is_work(link, number, subject)
        and not subject.links.was_cut_off(owner)
        and not _unreached(link, subject)
        for link in wiring
        if not link.removed and not link.source.is_test(link.lines[0])
        for number in link.lines
        if link.source.owner(number) != owner
    )


def idle_work(earning: list[Place], subject: Subject) -> Flaw | None:
    """Small edits around them do not stand in for new functions that are all stubs, or all unreached."""
    work = subject.work
    if any(place.source.role in ("prose", "test") or not any(place.code) for place in earning):
        return None
    new = [d for d in work.earlier if d.is_function and not d.test and not d.abstract and work.is_new(d)]
    new = [d for d in new if not is_called_implicitly(d)]
    if any(not subject.stubs.behind(d) and subject.links.reach(d).wired for d in new):
        return None
    in_old_function = any(owner.is_function for place in earning for owner in place.owners)
    for idle in new:
        if not in_old_function or shared(subject.terms, terms(idle.qualified_name)):
            what = (
                "is a stub"
                if subject.stubs.behind(idle)
                else f"is not wired in: {subject.links.reach(idle).reason}"
            )
            return Flaw("missing", f"{idle.qualified_name} ({idle.path}:{idle.line}) {what}")
    return None


def wiring_flaw(running: list[Place], wiring: list[Place], subject: Subject) -> Flaw | None:
    for place in running:
        if dead := _unreached(place, subject):
            why = subject.links.reach(dead).reason
            return Flaw("missing", f"{dead.qualified_name} ({dead.path}:{dead.line}) is not wired in: {why}")
        if (
            not place.owners
            and not (reach := subject.links.reach_line(place.source.path, place.lines[0])).wired
        ):
            return Flaw("missing", f"{place} is not wired in: {reach.reason}")
    if not wiring:
        return Flaw("unresolved", "it quoted no wiring")
    if not any(_leads_to(link, place, subject) for link in wiring for place in running):
        return Flaw("unresolved", f"its wiring quote, {wiring[0]}, does not lead to {running[0]}")
    return None


def _unreached(place: Place, subject: Subject) -> Definition | None:
    """Old code that only tests ever used is a library's; new code has to be put to use."""
    work, links = subject.work, subject.links
    dead = [
        owner
        for owner in place.owners
        if not links.reach(owner).wired and (work.is_new(owner) or links.was_cut_off(owner))
    ]
    return dead[0] if dead and len(dead) == len(place.owners) else None


def _leads_to(link: Place, place: Place, subject: Subject) -> bool:
    if (
        link.removed
        or link.source.role == "prose"
        or not any(link.code)
        or all(map(link.source.is_dead, link.lines))
    ):
        return False
    owner, links = next(iter(place.owners), None), subject.links
    if owner and owner.kind != "variable" and not links.reach(owner).wired:
        # A library's old function has its tests to show, or only itself.
        earlier = subject.work.earlier.get(owner, owner)
        if earlier and earlier.body == "real" and owner in link.source.around(link.lines[0]):
            return True
        return any((use.path == link.source.path and use.line in link.lines) for use in links.to(owner))
    if link.source.is_test(link.lines[0]):
        return False
    if owner is None or not subject.work.is_new(owner) or owner.kind == "variable":
        return True
    if entry_point(owner) and owner not in link.source.around(link.lines[0]):
        # Nothing in the repository leads to it, so no quote is better than another.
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


def _one_statement(source: SourceFile, one: int, other: int) -> bool:
    between = source.code[min(one, other) - 1 : max(one, other) - 1]
    return len(between) <= _STATEMENT_LINES and all(line.endswith(tuple("([{,")) for line in between)
