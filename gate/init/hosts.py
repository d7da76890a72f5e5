"""`gate init --agent`: the edits that install the gate in a coding agent, or take it out."""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gate.init import host_settings, mcp_settings
from gate.init.claude import claude_edits
from gate.init.edits import content_of
from gate.init.host_settings import GIT_TOP, KNOWN, Settings, has_hooks
from gate.init.opencode import is_our_plugin, plugin_edits, plugin_removal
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
_HOOKS = "the gate's start, pre-tool and stop hooks"
_NO_MCP = (
    "MCP was not set up, as its SDK is missing: install the gate with its `mcp` extra, then run this again"
)


def host_edits(names: Sequence[str], project: Project, setup: Setup, *, remove: bool) -> list[Edit]:
    """With no names, the hosts that the repository shows signs of."""
    planned = []
    for name in dict.fromkeys(names) or [name for name in KNOWN if _folder_with_signs(project, name)]:
        try:
            planned += _removal(name, project) if remove else _installation(name, project, setup)
            if name == "claude":
                planned += claude_edits(_folder_for(project, name), project.root, remove=remove)
        except BadRequest as refusal:
            problem = replace(refusal.problem, why=_WHY)
            if names:
                raise BadRequest.of(problem) from None
            setup.notes.append(f"{name} was passed over: {problem.headline}. {problem.fix}")
    return planned


def installed_hosts(project: Project) -> list[str]:
    """Those whose settings call the gate's hooks."""
    found = []
    for name, host in KNOWN.items():
        path = _folder_for(project, name) / host.settings
        with suppress(BadRequest):
            if (
                is_our_plugin(path)
                if name == "opencode"
                else has_hooks(_SettingsFile(path, project).settings)
            ):
                found.append(name)
    return found


def _installation(name: str, project: Project, setup: Setup) -> list[Edit]:
    host, folder = KNOWN[name], _folder_for(project, name)
    tools = _tools_folder(project, project.git.top)
    server = mcp_settings.server_command(tools)
    if name == "opencode":
        planned = plugin_edits(folder / host.settings, tools, server)
    else:
        file = _SettingsFile(folder / host.settings, project)
        beside = tools if host.folder == GIT_TOP else _tools_folder(project, folder)
        settings = host_settings.with_hooks(name, file.settings, beside and f"{host.folder}/{beside}")
        if server and host.servers == host.settings:
            planned = file.edits(mcp_settings.with_server(settings, server), f"{_HOOKS}, and its MCP server")
        else:
            planned = file.edits(settings, _HOOKS) + _server_edits(
                folder / host.servers, server, project, setup
            )
        if file.settings.get("disableAllHooks"):
            setup.notes.append(f"{file.name} sets disableAllHooks, so the gate's hooks will not run")
    if planned:
        setup.notes += [host.needs] if server else [host.needs, _NO_MCP]
    if name == "codex" and (project.root / "AGENTS.override.md").exists():
        setup.notes.append(
            "Codex reads AGENTS.override.md instead of AGENTS.md: copy the Definition of Done there"
        )
    return planned


def _server_edits(path: Path, server: list[str] | None, project: Project, setup: Setup) -> list[Edit]:
    """The hooks work without MCP, so a file that cannot take the server holds up nothing else."""
    if server is None:
        return []
    try:
        if path.suffix == ".toml":
            return mcp_settings.codex_edits(path, os.path.relpath(path, project.root), server)
        file = _SettingsFile(path, project)
        return file.edits(mcp_settings.with_server(file.settings, server), mcp_settings.SUMMARY)
    except BadRequest as refusal:
        setup.notes.append(f"MCP was not set up: {refusal.problem.headline}. {refusal.problem.fix}")
        return []


def _removal(name: str, project: Project) -> list[Edit]:
    host, folder = KNOWN[name], _folder_for(project, name)
    if name == "opencode":
        return plugin_removal(folder / host.settings)
    file = _SettingsFile(folder / host.settings, project)
    settings = mcp_settings.without_server(host_settings.without_hooks(file.settings))
    planned = file.edits(settings, "the gate's hooks, taken out")
    if name == "codex":
        planned += mcp_settings.codex_removal(folder / host.servers)
    elif host.servers != host.settings:
        with suppress(BadRequest):
            file = _SettingsFile(folder / host.servers, project)
            planned += file.edits(
                mcp_settings.without_server(file.settings), f"{mcp_settings.SUMMARY}, taken out"
            )
    return planned


def _folder_for(project: Project, name: str) -> Path:
    return project.git.top if name == "copilot" else _folder_with_signs(project, name) or project.root


def _folder_with_signs(project: Project, name: str) -> Path | None:
    folders = (project.root, project.git.top)
    return next((f for f in folders if any((f / sign).exists() for sign in KNOWN[name].signs)), None)


def _tools_folder(project: Project, start: Path) -> str | None:
    """Where the gate lives in the project's own environment, which a host does not have on its PATH."""
    tools = Path(sys.prefix).resolve() / "bin"
    if not (tools.is_relative_to(project.git.top) and (tools / "gate").exists()):
        return None
    relative = os.path.relpath(tools, start)
    return relative if re.fullmatch(r"[\w./ -]+", relative) else None


class _SettingsFile:
    def __init__(self, path: Path, project: Project) -> None:
        name = os.path.relpath(path, project.root)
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
