"""New code that only tests, or nothing, can reach. A route that nothing mounts blocks; the rest warns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gate.engine.results import Finding
from gate.guards.context import GuardContext
from gate.guards.unread import unread
from gate.system.digest import digest_of
from gate.system.errors import Problem

if TYPE_CHECKING:
    from gate.syntax.definitions import Definition
    from gate.syntax.wiring import Wiring

_WHY = "A test can call code that no user ever reaches."
_FIX = "Call it, register it or route to it from the program itself, or remove it."
_ROUTE_WHY = "A test can call a handler directly, while a user's request for it gets a 404."
_ROUTE_FIX = (
    "Mount it where the application mounts its other routes, and test it with a request to the application."
)


def inspect(context: GuardContext) -> Iterator[Finding]:
    code = context.change
    yield from unread(code)
    if not code.after:
        return
    from gate.syntax.routes import MountedRoutes, new_routes
    from gate.syntax.wiring import Wiring

    new, routes = [found for found, earlier in code.lineage.items() if earlier is None], new_routes(code)
    if not new and not routes:
        return
    strict = "block" in (
        config.guards.get("unwired") for config in (context.baseline_config, context.project.config)
    )

    def finding(name: str, path: str, problem: Problem, *, blocks: bool) -> Finding:
        return Finding("block" if blocks else "warn", problem, digest=digest_of(["unwired", path, name]))

    prefix = context.project.prefix
    wiring = Wiring(code.repository, new, added=code.after.keys() - code.before.keys())
    unmounted = MountedRoutes(code, wiring).unmounted(routes)
    for route, reason, certain in unmounted:
        problem = Problem(
            f"{route.name} is not mounted: {reason}", _ROUTE_WHY, _ROUTE_FIX, prefix + route.path, route.line
        )
        yield finding(route.name, route.path, problem, blocks=certain or (strict and bool(route.handler)))
    for found, reason in _unreached(new, wiring, {each.route.handler for each in unmounted}):
        problem = Problem(
            f"{found.qualified_name} is not wired in: {reason}", _WHY, _FIX, prefix + found.path, found.line
        )
        yield finding(found.qualified_name, found.path, problem, blocks=strict)


def _unreached(
    new: "list[Definition]", wiring: "Wiring", reported: "set[Definition | None]"
) -> "Iterator[tuple[Definition, str]]":
    """What is inside something unwired needs no line of its own."""
    covered: set[tuple[str, str | None]] = set()
    for found in new:
        if found.kind in ("variable", "type") or found.abstract:
            continue
        if found in reported or (found.path, found.parent) in covered:
            covered.add((found.path, found.name))
        elif not (reach := wiring.reach(found)).wired:
            covered.add((found.path, found.name))
            yield found, reach.reason
