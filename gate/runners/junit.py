"""JUnit XML that a command has just written, from any runner."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO
from xml.parsers import expat

from gate.runners.places import Places
from gate.runners.report import TestCase, TestReport, TestStatus

MAX_BYTES = 64 << 20
MAX_DEPTH = 100
RUNNER = "JUnit XML"

_NOT_SEARCHED = {
    ".git",
    ".gate",
    ".venv",
    "venv",
    "node_modules",
    "__pycache__",
    ".tox",
    ".mypy_cache",
    "deps",
}
_STATUSES: dict[str, TestStatus] = {"failure": "failed", "error": "error", "skipped": "skipped"}
_SUITES = ("testsuite", "testsuites")
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]s$")
# Colour codes and other control characters, raw or as references. Runners write them, and XML forbids them.
_NOT_XML = re.compile(
    rb"(?:\x1b|&#0*27;|&#x0*1[bB];)\[[\d;]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f]"
    rb"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8bcefBCEF]|1[\da-fA-F]);"
)
# File times come from a clock that lags by up to one tick.
_TICK_NANOSECONDS = 10_000_000
_already_read: dict[str, int] = {}


class Refused(Exception):
    pass


def read_fresh_junit(command: str, places: Places, started: int) -> list[TestReport]:
    reports = []
    named = (os.path.normpath(places.cwd / path) for path in re.findall(r"[\w./-]{1,999}\.xml\b", command))
    for path in sorted({*named, *_xml_files(str(places.top))}):
        with suppress(OSError):
            if _is_new(path, started) and Path(path).is_file():
                name = os.path.relpath(path, places.top)
                with Path(path).open("rb") as file:
                    if b"<testsuite" in file.read(4096) and not _as_committed(name, places.top):
                        reports.append(read_junit(file, name, places))
    return reports


def read_junit(file: BinaryIO, name: str, places: Places) -> TestReport:
    """A report that cannot be read counts as one that was never finished."""
    reader = _Reader(places)
    try:
        reader.read(file)
    except (Refused, expat.ExpatError, ValueError, LookupError) as error:
        return TestReport((RUNNER,), finished=False, remarks=(f"{name} was refused: {error}",))
    if reader.cases:
        return TestReport.of(RUNNER, [*reader.cases, *reader.broken_suites])
    total, failed, skipped = reader.totals
    report = TestReport.of(RUNNER, reader.broken_suites)
    return replace(
        report, passed=max(0, total - failed - skipped), failed=max(failed, report.failed), skipped=skipped
    )


@dataclass
class _Suite:
    name: str
    cases_before: int
    declares_errors: bool
    error: str | None = None
    """The message of an error or failure that stands in no test case."""


class _Reader:
    def __init__(self, places: Places) -> None:
        self.cases: list[TestCase] = []
        self.broken_suites: list[TestCase] = []
        self.totals = (0, 0, 0)
        """Tests, failures and skips as the outermost suites declare them."""
        self._places = places
        self._open: list[str] = []
        self._suites: list[_Suite] = []
        self._case: dict[str, str] = {}
        self._status: TestStatus = "passed"
        self._message = ""

    def read(self, file: BinaryIO) -> None:
        if file.seek(0, os.SEEK_END) > MAX_BYTES:
            raise Refused(f"it is larger than {MAX_BYTES >> 20} MB")
        file.seek(0)
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._text, self._entity
        parser.Parse(_NOT_XML.sub(b"", file.read()), True)

    def _entity(self, *_: object) -> None:
        raise Refused("it declares an entity")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) >= MAX_DEPTH:
            raise Refused(f"it nests deeper than {MAX_DEPTH} levels")
        parent = self._open[-1] if self._open else ""
        if tag in _SUITES:
            self._start_suite(tag, attributes)
        elif tag == "testcase":
            unrun = attributes.get("status") in ("notrun", "disabled", "skipped")
            self._case, self._status, self._message = attributes, "skipped" if unrun else "passed", ""
        elif tag in ("error", "failure") and parent in _SUITES:
            self._suites[-1].error = attributes.get("message", "")
        elif tag in _STATUSES and parent == "testcase" and self._status not in ("failed", "error"):
            kind = attributes.get("type", "")
            self._status = "xfailed" if kind == "pytest.xfail" else _STATUSES[tag]
            self._message = ": ".join(
                filter(None, ["" if tag == "skipped" else kind, attributes.get("message")])
            )
        self._open.append(tag)

    def _start_suite(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testsuite" and tag not in self._open:
            self._add_totals(attributes)
        declared = any(attributes.get(name, "").strip("0") for name in ("errors", "failures"))
        self._suites.append(_Suite(attributes.get("name", "a suite"), len(self.cases), declared))

    def _text(self, text: str) -> None:
        if self._open[-1:] and self._open[-1] in _STATUSES:
            if "testcase" in self._open:
                self._message = self._message or text.strip()
            elif self._suites and self._suites[-1].error == "":
                self._suites[-1].error = text.strip()

    def _end(self, tag: str) -> None:
        self._open.pop()
        if tag == "testcase":
            self._end_case()
        elif tag in _SUITES:
            self._end_suite(self._suites.pop())

    def _end_case(self) -> None:
        title, group = self._case.get("name", ""), self._case.get("classname")
        # `node --test` reports a file in which no test ran as a test that passed.
        if self._status == "passed" and group == "test" and _SCRIPT.match(title):
            return
        name = ".".join(filter(None, [group, title]))
        file = self._places.file(self._case.get("file"))
        title = title.partition("[")[0].removesuffix("()")
        self.cases.append(TestCase(name, self._status, file, None, self._message[:2000], title))

    def _end_suite(self, suite: _Suite) -> None:
        """Beside cases, a suite's counts are not believed: some runners count a retry that passed."""
        is_empty = len(self.cases) == suite.cases_before and not self.broken_suites
        if suite.error is not None or (suite.declares_errors and is_empty):
            self.broken_suites.append(TestCase(suite.name, "error", message=(suite.error or "")[:2000]))

    def _add_totals(self, attributes: dict[str, str]) -> None:
        def number(*names: str) -> int:
            return sum(abs(int(attributes.get(name) or 0)) for name in names)

        total, failed, skipped = self.totals
        failed, skipped = failed + number("failures", "errors"), skipped + number("skipped", "disabled")
        self.totals = (total + number("tests"), failed, skipped)


def _xml_files(top: str) -> Iterator[str]:
    folders = [top]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in _NOT_SEARCHED:
                        folders.append(entry.path)
                elif entry.name.endswith(".xml") and entry.is_file(follow_symlinks=False):
                    yield entry.path


def _is_new(path: str, started: int) -> bool:
    written = Path(path).stat().st_mtime_ns
    if written < started - _TICK_NANOSECONDS or _already_read.get(path) == written:
        return False
    _already_read[path] = written
    return True


def _as_committed(name: str, top: Path) -> bool:
    """A committed report is stale, however new its time stamp."""
    shown = subprocess.run(["git", "cat-file", "blob", f":{name}"], cwd=top, capture_output=True, check=False)
    return shown.returncode == 0 and shown.stdout == (top / name).read_bytes()
