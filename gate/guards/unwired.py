"""New code that only tests, or nothing, can reach. It warns unless it is set to block."""

from collections.abc import Iterator

from gate.engine.results import Finding
from gate.guards.context import GuardContext
from gate.guards.unread import unread
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "A test can call code that no user ever reaches."
_FIX = "Call it, register it or route to it from the program itself, or remove it."


def inspect(context: GuardContext) -> Iterator[Finding]:
    code = context.change
    yield from unread(code)
    new = [found for found, earlier in code.lineage.items() if earlier is None] if code.after else []
    if not new:
        return
    from gate.syntax.wiring import Wiring

    wiring = Wiring(code.repository, new, added=code.after.keys() - code.before.keys())
    reported: set[tuple[str, str | None]] = set()
    for found in new:
        if found.kind in ("variable", "type") or found.abstract:
            continue
        # What is inside something unwired needs no line of its own.
        if (found.path, found.parent) in reported:
            reported.add((found.path, found.name))
        elif not (reach := wiring.reach(found)).wired:
            reported.add((found.path, found.name))
            error = f"{found.qualified_name} is not wired in: {reach.reason}"
            digest = digest_of(["unwired", found.path, found.qualified_name])
            yield Finding(
                "block",
                Problem(error, _WHY, _FIX, context.project.prefix + found.path, found.line),
                digest=digest,
            )
