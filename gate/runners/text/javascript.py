"""The output of Jest, Vitest, Mocha and Playwright."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gate.runners.places import Places
from gate.runners.report import TestCase, TestReport
from gate.runners.text.counts import tally

_JEST = re.compile(r"^Tests: +((?:\d+ \w+, )*\d+ total)$", re.MULTILINE)
_VITEST = re.compile(r"^ +Tests  (no tests|\d+ [\w |]+ \(\d+\))$", re.MULTILINE)
_VITEST_START = re.compile(r"^ RUN +v\d+\.\d+", re.MULTILINE)
_VITEST_FAILURE = re.compile(r"^ FAIL +(?:\|\S+\| )?(\S+)((?: > .+)?).*\n(.*)", re.MULTILINE)
_MOCHA = re.compile(r"^  \d+ passing \(\d+\w+\)\n?(?:  \d+ (?:pending|failing)\n?)*", re.MULTILINE)
_MOCHA_LINE = re.compile(r"^ {2,}([✔✓-]) (.+?)(?: \(\d+ms\))?$", re.MULTILINE)
_MOCHA_FAILURE = re.compile(r"^  \d+\) ((?:.+\n){0,9}?.+):\n+ +(.+)", re.MULTILINE)
_PLAYWRIGHT_START = re.compile(r"^Running \d+ tests? using \d+ workers?", re.MULTILINE)
_PLAYWRIGHT_LIST = re.compile(r"^Total: \d+ tests? in \d+ files?$", re.MULTILINE)
_PLAYWRIGHT = re.compile(
    r"^  (\d+ (?:passed|failed|flaky|skipped|interrupted|did not run))(?: \(.+\))?$", re.MULTILINE
)
_NAME_FILTER = re.compile(r"\s(?:-t|--testNamePattern)[ =]")


def read_jest(output: str, command: str, places: Places) -> TestReport | None:
    summaries = _JEST.findall(output)
    if not summaries and not re.search(r"^No tests found, exiting with code", output, re.MULTILINE):
        return None
    report = tally("jest", summaries)
    broken = re.findall(r"^ +● Test suite failed to run$", output, re.MULTILINE)
    filtered = "with tests matching" in output or bool(_NAME_FILTER.search(command))
    return replace(report, failed=report.failed or len(broken), skipped=0 if filtered else report.skipped)


def read_vitest(output: str, command: str, places: Places) -> TestReport | None:
    summaries, starts = _VITEST.findall(output), len(_VITEST_START.findall(output))
    empty = len(re.findall(r"^No test files found, exiting with code", output, re.MULTILINE))
    if not summaries and not starts and not empty:
        return None
    failures = [
        TestCase(file + titles, "failed", places.file(file), None, why, titles.rpartition(" > ")[2])
        for file, titles, why in _VITEST_FAILURE.findall(output)
    ]
    report = tally("vitest", summaries, failures)
    # A name filter reports what it leaves out as skipped. npm prints the script that it runs.
    scripts = re.findall(r"^> .*vitest.*", output, re.MULTILINE)
    filtered = any(_NAME_FILTER.search(line) for line in (command, *scripts))
    return replace(
        report,
        failed=report.failed or len(failures),
        skipped=0 if filtered else report.skipped,
        finished=len(summaries) + empty >= starts,
    )


def read_mocha(output: str, command: str, places: Places) -> TestReport | None:
    summaries = _MOCHA.findall(output)
    return tally("mocha", summaries, _mocha_cases(output)) if summaries else None


def _mocha_cases(output: str) -> Iterator[TestCase]:
    listing, *rest = _MOCHA.split(output, maxsplit=1)
    for mark, title in _MOCHA_LINE.findall(listing):
        yield TestCase(title, "skipped" if mark == "-" else "passed", title=title)
    for heading, why in _MOCHA_FAILURE.findall("".join(rest)):
        title = heading.rpartition("\n")[2].strip()
        yield TestCase(title, "failed", message=why, title=title)


def read_playwright(output: str, command: str, places: Places) -> TestReport | None:
    if not (start := _PLAYWRIGHT_START.search(output)):
        return TestReport(("playwright",)) if _PLAYWRIGHT_LIST.search(output) else None
    summaries = _PLAYWRIGHT.findall(output, start.end())
    return replace(tally("playwright", summaries), finished=bool(summaries))
