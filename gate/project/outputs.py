"""Reports that the gate wrote into the working tree. They are nobody's uncommitted work."""

import re
from pathlib import Path

from gate.project.scorecards import is_scorecard

_HEAD_BYTES = 200
_OPENINGS = {
    ".json": rb'\{"command": "(?:done|try|verify)", "ok": \w+, "exit_code": ',
    ".xml": rb'<\?xml [^>]*>\n<testsuites name="gate verify" ',
    ".md": rb"## gate verify.*: [A-Z]{2}",
    ".html": rb'<!doctype html>\n.*<meta name="generator" content="gate">',
}


def is_our_output(file: Path) -> bool:
    if is_scorecard(file):
        return True
    if file.suffix not in _OPENINGS or file.is_symlink():
        return False
    try:
        with file.open("rb") as opened:
            return re.match(_OPENINGS[file.suffix], opened.read(_HEAD_BYTES)) is not None
    except OSError:
        return False
