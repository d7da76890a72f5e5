"""The output of pytest and unittest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gate.runners.places import Places
from gate.runners.report import TestCase, TestReport, TestStatus
from gate.runners.text.counts import tally

_WORDS = "passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|rerun|subtests? \\w+"
_SUMMARY = re.compile(
    rf"^(?:=+ )?((?:\d+ (?:{_WORDS})(?:, )?)+|no tests (?:ran|collected).*?|[\d/]+ tests? collected.*?)"
    r" in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))?(?: =+)?$",
    re.MULTILINE,
)
_SESSION = re.compile(r"^=+ test session starts =+$", re.MULTILINE)
_PROGRESS = re.compile(r"^(?:\S+ )?([.sxXFE]+) +\[ *\d+%\]$", re.MULTILINE)
_OUTCOMES = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_VERBOSE = re.compile(
    rf"^(?P<name>[^\s:]+\.py::.+?) (?P<outcome>{_OUTCOMES})\b(?: \((?P<why>.*)\))?", re.MULTILINE
)
_RECAP = re.compile(
    rf"^(?P<outcome>{_OUTCOMES}) (?P<name>\S+\.py(?:::.+?)?)(?: - (?P<why>.*))?$", re.MULTILINE
)
_SECTION = re.compile(r"^_+ (?:ERROR (?:collecting|at \w+ of) )?(\S+).* _+$", re.MULTILINE)
_STATUSES: dict[str, TestStatus] = {
    "FAILED": "failed",
    "FAIL": "failed",
    "ERROR": "error",
    "SKIPPED": "skipped",
    "skipped": "skipped",
    "XFAIL": "xfailed",
    "expected failure": "xfailed",
}

_RAN = re.compile(
    r"^Ran (\d{1,9}) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$", re.MULTILINE
)
_UNITTEST_LINE = re.compile(
    r"^(?P<title>\w+) \((?P<name>[\w.]+)\) \.\.\. "
    r"(?P<outcome>ok|FAIL|ERROR|skipped|expected failure)(?P<why>.*)",
    re.MULTILINE,
)
_UNITTEST_FAILURE = re.compile(
    r"^(?P<outcome>FAIL|ERROR): (?P<title>\w+) \((?P<name>[\w.]+)\).*\n(?:.*\n)?-{70}\n"
    r"(?:(?:Traceback| ).*\n){0,200}(?P<why>.*)",
    re.MULTILINE,
)


def read_pytest(output: str, command: str, places: Places) -> TestReport | None:
    summaries, sessions = _SUMMARY.findall(output), len(_SESSION.findall(output))
    if not summaries:
        marks = "".join(_PROGRESS.findall(output))
        if not marks and not sessions:
            return None
        # `-qq` prints the progress marks and no summary.
        words = {".": "passed", "X": "passed", "s": "skipped", "x": "skipped", "F": "failed", "E": "failed"}
        counts = tally("pytest", (f"{marks.count(mark)} {word}" for mark, word in words.items()))
        return replace(counts, finished=not sessions and "[100%]" in output)
    cases = {case.name: case for case in _pytest_cases(output, places)}
    return replace(tally("pytest", summaries, cases.values()), finished=len(summaries) >= sessions)


def _pytest_cases(output: str, places: Places) -> Iterator[TestCase]:
    # The recap cuts its messages short, so they are taken from the section on each failure.
    sections = _SECTION.split(output)
    reasons = {
        heading if heading.endswith(".py") else heading.partition("[")[0].rpartition(".")[2]: reason[1]
        for heading, body in zip(sections[1::2], sections[2::2], strict=True)
        if (reason := re.search(r"^E +(\S.*)", body, re.MULTILINE))
    }
    for pattern in (_VERBOSE, _RECAP):
        for line in pattern.finditer(output):
            file, _, rest = line["name"].partition("::")
            title = rest.partition("[")[0].rpartition("::")[2]
            status = _STATUSES.get(line["outcome"], "passed")
            why = reasons.get(title or file, line["why"]) if status in ("failed", "error") else line["why"]
            yield TestCase(line["name"], status, places.file(file), None, why or "", title)


def without_pytest_sessions(output: str) -> str:
    """What pytest's tests printed is not another runner's report."""
    kept, position = [], 0
    while (start := _SESSION.search(output, position)) and (end := _SUMMARY.search(output, start.end())):
        kept.append(output[position : start.start()])
        position = end.end()
    return "".join([*kept, output[position:]])


def read_unittest(output: str, command: str, places: Places) -> TestReport | None:
    summaries = _RAN.findall(output)
    if not summaries:
        return None
    counts = [pair for _, detail in summaries for pair in re.findall(r"(\w[\w ]*)=(\d{1,9})", detail)]
    failed = sum(int(n) for kind, n in counts if kind in ("failures", "errors", "unexpected successes"))
    skipped = sum(int(n) for kind, n in counts if kind in ("skipped", "expected failures"))
    cases = {}
    for pattern in (_UNITTEST_LINE, _UNITTEST_FAILURE):
        for line in pattern.finditer(output):
            title = line["title"]
            name = f"{line['name'].removesuffix(f'.{title}')}.{title}"
            status = _STATUSES.get(line["outcome"], "passed")
            cases[name] = TestCase(name, status, None, None, line["why"].strip(" '"), title, "unittest")
    passed = max(0, sum(int(total) for total, _ in summaries) - failed - skipped)
    return TestReport(("unittest",), passed, failed, skipped, tuple(cases.values()))
