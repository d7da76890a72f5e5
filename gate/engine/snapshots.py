"""Among the files that a command wrote, those that its tests may take for the expected output."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gate.syntax.languages import is_code, is_test_path
from gate.system.git import Git, is_binary

# Where Jest, Vitest, Playwright, AVA, node:test, syrupy, insta, cupaloy and the approval libraries keep them.
_OF_A_LIBRARY = re.compile(
    r"(?:^|/)(?:__(?:file_|image_)?(?:snapshots|screenshots)__|[^/]+\.\w+-snapshots|\.snapshots)/"
    r"|\.(?:snap(?:\.new)?|pending-snap|ambr|[cm]?[jt]s\.snapshot|(?:approved|verified)\.\w+)$"
)
_NAMED_LIKE_ONE = re.compile(r"snap|golden|expected|baseline|approved", re.IGNORECASE)
_LARGEST, _MOST = 1 << 20, 200


class Written(NamedTuple):
    """By path from the top folder."""

    snapshots: list[str]
    """Those of a snapshot library."""
    suspects: dict[str, bytes]
    """Text that a test may compare with by its own means."""


def sort_out(top: Path, files: Iterable[Path]) -> Written:
    """Copies of committed snapshots, as a build makes of a whole folder, are none."""
    paths = sorted(str(file.relative_to(top)) for file in files)
    snapshots = list(filter(_OF_A_LIBRARY.search, paths))
    others = [
        p for p in paths if (is_test_path(p) or _NAMED_LIKE_ONE.search(p)) and not _OF_A_LIBRARY.search(p)
    ]
    if not snapshots and not others:
        return Written([], {})
    git = Git(top, {"GIT_LITERAL_PATHSPECS": "0"})
    tracked = {Path(path).parent for path in git.fields("ls-files", "-z")}
    folders = {str(folder) for parent in tracked for folder in (parent, *parent.parents)}
    asked = b"\0".join(bytes(Path(path)) for path in others)
    ignored = set(git.attempt("check-ignore", "-z", "--stdin", stdin=asked).stdout.split(b"\0"))
    suspects = {}
    for path in [p for p in others if _may_be_expected(p, bytes(Path(p)) in ignored, folders)][:_MOST]:
        with suppress(OSError):
            if (top / path).is_file() and (top / path).stat().st_size <= _LARGEST:
                suspects[path] = (top / path).read_bytes()
    return Written(
        [path for path in snapshots if _is_beside_source(path, folders)],
        {path: content for path, content in suspects.items() if content and not is_binary(content)},
    )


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
