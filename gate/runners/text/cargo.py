"""The output of `cargo test` and cargo-nextest."""

import re
from collections import Counter
from dataclasses import replace

from gate.runners.places import Places
from gate.runners.report import TestCase, TestReport, TestStatus
from gate.runners.text.counts import tally

RUNNER = "cargo test"

_SUMMARY = re.compile(r"^test result: \w+\. (\d+ passed; \d+ failed; \d+ ignored)", re.MULTILINE)
_NEXTEST = re.compile(r"^ +Summary \[ *[\d.]+s\] [\d/]+ tests? run: (.*?)(?:, \d+ skipped)?$", re.MULTILINE)
_START = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_BUILT_ONLY = re.compile(r"^ +Executable \S.* \(.+\)$|^\d+ tests?, \d+ benchmarks?$", re.MULTILINE)
_RESULT = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)(?:, (.*))?$", re.MULTILINE)
_PANIC = re.compile(r"^thread '(.+?)'(?: \(\d+\))? panicked at (.+?):(\d{1,9}):\d+:\n(.*)", re.MULTILINE)
_NOT_COMPILED = re.compile(r"^error: could not compile `.+` \(.*test.*\)", re.MULTILINE)
_STATUSES: dict[str, TestStatus] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read_cargo(output: str, command: str, places: Places) -> TestReport | None:
    if nextest := _NEXTEST.findall(output):
        return tally(RUNNER, nextest)
    summaries, starts = _SUMMARY.findall(output), len(_START.findall(output))
    if not summaries and not starts:
        if _NOT_COMPILED.search(output):
            errors = re.findall(r"^error.*", output, re.MULTILINE)[:5]
            return TestReport.of(RUNNER, [TestCase("build", "error", message="\n".join(errors))])
        return TestReport((RUNNER,)) if _BUILT_ONLY.search(output) else None
    panics = {name: (file, int(line), why) for name, file, line, why in _PANIC.findall(output)}
    cases: list[TestCase] = []
    examples: Counter[str] = Counter()
    for name, outcome, reason in _RESULT.findall(output):
        # In a doc comment, an `ignore` or `no_run` block is an illustration: neither a skip nor a pass.
        if "(line " in name and (outcome == "ignored" or (outcome == "ok" and name.endswith(" - compile"))):
            examples[outcome] += 1
            continue
        file, line, why = panics.get(name, ("", None, "")) if outcome == "FAILED" else ("", None, reason)
        cases.append(
            TestCase(name, _STATUSES[outcome], places.file(file), line, why, name.rpartition("::")[2])
        )
    report = tally(RUNNER, summaries, cases)
    return replace(
        report,
        passed=max(0, report.passed - examples["ok"]),
        skipped=max(0, report.skipped - examples["ignored"]),
        finished=len(summaries) >= starts,
        remarks=("a `no_run` example is compiled, and not run",) if examples["ok"] else (),
    )
