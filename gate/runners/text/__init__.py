"""Reading runners' printed output, for those that no probe could reach."""

import re
from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import replace

from gate.runners.places import Places
from gate.runners.report import TestReport
from gate.runners.text import cargo, environments, go, javascript, node, python, surefire

Reader = Callable[[str, str, Places], TestReport | None]
"""Takes the output and the command."""

READERS: dict[str, Reader] = {
    "pytest": python.read_pytest,
    "unittest": python.read_unittest,
    "jest": javascript.read_jest,
    "vitest": javascript.read_vitest,
    "mocha": javascript.read_mocha,
    "playwright": javascript.read_playwright,
    "node --test": node.read_node,
    "go test": go.read_go,
    "cargo test": cargo.read_cargo,
    "surefire": surefire.read_surefire,
    "nox": environments.read_nox,
    "tox": environments.read_tox,
}

# No summary is this long, and short lines keep every pattern quick.
_LONG_LINE = re.compile(r"^(.{1000}).+", re.MULTILINE)
# Task runners put the task's name before every line, and interleave the lines of their tasks.
_PREFIXED = re.compile(
    r"""^( \[[^\]\n]{1,80}\]:?                    # concurrently, npm-run-all, yarn workspaces
         | [\w@./-]{1,80}(?:[ :][\w:.-]{1,40})?:  # lerna; with the task, pnpm and turbo
         | [\w.-]{1,80}[ ]+\|                     # docker compose, foreman
        )(?:[ ](.*))?$""",
    re.MULTILINE | re.VERBOSE,
)
_ABOUT_TESTS = re.compile(r"test|pass|fail|skip|select|error", re.IGNORECASE)


def read_text(output: str, command: str, places: Places, ignore: Container[str] = ()) -> list[TestReport]:
    if not output.strip():
        return []
    output = _LONG_LINE.sub(r"\1", output)
    runners = [runner for runner in READERS if runner not in ignore]
    reports, rest = _read(output, command, places, runners)
    unheard = [
        runner for runner in runners if not any(report.parsed_from_text == (runner,) for report in reports)
    ]
    for text in _outputs_by_task(rest):
        reports += _read(text, command, places, unheard)[0]
    return reports


def _read(output: str, command: str, places: Places, runners: list[str]) -> tuple[list[TestReport], str]:
    """Also returns the output without pytest's sessions, which may quote other runners."""
    reports = []
    for runner, read in READERS.items():
        if runner in runners and (report := read(output, command, places)):
            reports.append(replace(report, parsed_from_text=(runner,)))
        if runner == "pytest":
            output = python.without_pytest_sessions(output)
    return reports, output


def _outputs_by_task(output: str) -> list[str]:
    """What each task printed, as if it had run alone."""
    tasks = defaultdict(list)
    for prefix, line in _PREFIXED.findall(output):
        tasks[prefix].append(line)
    texts = ("\n".join(lines) + "\n" for lines in tasks.values() if len(lines) > 1)
    return [text for text in texts if _ABOUT_TESTS.search(text)]
