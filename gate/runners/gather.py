"""One report for a command, from the best source for each runner: probe, then text, then JUnit XML."""

from dataclasses import replace
from pathlib import Path

from gate.runners.instruments import CAPTURE_SUFFIX
from gate.runners.invocations import hides_output, named_runners
from gate.runners.places import Places
from gate.runners.probed import read_probed
from gate.runners.report import TestReport, add_up
from gate.system.log import HEAD_BYTES, TAIL_BYTES, plain_text

_PYTHON_RUNNERS = {"pytest", "unittest"}


def gather(command: str, output: str, places: Places, scratch: Path, started: int) -> TestReport | None:
    probed = read_probed(scratch, places)
    # In these two, the probe only tells of an early exit.
    known = _runners(probed) - {"node --test", "mocha"}
    known |= _PYTHON_RUNNERS if known & _PYTHON_RUNNERS else set()
    printed: list[TestReport] = []
    for text in filter(None, (_captured(scratch), output)):
        from gate.runners.text import read_text

        printed += read_text(text, command, places, ignore=known | _runners(printed))
    if not probed and not any(report.cases for report in printed):
        printed = _with_junit(printed, command, places, started)
    reports = [*probed, *printed]
    if not reports:
        reports = [_unheard(runner, command, output) for runner in named_runners(command)]
    return add_up(reports)


def _runners(reports: list[TestReport]) -> set[str]:
    return {report.runners[0] for report in reports}


def _captured(scratch: Path) -> str:
    """What runners printed before the command's own pipes and redirections got at it."""
    parts = []
    for path in sorted(scratch.glob(f"*{CAPTURE_SUFFIX}")):
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            file.seek(max(len(head), path.stat().st_size - TAIL_BYTES))
            parts.append(plain_text(head + file.read(TAIL_BYTES)))
    return "\n".join(parts)


def _with_junit(printed: list[TestReport], command: str, places: Places, started: int) -> list[TestReport]:
    """The XML tells of the same run as the text, with names. Where they differ, bad news wins."""
    from gate.runners.junit import read_fresh_junit

    written = read_fresh_junit(command, places, started)
    if not printed or not written:
        return printed or written
    text, xml = add_up(printed), add_up(written)
    assert text and xml
    if text.counted and (not text.passed or not text.finished or text.failed > xml.failed):
        return printed
    return [replace(xml, runners=text.runners[:1], parsed_from_text=text.parsed_from_text)]


def _unheard(runner: str, command: str, output: str) -> TestReport:
    """The command names a runner, of which there is no trace."""
    silenced = hides_output(command) or "no:terminal" in command or "reporter" in command
    if silenced or (output.strip() and runner not in _PYTHON_RUNNERS):
        return TestReport((runner,), counted=False, remarks=(f"{runner} printed no summary",))
    return TestReport(
        (runner,), finished=False, parsed_from_text=(runner,), remarks=(f"{runner} reported nothing",)
    )
