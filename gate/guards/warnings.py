"""Keeping warnings worth reading: none about files that the work never touched, and one for each guard."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from gate.engine.results import Finding

if TYPE_CHECKING:
    from gate.guards.context import GuardContext


def is_beside_the_work(finding: Finding, context: "GuardContext") -> bool:
    """A warning with a digest is about a change, even where the file that shows it stayed as it was."""
    file = finding.problem.file
    if finding.level != "warn" or finding.digest or not file or not context.comparable:
        return False
    paths = {file, context.project.prefix + file}
    return not context.git.text(
        "rev-list", "-1", "--full-history", f"{context.base}..{context.head}", "--", *paths
    )


def one_warning_each(findings: Iterable[Finding], *, by_feature: bool) -> list[Finding]:
    """A guard's later warnings become further lines of its first. `by_feature` keeps each feature's apart."""
    kept: list[Finding] = []
    places: dict[tuple[str, str | None], int] = {}
    for finding in dict.fromkeys(findings):
        place = len(kept)
        if finding.level == "warn":
            place = places.setdefault((finding.guard, finding.feature if by_feature else None), place)
        if place == len(kept):
            kept.append(finding)
        else:
            kept[place] = _joined(kept[place], finding)
    return kept


def _joined(first: Finding, other: Finding) -> Finding:
    problem, more = first.problem, other.problem
    return replace(
        first,
        problem=replace(
            problem,
            error=f"{problem.error};\n{more.headline}",
            why=problem.why if more.why in problem.why else f"{problem.why} {more.why}",
            fix=problem.fix if more.why in problem.why else f"{problem.fix} {more.fix}",
        ),
    )
