"""Among the files that a command wrote, those that its tests may take for the expected output."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gate.syntax.languages import is_code, is_test_path
from gate.system.git import Git, is_binary

# Where Jest, Vitest, Playwright, AVA, node:test, syrupy, insta, pytest-snapshot, cupaloy and approval tests keep them.
_OF_A_LIBRARY = re.compile(
    r"(?:^|/)(?:__(?:file_|image_)?(?:snapshots|screenshots)__|[^/]+\.\w+-snapshots|\.snapshots)/"
    r"|(?:^|/)(?:tests?|testdata|spec|e2e)/(?:.*/)?(?:snapshots|goldens?)/"
    r"|\.(?:golden|snap(?:\.new)?|pending-snap|ambr|[cm]?[jt]s\.snapshot|(?:approved|verified)\.\w+)$"
)
_NAMED_LIKE_ONE = re.compile(r"snap|golden|expected|baseline|approved", re.IGNORECASE)
_LARGEST, _MOST = 1 << 20, 200


class WrittenFiles(NamedTuple):
    """By path from the top folder."""

    snapshots: list[str]
    """Those of a snapshot library."""
    suspects: dict[str, bytes]
    """Text that a test may compare with by its own means."""


def sort_out(top: Path, files: Iterable[Path]) -> WrittenFiles:
    """Copies of committed snapshots, as a build makes of a whole folder, are none."""
    paths = sorted(filter(_is_of_interest, (str(file.relative_to(top)) for file in files)))
    if not paths:
        return WrittenFiles([], {})
    git = Git(top, {"GIT_LITERAL_PATHSPECS": "0"})
    tracked = {Path(path).parent for path in git.fields("ls-files", "-z")}
    folders = {str(folder) for parent in tracked for folder in (parent, *parent.parents)}
    if snapshots := [p for p in paths if _OF_A_LIBRARY.search(p) and _is_beside_source(p, folders)]:
        return WrittenFiles(snapshots, {})
    answer = git.attempt("check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(paths)))
    ignored = set(os.fsdecode(answer.stdout).split("\0"))
    suspects = [path for path in paths if _may_be_expected(path, path in ignored, folders)]
    return WrittenFiles([], {path: text for path in suspects[:_MOST] if (text := _small_text(top / path))})


def _is_of_interest(path: str) -> bool:
    return is_test_path(path) or bool(_NAMED_LIKE_ONE.search(path) or _OF_A_LIBRARY.search(path))


def _small_text(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _LARGEST and not is_binary(content := file.read_bytes()):
            return content
    return None


def _may_be_expected(path: str, is_ignored: bool, folders: set[str]) -> bool:
    if _NAMED_LIKE_ONE.search(path):
        return _is_beside_source(path, folders) and not (is_ignored and is_code(path))
    return not is_ignored and not is_code(path)


def _is_beside_source(path: str, folders: set[str]) -> bool:
    """Whether it lies in a committed folder, or in a folder for snapshots there, and not deep in a build."""
    parents = Path(path).parents
    home = next((parent.parent for parent in reversed(parents) if _is_for_snapshots(parent.name)), parents[0])
    return str(home) in folders


def _is_for_snapshots(name: str) -> bool:
    return bool(_NAMED_LIKE_ONE.search(name) or _OF_A_LIBRARY.search(f"{name}/"))
