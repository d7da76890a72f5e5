"""A commit's files in a folder of their own, in a throwaway repository that reads the user's objects.

`git worktree` would write inside the user's `.git`, which some agents' sandboxes make read-only.
"""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from gate.system.errors import BrokenEnvironment
from gate.system.git import Git
from gate.system.scratch import remove_tree

_CONFIG = """\
[core]
\trepositoryformatversion = 1
\tbare = false
\tautocrlf = false
\tsymlinks = true
\tignoreStat = false
\tfsmonitor = false
\tsplitIndex = false
\tsparseCheckout = false
[extensions]
\tobjectformat = {object_format}
[gc]
\tauto = 0
[lfs]
\tstorage = "{lfs}"
"""


class Unusable(Exception):
    """An earlier run left what git cannot remove, such as a read-only folder or a container's files."""


class Checkout:
    """`top` may hold an earlier checkout: only the files that differ are then written."""

    def __init__(self, source: Git, commit: str, top: Path, *, index: Path, keep: Iterable[str] = ()) -> None:
        """`index` lies outside `top`, beyond the reach of a check that runs git. `keep`: untracked paths."""
        self.top, self.commit = top, commit
        top.mkdir(parents=True, exist_ok=True)
        objects = _create_repository(source, commit, top / ".git")
        own = {"GIT_INDEX_FILE": str(index), "GIT_DIR": str(top / ".git"), "GIT_WORK_TREE": str(top)}
        self._git = Git(top, own)
        used = index.exists()
        if any((objects / "pack").glob("*.promisor")):
            source.fetch_files_of(commit)
        try:
            if used:
                self._git.raw("clean", "-ffdxq", *(f"--exclude=/{path}" for path in keep))
            self._git.raw("-c", "core.hooksPath=/dev/null", "read-tree", "-u", "--reset", commit)
        except BrokenEnvironment:
            if used:
                raise Unusable from None
            raise
        shutil.copy2(index, top / ".git" / "index")
        self._submodules = self._check_out_submodules(source, index) if (top / ".gitmodules").exists() else {}

    def changed_files(self) -> list[str]:
        """Tracked files that no longer match the commit."""
        self._git.attempt("update-index", "-q", "--refresh")
        rows = self._git.fields("diff-files", "-z", "--raw", "--ignore-submodules=all")
        changed = [path for row, path in zip(rows[::2], rows[1::2], strict=True) if self._differs(row, path)]
        for path, submodule in self._submodules.items():
            changed += [f"{path}/{name}" for name in submodule.changed_files()]
        return changed

    def _differs(self, row: str, path: str) -> bool:
        """Git also calls a file modified that was committed with other line ends than its attributes ask for."""
        old_mode, mode, blob = row[1:].split()[:3]
        if mode != old_mode or not mode.startswith("100"):
            return True
        return self._git.maybe("hash-object", "--no-filters", "--", path) != blob

    def _check_out_submodules(self, source: Git, index: Path) -> dict[str, "Checkout"]:
        submodules = {}
        for number, entry in enumerate(e for e in source.tree(self.commit) if e.mode == "160000"):
            inner, inner_index = Git(source.top / entry.path), index.with_name(f"{index.name}.{number}")
            if not (inner.top / ".git").exists() or not inner.resolve(entry.object):
                raise BrokenEnvironment(
                    f"the submodule {entry.path} does not have commit {entry.object[:12]} here",
                    why="The clean checkout holds everything that the commit names, and fetches nothing.",
                    fix="git submodule update --init --recursive",
                )
            remove_tree(self.top / entry.path)
            inner_index.unlink(missing_ok=True)
            submodules[entry.path] = Checkout(inner, entry.object, self.top / entry.path, index=inner_index)
        return submodules


def _create_repository(source: Git, commit: str, folder: Path) -> Path:
    """Made anew each time, so that nothing a check did to it outlives the run. Returns the objects it reads."""
    remove_tree(folder)
    for name in ("objects/info", "refs/heads", "refs/tags", "info"):
        (folder / name).mkdir(parents=True)
    asked = [part for name in ("objects", "shallow", "lfs") for part in ("--git-path", name)]
    objects, shallow, lfs = ((source.top / p).resolve() for p in source.text("rev-parse", *asked).split("\n"))
    (folder / "objects/info/alternates").write_bytes(os.fsencode(f"{objects}\n"))
    if shallow.exists():
        shutil.copyfile(shallow, folder / "shallow")
    object_format = "sha256" if len(commit) == 64 else "sha1"
    lfs_path = str(lfs).replace("\\", "\\\\").replace('"', '\\"')
    (folder / "config").write_bytes(os.fsencode(_CONFIG.format(object_format=object_format, lfs=lfs_path)))
    (folder / "HEAD").write_text(f"{commit}\n")
    # Builds take their version from tags, and checks diff against branches.
    refs = ("--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
    (folder / "packed-refs").write_bytes(source.raw("for-each-ref", *refs))
    return objects
