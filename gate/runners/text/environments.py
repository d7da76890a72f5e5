"""The output of nox and tox, which exit 0 on an environment that they skipped."""

import re

from gate.runners.places import Places
from gate.runners.report import TestCase, TestReport

_NOX_SKIPPED = re.compile(r"^nox > (?:\[.*?\] )?Session (.+?) skipped(?:: (.*?))?\.?$", re.MULTILINE)
_NOX_PASSED = re.compile(r"^nox > (?:\[.*?\] )?Session (.+?) was successful", re.MULTILINE)
# As tox 4 says it, then as tox 3 does.
_TOX_SKIPPED = re.compile(r"^(?:  (?=\S+: SKIP \()|SKIPPED: +)(\S+): (?:SKIP \(.*|(.*))$", re.MULTILINE)
_TOX_PASSED = re.compile(r"^  (\S+): (?:OK \([\d.]+|commands succeeded)", re.MULTILINE)
_VARIANT = re.compile(r"\(.*\)|\b(?:py){1,2}(?![a-z])|[\d.]+|-")


def read_nox(output: str, command: str, places: Places) -> TestReport | None:
    return _skipped("nox", _NOX_SKIPPED.findall(output), _NOX_PASSED.findall(output))


def read_tox(output: str, command: str, places: Places) -> TestReport | None:
    return _skipped("tox", _TOX_SKIPPED.findall(output), _TOX_PASSED.findall(output))


def _skipped(runner: str, skipped: list[tuple[str, str]], passed: list[str]) -> TestReport | None:
    """Each counts as a skipped test, unless the same work passed under another version or parameter."""
    done = {_VARIANT.sub("", name) for name in passed}
    cases = [
        TestCase(f"{runner} -e {name}", "skipped", message=reason)
        for name, reason in skipped
        if _VARIANT.sub("", name) not in done
    ]
    return TestReport.of(runner, cases) if cases else None
