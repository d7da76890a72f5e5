"""What `gate report` says of the page that it wrote."""

from pathlib import Path
from typing import Any

from gate.report.contents import Report
from gate.terminal.text import Style, counted, one_line


def report_text(written: tuple[Report, Path], _style: Style) -> str:
    report, path = written
    return one_line(
        f"Wrote {path}: {counted(len(report.status.rows), 'feature')}, {counted(report.records, 'record')}"
    )


def report_json(written: tuple[Report, Path]) -> dict[str, Any]:
    report, path = written
    return {
        "command": "report",
        "ok": True,
        "output": str(path),
        "counts": report.counts,
        "records": report.records,
    }
