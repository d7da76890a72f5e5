"""The two files of a scorecard."""

import json
from collections.abc import Mapping
from pathlib import Path

from gate.project.local import local_folder
from gate.system import files as text
from gate.system.errors import BadRequest

MARKDOWN, REPORT = "SCORE.md", "report.json"
MARKDOWN_MARK = "<!-- Written by gate score -->"

_HEAD_BYTES = 100


def is_scorecard(file: Path) -> bool:
    """Whether the gate wrote it, as opposed to a file of the user's with the same name."""
    if file.name not in (MARKDOWN, REPORT):
        return False
    try:
        with file.open("rb") as opened:
            head = opened.read(_HEAD_BYTES)
    except OSError:
        return False
    return head.startswith(MARKDOWN_MARK.encode()) or b'"command": "score"' in head


def refuse_to_overwrite(folder: Path) -> None:
    for file in (folder / MARKDOWN, folder / REPORT):
        if file.exists() and not is_scorecard(file):
            raise BadRequest(
                "exists, and is not a scorecard",
                file=file.name,
                why="The gate never writes over a file of yours.",
                fix="Name another folder with --out DIR, or as `score: {out: DIR}` in gate.yaml.",
            )


def last_iteration(folder: Path, feature_id: str) -> int:
    try:
        report = json.loads((folder / REPORT).read_bytes())
        return max(0, int(report["iteration"])) if report.get("feature", feature_id) == feature_id else 0
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return 0


def write_files(project: Path, files: Mapping[Path, bytes]) -> None:
    for file, content in files.items():
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            text.write_atomically(file, content, local_folder(project))
        except OSError as error:
            raise BadRequest(
                f"cannot be written: {error.strerror}",
                file=str(file),
                why="The scorecard is read from there.",
                fix="Check the path and the folder's permissions.",
            ) from None
