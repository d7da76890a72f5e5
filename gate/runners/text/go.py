"""The output of `go test`, plain, verbose or JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from gate.runners.invocations import named_runners
from gate.runners.places import Places
from gate.runners.report import TestCase, TestReport, TestStatus

RUNNER = "go test"

_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:\t[\d.]+s|\t\(cached\)|[\t ]\[[a-z ]+\])(.*)")
# Output without a final newline stands before these on their line.
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)$")
_STATUSES: dict[str, TestStatus] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_COMPILER = re.compile(r"^\S+\.go:\d+:\d+: .*", re.MULTILINE)


def read_go(output: str, command: str, places: Places) -> TestReport | None:
    if "\t" not in output and '"Action"' not in output:
        return None
    cases: list[TestCase] = []
    lines: list[str] = []
    packages = unnamed = 0
    compiler_errors = _COMPILER.findall(output)[:5]
    for line in _lines(output):
        if not (package := _PACKAGE.match(line)):
            lines.append(line)
            continue
        packages += 1
        empty = "[no tests to run]" in line or "testing: warning: no tests to run" in lines
        found = [] if empty else list(_cases(lines, package[2]))
        if package[1] == "FAIL" and not any(case.red for case in found):
            errors = compiler_errors or [text for text in lines if text.startswith("panic")]
            found.append(TestCase(package[2], "error", message="\n".join([line, *errors])))
        unnamed += package[1] == "ok  " and not found and not empty
        cases += found
        lines = []
    if not packages:
        return None
    report = TestReport.of(RUNNER, cases)
    # The gate asks for verbose output, which only a makefile or the command itself can undo.
    verbose = RUNNER in named_runners(command) and not re.search(r"GOFLAGS|-v=false|-bench", command)
    if unnamed and not cases and not verbose:
        return replace(report, counted=False, remarks=("go test names no test without -v",))
    return report


def _lines(output: str) -> Iterator[str]:
    """JSON events hold the verbose text. Packages run side by side, so each is put back together."""
    packages: dict[str, list[str]] = {}
    for line in output.split("\n"):
        if not line.startswith('{"') or '"Action"' not in line:
            yield line
            continue
        try:
            event = json.loads(line)
            packages.setdefault(str(event.get("Package")), []).append(str(event.get("Output", "")))
        except (ValueError, RecursionError):
            continue
    for pieces in packages.values():
        yield from "".join(pieces).split("\n")


def _cases(lines: list[str], package: str) -> Iterator[TestCase]:
    statuses: dict[str, TestStatus] = {}
    said: dict[str, str] = {}
    current = ""
    started: set[str] = set()
    for line in lines:
        result = _RESULT.search(line)
        if result and (result[2] in started or not line[: result.start()].strip()):
            current = result[2]
            statuses[current] = _STATUSES[result[1]]
        elif not line.startswith("    ") and (running := _RUNNING.search(line)):
            current = running[1]
            started.add(current)
        elif line.startswith(("    ", "panic: ")):
            said.setdefault(current, line.strip())
    yield from _innermost(statuses, said, package)


def _innermost(statuses: dict[str, TestStatus], said: dict[str, str], package: str) -> Iterator[TestCase]:
    parents = {name.rpartition("/")[0] for name in statuses}
    red_parents = {name.rpartition("/")[0] for name, status in statuses.items() if status == "failed"}
    for name, status in statuses.items():
        # A parent passes even when all its subtests were skipped.
        if name not in parents or (status == "failed" and name not in red_parents):
            message = "" if status == "passed" else said.get(name, "")
            yield TestCase(f"{package}.{name}", status, message=message, title=name.partition("/")[0])
