"""`gate merge`: resolving a conflict in the list, as git's merge driver or after git has given up."""

import re
import shlex
import tempfile
from pathlib import Path

from gate.claims.overview import Resolution
from gate.project.formatter import edited_json
from gate.project.list_merge import ListMerge, merge_lists
from gate.project.local import local_folder
from gate.project.project import Project
from gate.system.decoding import encode_like, to_text
from gate.system.errors import BadRequest
from gate.system.files import write_atomically
from gate.system.locks import locked

_BASE, _OURS, _THEIRS = "1", "2", "3"
_WHY = "`gate merge` merges the two versions of the list that git could not."


def merge_for_git(project: Project, base: Path, ours: Path, theirs: Path) -> Resolution:
    """Leaves the result in `ours`. After a conflict, git's text merge of the three files marks just that."""
    result = _merge(project, base.read_bytes(), ours.read_bytes(), theirs.read_bytes())
    ours.write_bytes(result.ours)
    if result.conflicts:
        theirs.write_bytes(result.theirs)
        base.write_bytes(b"")
    return Resolution(project.list_name, result.conflicts, result.reopened)


def resolve_conflict(project: Project) -> Resolution:
    with locked(project.root):
        versions = _versions_in_conflict(project)
        marked = project.list_file.read_bytes()
        if not re.search(r"^<{7}", to_text(marked), re.MULTILINE) and marked != versions[_OURS]:
            raise BadRequest(
                "has no conflict markers left, so it was resolved by hand",
                file=project.list_name,
                why="Merging it again would undo that.",
                fix=f"Keep it with: git add {shlex.quote(project.list_name)}. "
                f"Or start over with: git checkout --merge {shlex.quote(project.list_name)} && gate merge",
            )
        result = _merge(project, versions.get(_BASE, b""), versions[_OURS], versions[_THEIRS])
        copy = local_folder(project.root) / f"{project.list_file.name}.before-merge"
        copy.write_bytes(marked)
        content = _with_markers(project, result) if result.conflicts else result.ours
        write_atomically(project.list_file, content, copy.parent)
    staged = not result.conflicts and project.git.maybe("add", "--", project.list_in_repo) is not None
    kept = str(copy.relative_to(project.root))
    return Resolution(project.list_name, result.conflicts, result.reopened, staged, kept)


def _merge(project: Project, base: bytes, ours: bytes, theirs: bytes) -> ListMerge:
    result = merge_lists(base, ours, theirs, project.list_name, project.config.dialect)
    return result if result.conflicts else result._replace(ours=edited_json(project.root, ours, result.ours))


def _versions_in_conflict(project: Project) -> dict[str, bytes]:
    stages = (_BASE, _OURS, _THEIRS)
    found = {stage: project.git.read(f":{stage}", project.list_in_repo) for stage in stages}
    versions = {stage: content for stage, content in found.items() if content is not None}
    if not versions:
        raise BadRequest(
            "is not in conflict",
            file=project.list_name,
            why=_WHY,
            fix="Run it when git merge, rebase or cherry-pick has stopped at the list. If markers were staged "
            f"by mistake, first run: git checkout --merge {shlex.quote(project.list_name)}",
        )
    if not versions.keys() >= {_OURS, _THEIRS}:
        fix = "Keep it with git add, or remove it with git rm."
        raise BadRequest("was removed on one side", file=project.list_name, why=_WHY, fix=fix)
    # Git keeps a file with plain line ends, which the working tree's may not have.
    if b"\r\n" in project.list_file.read_bytes():
        return {stage: re.sub(rb"\r?\n", b"\r\n", content) for stage, content in versions.items()}
    return versions


def _with_markers(project: Project, result: ListMerge) -> bytes:
    with tempfile.TemporaryDirectory(prefix="gate-merge-") as scratch:
        sides = {"ours": result.ours, "base": b"", "theirs": result.theirs}
        for name, content in sides.items():
            Path(scratch, name).write_bytes(to_text(content).encode())
        labels = [f"-L{name}" for name in sides]
        paths = [f"{scratch}/{name}" for name in sides]
        project.git.attempt("-c", "merge.conflictStyle=merge", "merge-file", *labels, *paths)
        return encode_like(result.ours, to_text(Path(paths[0]).read_bytes()))
