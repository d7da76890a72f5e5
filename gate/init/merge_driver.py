"""Having git merge the list through `gate merge`: an attribute to commit, and a setting for each clone."""

import glob
import json
import os
import shlex
import sys
from pathlib import Path

from gate.init.edits import appended
from gate.init.planned import Edit, Setup
from gate.project.project import Project

# After a conflict, and where the gate is missing or fails, git's text merge writes the markers.
# The report stays off stdout, which scripts read from `git merge-tree`.
_DRIVER = (
    'PATH="$PATH":{tools} gate merge --list %P --driver %O %A %B >&2 || '
    "git -c merge.conflictStyle=merge merge-file -L ours -L base -L theirs %A %O %B"
)


def merge_driver_edits(project: Project, setup: Setup) -> list[Edit]:
    """A list that has a merge attribute keeps it."""
    git, planned = project.git, []
    attribute = git.fields("check-attr", "-z", "merge", "--", project.list_in_repo)[2]
    if attribute == "unspecified":
        is_inside = project.list_file.is_relative_to(project.root)
        folder = project.root if is_inside else project.list_file.parent
        name = "/" + glob.escape(str(project.list_file.relative_to(folder)))
        line = f"{json.dumps(name, ensure_ascii=False) if ' ' in name else name} merge=gate\n"
        planned.append(appended(folder / ".gitattributes", line, "the list merges by entry"))
    if attribute in ("unspecified", "gate") and git.maybe("config", "merge.gate.driver") is None:
        path = git.path_of("config")
        if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
            planned.append(appended(path, _section(), "the merge driver for that, in this clone"))
        else:
            setup.notes.append("git's settings are read-only, so there is no merge driver: use `gate merge`")
    return planned


def _section() -> str:
    tools = shlex.quote(str(Path(sys.executable).parent)).replace("%", "%%")
    command = json.dumps(_DRIVER.format(tools=tools), ensure_ascii=False)
    return f'[merge "gate"]\n\tname = feature lists, by entry\n\tdriver = {command}\n'
