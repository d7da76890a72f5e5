"""Reports that the gate writes where it is told to. They replace nobody's work, and count as none."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gate.project.scorecards import is_scorecard
from gate.system.errors import BadRequest
from gate.system.git import Git

_HEAD_BYTES = 200
_OPENINGS = {
    ".json": rb'\{"command": "(?:done|try|verify)", "ok": \w+, "exit_code": ',
    ".xml": rb'<\?xml [^>]*>\n<testsuites name="gate verify" ',
    ".md": rb"## gate verify.*: [A-Z]{2}",
    ".html": rb'<!doctype html>\n.*<meta name="generator" content="gate">',
}


def is_our_output(file: Path) -> bool:
    return is_scorecard(file) or (not file.is_symlink() and _opens_like(file, file.suffix))


@contextmanager
def writing_output(file: Path, *, over: str | None = None) -> Iterator[None]:
    """Raises BadRequest for a tracked file, and for a place where the block cannot write.

    `over` is the suffix of the kind of report that may be replaced even where it is tracked.
    """
    try:
        target = Path(os.path.realpath(file))
        if _is_tracked(target) and not (over and _opens_like(target, over)):
            why = "The gate never writes over a file of yours."
            raise BadRequest(
                "is tracked, so no report goes there", file=str(file), why=why, fix="Name another file."
            )
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        why = "The output has to go somewhere."
        fix = "Name another file, in a folder that you may write to."
        raise BadRequest(f"cannot be written: {error.strerror}", file=str(file), why=why, fix=fix) from None


def _is_tracked(file: Path) -> bool:
    return file.parent.is_dir() and not file.is_dir() and Git(file.parent).tracks(file.name)


def _opens_like(file: Path, suffix: str) -> bool:
    if suffix not in _OPENINGS:
        return False
    try:
        with file.open("rb") as opened:
            return re.match(_OPENINGS[suffix], opened.read(_HEAD_BYTES)) is not None
    except OSError:
        return False
