"""`gate verify` as JUnit XML. It has a failure or an error exactly when the run is not verified."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from gate.claims.output.run_text import failures_of, labels_of, summary_of
from gate.engine.results import BranchFeature, FeatureResult, Finding, RunResult
from gate.project.standing import PROVEN
from gate.system.errors import Problem
from gate.terminal.text import Style, one_line, printable, problem_lines

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class _Case(NamedTuple):
    group: str
    name: str
    outcome: Literal["passed", "failure", "error", "skipped"] = "passed"
    """An `error` is no verdict on the work."""
    message: str = ""
    problems: Sequence[Problem] = ()
    seconds: float = 0.0


def run_junit(run: RunResult) -> str:
    cases = [*_project_cases(run), *(_feature_case(run, r) for r in run.features), *_guard_cases(run)]
    cases += map(_branch_case, run.branch)
    if not run.verified and not any(case.outcome in ("failure", "error") for case in cases):
        problems = [failure.problem for failure in failures_of(run)]
        cases.append(_Case("gate", "verify", "failure", "nothing was proven", problems))
    return _document(cases, run.seconds)


def refusal_junit(problem: Problem) -> str:
    """For a run that never got as far as a result."""
    return _document([_Case("gate", "verify", "error", problem.headline, [problem])], 0)


def _project_cases(run: RunResult) -> Iterator[_Case]:
    if run.broken:
        yield _Case("gate", "environment", "error", run.broken.headline, [run.broken])
    if run.problems:
        yield _Case("gate", "audit", "failure", run.problems[0].headline, run.problems)
    else:
        yield _Case("gate", "audit")
    for check in run.checks:
        case = _Case("gate.checks", check.name, message=check.shown, seconds=check.seconds)
        if problem := check.problem:
            outcome: Literal["error", "failure"] = "error" if check.broken else "failure"
            case = case._replace(outcome=outcome, message=problem.headline, problems=[problem])
        yield case


def _feature_case(run: RunResult, result: FeatureResult) -> _Case:
    seconds = sum(check.seconds for check in result.checks)
    case = _Case("gate.features", result.feature.id, "passed", summary_of(result), result.problems, seconds)
    if result.waived:
        return case._replace(outcome="skipped", message="passing on the base, retired here", problems=())
    if not result.verified:
        return case._replace(outcome="error" if result.undecided and run.broken else "failure")
    return case._replace(
        message="; ".join([case.message, *labels_of(result), result.feature.contract.behavior])
    )


def _guard_cases(run: RunResult) -> Iterator[_Case]:
    by_guard: dict[str, list[Finding]] = {}
    for finding in run.all_findings:
        if finding.level != "note":
            by_guard.setdefault(finding.guard, []).append(finding)
    for guard, findings in by_guard.items():
        if blocking := [finding.problem for finding in findings if finding.blocks]:
            yield _Case("gate.guards", guard, "failure", blocking[0].headline, blocking)
        else:
            remarks = [f"{_verdict_on(finding)}: {finding.problem.headline}" for finding in findings]
            yield _Case("gate.guards", guard, message="; ".join(remarks))


def _branch_case(feature: BranchFeature) -> _Case:
    case = _Case("gate.branch", feature.id, message=feature.summary)
    if feature.problem:
        return case._replace(outcome="failure", problems=[feature.problem])
    return case if feature.standing in PROVEN else case._replace(outcome="skipped")


def _verdict_on(finding: Finding) -> str:
    return finding.approval or (f"in review ({finding.request})" if finding.in_review else "warning")


def _document(cases: list[_Case], seconds: float) -> str:
    outcomes = Counter(case.outcome for case in cases)
    totals = {
        "name": "gate verify",
        "tests": str(len(cases)),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "skipped": str(outcomes["skipped"]),
        "time": f"{seconds:.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    uses: Counter[tuple[str, str]] = Counter()
    for case in cases:
        # GitLab keeps only the first of two cases with one name.
        name = one_line(case.name)
        uses[case.group, name] += 1
        suite.append(
            _element(case, name if uses[case.group, name] == 1 else f"{name} ({uses[case.group, name]})")
        )
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("\ufffd", text) + "\n"


def _element(case: _Case, name: str) -> ElementTree.Element:
    element = ElementTree.Element("testcase", classname=case.group, name=name, time=f"{case.seconds:.3f}")
    message = one_line(case.message, 2000)
    if case.outcome != "passed":
        # GitLab shows an element's text, and not its message.
        details = ["\n".join(problem_lines(problem, Style())) for problem in case.problems]
        ElementTree.SubElement(element, case.outcome, message=message).text = printable(
            "\n\n".join([message, *details])
        )
    elif message:
        ElementTree.SubElement(element, "system-out").text = message
    return element
