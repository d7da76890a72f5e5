"""The output of `node --test`, as TAP or in the `spec` form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from gate.runners.places import Places
from gate.runners.report import TestCase, TestReport, TestStatus
from gate.system.decoding import to_text

RUNNER = "node --test"

_INFO, _SKIP = "\N{INFORMATION SOURCE}", "\N{SMALL HYPHEN-MINUS}"
_SUMMARY = re.compile(
    rf"^[#{_INFO}] tests \d+\n(?:. suites \d+\n)?"
    r". pass (\d{1,9})\n. fail (\d{1,9})\n. cancelled (\d{1,9})\n",
    re.MULTILINE,
)
_TAP = re.compile(r"( *)(ok|not ok) \d+ - (.*?)(?: # (SKIP|TODO)\b ?(.*))?$")
_SPEC = re.compile(rf"( *)([✔✖⚠{_SKIP}]) (.*?) \([\d.]+ms\)(?: # (.*))?$")
_RECAP = re.compile(r"^test at (.+):(\d{1,9}):\d+\n✖ (.+) \([\d.]+ms\)\n +(.*)", re.MULTILINE)
_FILE = re.compile(r"\S+\.[cm]?[jt]sx?$")
_FILTERED = "test name does not match pattern"


@dataclass
class _Result:
    depth: int
    title: str
    status: TestStatus
    reason: str
    before: list[str]
    after: list[str] = field(default_factory=list)


def read_node(output: str, command: str, places: Places) -> TestReport | None:
    summaries = _SUMMARY.findall(output)
    if not summaries:
        started = re.search(r"^TAP version 13\n# Subtest: ", output, re.MULTILINE) and "duration_ms" in output
        return TestReport((RUNNER,), finished=False) if started else None
    results = list(_results(output))
    failed = sum(int(fail) + int(cancelled) for _, fail, cancelled in summaries)
    if not results:
        return TestReport((RUNNER,), sum(int(summary[0]) for summary in summaries), failed)
    report = TestReport.of(RUNNER, _with_recap(_cases(results, places), output, places))
    passed = min(report.passed, sum(int(summary[0]) for summary in summaries))
    return replace(report, passed=passed, failed=report.failed or failed)


def _results(output: str) -> Iterator[_Result]:
    between: list[str] = []
    recap = False
    for line in output.split("\n"):
        # The `spec` form repeats the failures after its summary.
        recap = line == "✖ failing tests:" or (recap and not line.startswith(("✔", "▶", "TAP version")))
        result = None
        if tap := _TAP.match(line):
            status: TestStatus = "skipped" if tap[4] else "passed" if tap[2] == "ok" else "failed"
            result = _Result(len(tap[1]), re.sub(r"\\([#\\])", r"\1", tap[3]), status, tap[5] or "", between)
        elif not recap and (spec := _SPEC.match(line)):
            status = "skipped" if spec[4] or spec[2] == _SKIP else "passed" if spec[2] == "✔" else "failed"
            result = _Result(len(spec[1]), spec[3], status, spec[4] or "", between)
        if result:
            between = result.after
            yield result
        elif len(between) < 200:
            between.append(line)


def _cases(results: list[_Result], places: Places) -> Iterator[TestCase]:
    """The innermost tests. A group is reported after its members, so this reads backwards."""
    groups: list[_Result] = []
    cases = []
    for index in reversed(range(len(results))):
        result = results[index]
        groups = [group for group in groups if group.depth < result.depth]
        has_members = index > 0 and results[index - 1].depth > result.depth
        is_suite = any(line.strip() == "type: 'suite'" for line in result.after[:4])
        if has_members or (is_suite and result.status == "passed"):
            groups.append(result)
        elif result.reason != _FILTERED and (case := _case(result, groups, places)):
            cases.append(case)
    return reversed(cases)


def _with_recap(cases: Iterator[TestCase], output: str, places: Places) -> Iterator[TestCase]:
    """Since Node 22, the `spec` form gives a failure's reason only there."""
    recap = {title: (file, int(line), why) for file, line, title, why in _RECAP.findall(output)}
    for case in cases:
        if case.red and case.title in recap:
            file, line, why = recap[case.title]
            case = replace(case, file=places.file(file), line=line, message=why)
        yield case


def _case(result: _Result, groups: list[_Result], places: Places) -> TestCase | None:
    if not groups and _FILE.match(result.title) and (places.file(result.title) or "/" in result.title[:1]):
        return _whole_file(result, places)
    name = " > ".join(each.title for each in (*groups, result))
    if result.status != "failed":
        return TestCase(name, result.status, message=result.reason, title=result.title)
    details = "\n".join(result.after)
    place = re.search(r"location: '(.+):(\d{1,9}):\d+'", details)
    kind, error = (
        re.search(r"^ +name: '(\w+)'", details, re.M),
        re.search(r" error: (?:\|-\n +)?(.*)", details),
    )
    message = f"{kind[1] if kind else 'Error'}: {error[1]}" if error else details.strip().partition("\n")[0]
    file, line = (places.file(place[1]), int(place[2])) if place else (None, None)
    return TestCase(name, "failed", file, line, message, result.title)


def _whole_file(result: _Result, places: Places) -> TestCase | None:
    """Node counts a file without tests as one test. That is true only of a script of bare assertions."""
    file = places.file(result.title)
    if result.status != "passed":
        errors = (line.lstrip("# ") for line in result.before if re.match(r"(# )?\w*Error\b", line))
        return TestCase(file or result.title, "error", file, message=next(errors, ""))
    source = to_text((places.top / file).read_bytes()) if file else ""
    asserts = re.search(r"^(?!\s*//).*\bassert(\.\w+)?\(", source, re.MULTILINE) and "node:test" not in source
    return TestCase(file, "passed", file) if file and asserts else None
