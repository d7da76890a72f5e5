"""Results as JSON values. The ledger and `--json` share these, and their keys are public."""

from dataclasses import asdict
from typing import Any

from gate.engine.results import Check, Evidence, Finding, WorkEvidence
from gate.project.baseline import Baseline
from gate.services.usage import Usage

Json = dict[str, Any]


def check_json(check: Check) -> Json:
    tests = check.tests
    counted = tests and tests.counted
    return {
        "name": check.name,
        "command": check.shown,
        "passed": check.passed,
        "exit_code": check.exit_code,
        "timed_out": check.timed_out,
        "seconds": round(check.seconds, 3),
        "tests": {"passed": tests.passed, "failed": tests.failed, "skipped": tests.skipped}
        if tests and counted
        else None,
        "log_digest": check.log_digest,
    }


def evidence_json(item: Evidence) -> Json:
    criterion = item.criterion
    return {
        "id": criterion.id,
        "checker": criterion.checker,
        "level": "ENFORCED" if criterion.enforced else "ADVISORY",
        "required": criterion.required,
        "status": item.status,
        "detail": item.detail,
        "digest": item.digest,
    }


def finding_json(finding: Finding) -> Json:
    return {
        "guard": finding.guard,
        "level": finding.level,
        "error": finding.problem.error,
        "file": finding.problem.file,
        "line": finding.problem.line,
        "digest": finding.digest,
        "approval": finding.approval,
        "diff": finding.diff or None,
        "request": finding.request,
        "in_review": finding.in_review,
    }


def work_evidence_json(evidence: WorkEvidence | None) -> Json | None:
    if evidence is None:
        return None
    functions = [{**asdict(each), "breaks": list(each.breaks)} for each in evidence.functions]
    return {"seen": evidence.seen, "summary": evidence.summary, "functions": functions}


def usage_json(usage: Usage) -> Json:
    return {
        "service": usage.service,
        "used": usage.used,
        "counts": dict(usage.counts),
        "summary": usage.summary,
    }


def baseline_json(baseline: Baseline | None) -> Json | None:
    return {"commit": baseline.commit, "reason": baseline.reason} if baseline else None
