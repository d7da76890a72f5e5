"""`gate verify --combine`: do the shards' results add up to one whole merge check of this content?"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gate.claims.audit import audit
from gate.claims.branch import branch_features
from gate.claims.verify import features_to_verify
from gate.engine.results import Check, Evidence, FeatureResult, Finding, RunResult
from gate.project.baseline import Baseline
from gate.project.criterion import Criterion
from gate.project.feature import Contract, Feature
from gate.project.project import Project
from gate.system import schemas
from gate.system.errors import Problem

Report = dict[str, Any]


def combine(project: Project, files: Sequence[Path], *, complete: bool = False) -> RunResult:
    head = project.git.head()
    run = RunResult("verify", head, project.content_at(head))
    reports = []
    for file in files:
        if (report := _read(file)) is None:
            run.problems.append(_incomplete(f"{file.name} is not the result of a shard"))
        else:
            reports.append(report)
    reports.sort(key=lambda report: report["shard"]["number"])
    run.problems += _mismatches(reports, run.content)
    run.checks = [_as_check(report) for report in reports]
    run.features = [_as_result(project, row) for report in reports for row in report["features"]]
    run.findings = list(dict.fromkeys(each for report in reports for each in _changes(report["guards"])))
    run.backend = ", ".join(dict.fromkeys(report["backend"] for report in reports)) or "none"
    run.seconds = max((report["seconds"] for report in reports), default=0)
    if reports and reports[0]["baseline"]:
        run.baseline = Baseline(**reports[0]["baseline"])
        run.branch = branch_features(project, run.baseline.commit, run.content, complete=complete)
    elif complete:
        run.problems.append(_incomplete("the shards had no baseline, so what the branch started is unknown"))
    if not run.problems:
        run.problems += _left_out(project, run)
    return run


def _read(file: Path) -> Report | None:
    try:
        report: Report = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    return report if schemas.quick_test("run")(report) and report.get("shard") else None


def _mismatches(reports: list[Report], content: str) -> Iterator[Problem]:
    totals = {report["shard"]["total"] for report in reports}
    if len(totals) != 1:
        yield _incomplete(
            "the shards disagree on how many there are" if totals else "there is no shard's result"
        )
        return
    total, seen = totals.pop(), Counter(report["shard"]["number"] for report in reports)
    for number in range(1, total + 1):
        if seen[number] != 1:
            yield _incomplete(f"shard {number}/{total} is {'given twice' if seen[number] else 'missing'}")
    for report in reports:
        if report["content"] != content:
            yield _incomplete(
                f"shard {report['shard']['number']}/{total} ran other content, at {report['commit'][:7]}"
            )
    if len({(report["baseline"] or {}).get("commit") for report in reports}) > 1:
        yield _incomplete("the shards compared with different baselines")


def _left_out(project: Project, run: RunResult) -> Iterator[Problem]:
    audited = audit(project)
    yield from audited.problems
    expected, _ = features_to_verify(project, run.commit, run.baseline, audited.legacy)
    ran = {result.feature.id for result in run.features}
    if missing := [result.feature.id for result in expected if result.feature.id not in ran]:
        yield _incomplete(f"no shard ran {', '.join(missing[:10])}")


def _as_check(report: Report) -> Check:
    name = "shard {number}/{total}".format(**report["shard"])
    problem = None
    if not report["ok"]:
        causes = "\n".join(problem["error"] for problem in report["problems"])
        problem = Problem(
            f"{name} failed", "Every shard must pass.", "See that shard's own report.", tail=causes
        )
    command = f"gate verify --{name}"
    return Check(
        name, command, report["exit_code"], report["seconds"], "", "", problem=problem, shown=command
    )


def _as_result(project: Project, row: Report) -> FeatureResult:
    evidence = [
        Evidence(Criterion(c["id"], c["text"], c["checker"], c["required"]), c["status"], c["detail"])
        for c in row["criteria"]
    ]
    result = FeatureResult(
        project.features.by_id.get(row["id"]) or Feature(row["id"], Contract()),
        evidence,
        findings=_changes(row["guards"]),
        suite_only=row["suite_only"],
        flaky=row["flaky"],
        retired=row["retired"],
    )
    if result.verified and not row["verified"]:
        result.obstacle = Problem(
            f"{row['id']}: {row['summary']}", "Its shard refused it.", "See that shard's own report."
        )
    return result


def _changes(rows: list[Report]) -> list[Finding]:
    """The changes for review, so that the one required job's summary has them all."""
    return [
        Finding(
            "block",
            Problem(row["error"], row["why"], row["fix"], row["file"], row["line"]),
            digest=row["digest"],
            guard=row["guard"],
            approval=row["approval"],
            recorded_diff=row.get("diff") or "",
            request=row.get("request"),
            in_review=row.get("in_review", False),
        )
        for row in rows
        if row["level"] == "block" and row["digest"]
    ]


def _incomplete(error: str) -> Problem:
    return Problem(
        error,
        "A part that did not run, or ran something else, proves nothing about this merge.",
        "Run `gate verify --shard I/N --json > shard-I.json` for each I on this commit, and pass all the files.",
    )
