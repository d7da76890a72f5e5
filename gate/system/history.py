"""What each commit since a baseline added, whether or not it is still there."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gate.system.git import Git

_HUNK = re.compile(r"@@ -\S+ \+(\d+)")
# Spelt out, because neither the user's settings nor .gitattributes may hide a line.
_OPTIONS = (
    *("--stdin", "-r", "-p", "-M", "-m", "--root", "--text", "--no-ext-diff", "--no-textconv", "--unified=4"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)
# Masked when they are written, and in a long history larger than all the rest.
_NOT_CLAIMS = ":(exclude,glob)**/.gate/ledger/*-claim-*.json"
_LARGEST_BINARY = 1 << 20


class Hunk(NamedTuple):
    commit: str
    path: str
    first_line: int
    lines: list[str]
    """As the commit has them, with a few unchanged ones around."""
    added: set[int]
    """Line numbers."""


def hunks_since(git: Git, base: str, head: str) -> Iterator[Hunk]:
    """Oldest commit first. A merge counts for what it adds to its first parent."""
    pairs = git.text("rev-list", "--reverse", "--parents", head, f"^{base}").splitlines()
    request = "".join(" ".join(pair.split()[:2]) + "\n" for pair in pairs)
    large = (f":(exclude,literal){path}" for path in _large_binaries(git, request.encode()))
    with_patterns = Git(git.top, {**git.extra_env, "GIT_LITERAL_PATHSPECS": "0"})
    with with_patterns.stream(
        "diff-tree", *_OPTIONS, "--", _NOT_CLAIMS, *large, stdin=request.encode()
    ) as rows:
        yield from _hunks(rows)


def _large_binaries(git: Git, commits: bytes) -> set[str]:
    """Their paths. To show one as a patch, git would hold it in memory several times over."""
    options = ("--stdin", "-r", "-z", "-m", "--root", "--no-commit-id")
    fields = os.fsdecode(git.raw("diff-tree", *options, stdin=commits)).split("\0")
    versions = {
        (blob, path)
        for row, path in zip(fields[::2], fields[1::2], strict=False)
        for blob in row.split()[2:4]
    }
    sizes = git.sizes({blob for blob, _ in versions})
    large = {blob for blob, size in sizes.items() if size > _LARGEST_BINARY}
    binary = large - git.read_texts(large, 1).keys()
    return {path for blob, path in versions if blob in binary}


def _hunks(rows: Iterable[bytes]) -> Iterator[Hunk]:
    commit, path, hunk = "", "", None
    # Without its zero bytes, UTF-16 reads as plain text.
    for row in rows:
        line = row.replace(b"\0", b"").decode(errors="replace").removesuffix("\n")
        if hunk and line[:1] in ("+", " ", "-", "\\", ""):
            if line.startswith("+"):
                hunk.added.add(hunk.first_line + len(hunk.lines))
            if line[:1] in ("+", " ", ""):
                hunk.lines.append(line[1:].removesuffix("\r"))
            continue
        if hunk and hunk.added:
            yield hunk
        hunk = None
        if start := _HUNK.match(line):
            hunk = Hunk(commit, path, int(start[1]), [], set())
        elif line.startswith("+++ "):
            path = _unquoted(line[4:].rstrip("\t")).removeprefix("b/")
        elif re.fullmatch(r"[0-9a-f]{40,64}", line):
            commit = line
    if hunk and hunk.added:
        yield hunk


def holds(git: Git, commit: str, line: str) -> bool:
    """The text goes through stdin, where other users of the machine cannot read it."""
    return not git.attempt("grep", "-qF", "--text", "-f", "-", commit, stdin=line.encode()).returncode


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    escaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return escaped.encode("latin-1").decode(errors="replace")
