"""`gate init --pre-push`: the merge check before a push, as a passage in git's own hook."""

import re
import shlex
from pathlib import Path

from gate.init.edits import content_of
from gate.init.planned import Edit, Setup
from gate.project.project import Project
from gate.system.errors import BadRequest

_NEW_HOOK = b"#!/bin/sh\n"
_SHELL_SCRIPT = re.compile(rb"#![^\n]*\b(?:ba|da|z|k)?sh\b[^\n]*\n|(?!#!)")
_OPENING, _CLOSING = "# gate: verify {folder} before HEAD is pushed\n", "# gate: end\n"
# Git gives the pushed refs on stdin, and the rest of the hook needs them too.
_BODY = """\
gate_refs=$(cat)
if ! command -v gate >/dev/null; then
  echo "gate: the command was not found, so this push is unverified" >&2
elif printf '%s\\n' "$gate_refs" | grep -q "^[^ ]* $(git rev-parse HEAD) "; then
  gate -C {folder} verify || exit
fi
if [ -n "$gate_refs" ]; then exec <<GATE_REFS
$gate_refs
GATE_REFS
fi
"""


def pre_push_edits(project: Project, _setup: Setup, *, remove: bool) -> list[Edit]:
    path, folder = _hook_path(project), shlex.quote(project.prefix or ".")
    script, opening = content_of(path) or _NEW_HOOK, _OPENING.format(folder=folder).encode()
    present = re.search(re.escape(opening) + b".*?" + re.escape(_CLOSING.encode()), script, re.DOTALL)
    if remove:
        rest = script.replace(present[0], b"") if present else script
        return [Edit(path, None if rest == _NEW_HOOK else rest, "gate verify, taken out")] if present else []
    if present:
        return []
    first_line = _SHELL_SCRIPT.match(script)
    if first_line is None or b"\0" in script:
        raise BadRequest(
            "is not a shell script, so the gate cannot add to it",
            file=str(path),
            why="`gate init` never overwrites what is there.",
            fix="Have that hook run `gate verify` itself.",
        )
    # At the top, since a hook often ends in `exit` or `exec`.
    passage = opening + (_BODY.format(folder=folder) + _CLOSING).encode()
    content = script[: first_line.end()] + passage + script[first_line.end() :]
    return [Edit(path, content, "gate verify, before HEAD is pushed", executable=True)]


def _hook_path(project: Project) -> Path:
    folder, git = project.git.path_of("hooks"), project.git
    # Husky generates the folder that git calls, and runs the scripts in the one above it.
    if folder.parts[-2:] == (".husky", "_"):
        return folder.parent / "pre-push"
    if folder.is_relative_to(git.top) or folder.is_relative_to(git.path_of("config").parent):
        return folder / "pre-push"
    raise BadRequest(
        f"core.hooksPath is {folder}, outside this repository",
        why="A hook there would run for your other repositories too.",
        fix="Give this repository its own: git config core.hooksPath .git/hooks",
    )
