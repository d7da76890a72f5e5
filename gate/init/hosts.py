"""`gate init --agent`: the edits that install the gate in a coding agent, or take it out."""

import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gate.init import host_settings
from gate.init.claude import claude_edits
from gate.init.edits import content_of
from gate.init.host_settings import KNOWN, Settings
from gate.init.planned import Edit, Setup
from gate.project.formatter import edited_json, new_json
from gate.project.project import Project
from gate.system import files
from gate.system.decoding import encode_like
from gate.system.errors import BadRequest
from gate.system.json_edit import REMOVE, JsonEditor
from gate.system.json_read import parse_json

_MAX_BYTES = 16 << 20
_WHY = "The hooks are merged into this file, and nothing that is in it may be lost."
_NOTES = {
    "codex": "Codex skips a new hook until you approve it: run /hooks there",
    "gemini": "Gemini CLI asks you to trust the project's new hooks when it next starts",
}


def host_edits(names: Sequence[str], project: Project, setup: Setup, *, remove: bool) -> list[Edit]:
    """With no names, the hosts that the repository shows signs of."""
    planned = []
    for name in dict.fromkeys(names) or [name for name in KNOWN if _folder_with_signs(project, name)]:
        try:
            planned += _edits_for(name, project, setup, remove=remove)
        except BadRequest as refusal:
            problem = replace(refusal.problem, why=_WHY)
            if names:
                raise BadRequest.of(problem) from None
            setup.notes.append(f"{name} was passed over: {problem.headline}. {problem.fix}")
    return planned


def _edits_for(name: str, project: Project, setup: Setup, *, remove: bool) -> list[Edit]:
    folder = project.git.top if name == "copilot" else _folder_with_signs(project, name) or project.root
    path = folder / KNOWN[name].settings
    file = _SettingsFile(path, os.path.relpath(path, project.root))
    if remove:
        planned = file.edits(host_settings.without_hooks(file.settings), "the gate's hooks, taken out")
    else:
        settings = host_settings.with_hooks(name, file.settings, _tools_folder(name, project, folder))
        planned = file.edits(settings, "the gate's start, pre-tool and stop hooks")
        setup.notes += [_NOTES[name]] if planned and name in _NOTES else []
        if file.settings.get("disableAllHooks"):
            setup.notes.append(f"{file.name} sets disableAllHooks, so the gate's hooks will not run")
        if name == "codex" and (project.root / "AGENTS.override.md").exists():
            setup.notes.append(
                "Codex reads AGENTS.override.md instead of AGENTS.md: copy the Definition of Done there"
            )
    return planned + (claude_edits(folder, project.root, remove=remove) if name == "claude" else [])


def _folder_with_signs(project: Project, name: str) -> Path | None:
    folders = (project.root, project.git.top)
    return next((f for f in folders if any((f / sign).exists() for sign in KNOWN[name].signs)), None)


def _tools_folder(name: str, project: Project, folder: Path) -> str | None:
    """Where the gate lives in the project's own environment, which a host does not have on its PATH."""
    tools = Path(sys.prefix).resolve() / "bin"
    if not (tools.is_relative_to(project.git.top) and (tools / "gate").exists()):
        return None
    anchor = KNOWN[name].folder
    relative = os.path.relpath(tools, project.git.top if anchor.startswith("$(git") else folder)
    return f"{anchor}/{relative}" if re.fullmatch(r"[\w./ -]+", relative) else None


class _SettingsFile:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self._content = content_of(path) or b""
        self._text = files.decode(self._content, name, _MAX_BYTES)
        self.settings: Settings = parse_json(self._text, name) if self._text.strip() else {}
        if fault := host_settings.misshapen(self.settings):
            raise BadRequest(fault, file=name, why=_WHY, fix="Correct the file, then run `gate init` again.")

    def edits(self, settings: Settings, summary: str) -> list[Edit]:
        if settings == self.settings:
            return []
        if settings.keys() <= {"version"} and not self.path.is_symlink():
            return [Edit(self.path, None, summary)]
        if not self.settings:
            return [Edit(self.path, new_json(self.path.parent, json.dumps(settings, indent=2)), summary)]
        editor = JsonEditor(self._text)
        editor.update((), dict.fromkeys(self.settings, REMOVE) | settings)
        content = encode_like(self._content, editor.result())
        return [Edit(self.path, edited_json(self.path.parent, self._content, content), summary)]
