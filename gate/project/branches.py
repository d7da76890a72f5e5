"""Which branch is the default one, and whether HEAD is on it."""

import re
from typing import NamedTuple

from gate.system.git import Git

USUAL_BRANCHES = ("main", "master", "trunk", "develop")


class DefaultBranch(NamedTuple):
    remote: str | None
    local: str | None

    @property
    def name(self) -> str | None:
        return self.remote.partition("/")[2] if self.remote else self.local


def default_branch(git: Git) -> DefaultBranch:
    listing = git.text("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    refs = dict(row.partition(" ")[::2] for row in listing.splitlines())
    found = {ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")}
    remotes = sorted(found, key=lambda remote: (remote != "origin", remote))

    def on_a_remote(name: str) -> str | None:
        return next((f"{r}/{name}" for r in remotes if f"refs/remotes/{r}/{name}" in refs), None)

    stated = [refs[ref].split("/", 3)[3] for r in remotes if refs.get(ref := f"refs/remotes/{r}/HEAD")]
    # A clone's remote HEAD is whatever was checked out at its source, which may be the branch under test.
    if set(stated).difference(USUAL_BRANCHES) and any(map(on_a_remote, USUAL_BRANCHES)):
        current = current_branch(git)
        stated = [name for name in stated if name != current or name in USUAL_BRANCHES]
    names = [*stated, *USUAL_BRANCHES]
    local = next((name for name in names if f"refs/heads/{name}" in refs), None)
    return DefaultBranch(next(filter(None, map(on_a_remote, names)), None), local)


def current_branch(git: Git) -> str:
    """`HEAD` where none is checked out."""
    return (git.branch() or "HEAD").removeprefix("refs/heads/")


def side_branch(git: Git) -> str | None:
    """The branch that is checked out, or None on the default one. Records keep it, as history may not."""
    current = current_branch(git)
    return None if current == default_branch(git).name else current


def commit_of(git: Git, name: str) -> str | None:
    """Git would prefer a tag called origin/main to that branch, and whoever can push can make one."""
    is_hash = re.fullmatch(r"[0-9a-f]{7,}", name)
    spellings = [name] if is_hash else [f"refs/remotes/{name}", f"refs/heads/{name}", name]
    return next(filter(None, map(git.resolve, spellings)), None)
