"""How each of the scorecard's five dimensions follows from what was measured."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gate.runners.report import TestReport
from gate.score.scorecard import Condition, Dimension, Issue, Severity, percent
from gate.system import globs

VISUAL_DEFAULT = 80

_PENALTIES: dict[str, tuple[int, Severity, str]] = {
    "unhandled-async": (10, "major", "Await it, return it, or handle its failure."),
    "magic-number": (5, "minor", "Give the number a name."),
    "inline-style": (5, "minor", "Move the style into a class or a style sheet."),
    "deep-nesting": (10, "major", "Return early, or move the inner block into a function."),
    "effect-cleanup": (10, "major", "Return a function from the effect that undoes what it started."),
}


class Fault(NamedTuple):
    kind: str
    file: str
    line: int
    detail: str


class ChangedCoverage(NamedTuple):
    report: str
    covered: int
    missed: Mapping[str, Sequence[int]]
    """For each file, the changed lines that could have run and did not."""


def functionality(must: Sequence[Condition], should: Sequence[Condition]) -> Dimension:
    issues = [_unmet(condition, "blocker") for condition in must if not condition.passed]
    issues += [_unmet(condition, "minor") for condition in should if not condition.passed]
    if not must:
        return Dimension("functionality", None, "there is no required criterion", tuple(issues))
    met = sum(condition.passed for condition in must)
    basis = f"{met} of {len(must)} required criteria met"
    return Dimension("functionality", percent(met, len(must)), basis, tuple(issues))


def tests(reports: Sequence[TestReport], coverage: ChangedCoverage | str) -> Dimension:
    """The mean of the pass rate and of coverage. In place of coverage comes the reason why there is none."""
    passed, failed, total = _tally(reports)
    rates = [percent(passed, total)] if total else []
    basis = [f"{passed} of {total} tests passed" if total else "no test runner reported a test"]
    issues = [Issue("major", f"{failed} of {total} tests failed", "Make them pass.")] if failed else []
    if isinstance(coverage, str):
        basis.append(f"coverage not measured: {coverage}")
    else:
        lines = coverage.covered + sum(map(len, coverage.missed.values()))
        rates.append(percent(coverage.covered, lines))
        basis.append(f"{coverage.covered} of {lines} changed lines covered in {coverage.report}")
        issues += [_uncovered(file, missed) for file, missed in coverage.missed.items()]
    score = round(sum(rates) / len(rates), 2) if rates else None
    return Dimension("tests", score, "; ".join(basis), tuple(issues))


def visual(interface: Sequence[str] | None, tagged: Sequence[Condition]) -> Dimension:
    """`interface` lists the changed files that a user sees, or is None when there is no telling."""
    if interface is not None and not interface:
        return Dimension("visual", VISUAL_DEFAULT, "a default: no interface changed", default=True)
    if tagged:
        met = sum(condition.passed for condition in tagged)
        return Dimension("visual", percent(met, len(tagged)), f"{met} of {len(tagged)} visual criteria met")
    if interface is None:
        return Dimension("visual", None, "no criterion is tagged visual, and there is no baseline")
    unchecked = f"{interface[0]} changed, and no criterion tagged visual was decided"
    return Dimension(
        "visual", None, unchecked, (Issue("minor", unchecked, 'Add one with "tags": ["visual"].'),)
    )


def code_quality(faults: Sequence[Fault], inspected: int, unread: Sequence[str]) -> Dimension:
    skipped = f"; did not look at {', '.join(unread)}" if unread else ""
    if not inspected:
        return Dimension("codeQuality", None, f"no source file that the gate can read changed{skipped}")
    issues = []
    for fault in faults:
        points, severity, suggestion = _PENALTIES[fault.kind]
        description = f"{fault.file}:{fault.line}: {fault.detail} (-{points})"
        issues.append(Issue(severity, description, suggestion, fault.file, fault.line))
    lost = sum(_PENALTIES[fault.kind][0] for fault in faults)
    basis = f"100 less {lost} in {inspected} changed file{'s' * (inspected != 1)}{skipped}"
    return Dimension("codeQuality", max(0, 100 - lost), basis, tuple(issues))


def plan_adherence(
    planned: Sequence[str],
    changed: Collection[str],
    deviations: Collection[str],
    optional: Collection[str] = (),
) -> Dimension:
    """Files on which plan and work agree, over all that either names. `optional` changes need no plan."""
    untouched = [entry for entry in planned if not any(covers(entry, path) for path in changed)]
    extra = [path for path in changed if path not in optional and not any(covers(e, path) for e in planned)]
    issues = [
        Issue("minor", f"{path} {what}", "Follow the plan, or record the deviation and its reason.", path)
        for paths, what in (
            (untouched, "was planned and not changed"),
            (extra, "was changed and not planned"),
        )
        for path in paths
        if not any(covers(entry, path) for entry in deviations)
    ]
    total = len(planned) + len(extra)
    recorded = len(untouched) + len(extra) - len(issues)
    basis = f"{total - len(issues)} of {total} files as planned"
    basis += f", {recorded} of them by a recorded deviation" if recorded else ""
    return Dimension("planAdherence", percent(total - len(issues), total), basis, tuple(issues))


def covers(entry: str, path: str) -> bool:
    """A plan names a file by its path, the end of its path, its folder or a glob."""
    is_named = path == entry or path.endswith(f"/{entry}") or path.startswith(entry.rstrip("/") + "/")
    return is_named or ("*" in entry and globs.matches(path, [entry]))


def _tally(reports: Sequence[TestReport]) -> tuple[int, int, int]:
    """Passed, failed and all. A test that two commands ran counts once, by its worse result."""
    named: dict[tuple[str, int], str] = {}
    passed = failed = total = 0
    for report in reports:
        count = report.passed + report.failed + report.skipped
        if len(report.cases) != count:
            passed, failed, total = passed + report.passed, failed + report.failed, total + count
            continue
        repeats: dict[str, int] = {}
        for case in report.cases:
            repeats[case.name] = repeats.get(case.name, 0) + 1
            if named.get(key := (case.name, repeats[case.name])) not in ("failed", "error"):
                named[key] = case.status
    statuses = list(named.values())
    failed += statuses.count("failed") + statuses.count("error")
    return passed + statuses.count("passed"), failed, total + len(statuses)


def _unmet(condition: Condition, severity: Severity) -> Issue:
    suggestion = (
        f"Make this true: {condition.text or condition.id}"
        if condition.checkable
        else "Give it a criterion or a command that checks it, or configure a judge under `review:`."
    )
    return Issue(severity, f"{condition.id} is not met: {condition.reason}", suggestion)


def _uncovered(file: str, lines: Sequence[int]) -> Issue:
    description = f"{file}:{lines[0]}: no test runs {len(lines)} changed line{'s' * (len(lines) != 1)}"
    return Issue("minor", description, "Add a test that reaches them.", file, lines[0])
