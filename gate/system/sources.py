"""A commit's files as text."""

from collections.abc import Callable

from gate.system.decoding import to_text
from gate.system.git import Git

# Beyond this a file is generated or data, and parsing it would take seconds.
MAX_SOURCE_BYTES = 1 << 20


def read_sources(git: Git, commit: str, wanted: Callable[[str], bool]) -> dict[str, str]:
    paths = (entry.path for entry in git.tree(commit) if wanted(entry.path))
    return {
        path: to_text(content) for path, content in git.read_many(commit, paths, MAX_SOURCE_BYTES).items()
    }
