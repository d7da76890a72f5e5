"""Putting the gate's hooks into a host's settings, and taking them out, as plain data."""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

Settings = dict[str, Any]

_SECONDS = {"start": 30, "pre-tool": 10, "stop": 60}
_NOT_INSTALLED = '{"systemMessage": "gate: the command was not found, so this turn is unverified"}'
_ADDED_CONTEXT = "Installed by gate init, together with AGENTS.md in context.fileName"
_CALL = re.compile(r"\bgate['\"]? hook (start|pre-tool|stop)\b")
_ONLY_A_CALL = re.compile(rf"[^;&|]*{_CALL.pattern}[^;&|]*(?:\|\| (?:echo '[^']*'|true))?")


class Host(NamedTuple):
    settings: str
    signs: tuple[str, ...]
    events: Mapping[str, str]
    """The host's event to our hook."""
    folder: str
    """Shell text for the folder that holds the settings."""
    tools: str | None = None
    """The matcher, for a host that puts handlers in groups."""


_CLAUDE_EVENTS = {"SessionStart": "start", "PreToolUse": "pre-tool", "Stop": "stop"}
_GIT_TOP = "$(git rev-parse --show-toplevel)"
KNOWN = {
    "claude": Host(
        ".claude/settings.json",
        (".claude", "CLAUDE.md"),
        _CLAUDE_EVENTS,
        "$CLAUDE_PROJECT_DIR",
        "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell",
    ),
    "codex": Host(".codex/hooks.json", (".codex",), _CLAUDE_EVENTS, _GIT_TOP, "Bash|apply_patch|Edit|Write"),
    "cursor": Host(
        ".cursor/hooks.json",
        (".cursor", ".cursorrules"),
        {"sessionStart": "start", "preToolUse": "pre-tool", "afterAgentResponse": "stop", "stop": "stop"},
        "$CURSOR_PROJECT_DIR",
    ),
    "gemini": Host(
        ".gemini/settings.json",
        (".gemini", "GEMINI.md"),
        {"SessionStart": "start", "BeforeTool": "pre-tool", "AfterAgent": "stop"},
        "$GEMINI_PROJECT_DIR",
        "run_shell_command|write_file|replace",
    ),
    "copilot": Host(
        ".github/hooks/gate.json",
        tuple(
            f".github/{name}"
            for name in (
                "copilot-instructions.md",
                "copilot",
                "instructions",
                "hooks",
                "workflows/copilot-setup-steps.yml",
            )
        ),
        {"sessionStart": "start", "preToolUse": "pre-tool", "agentStop": "stop"},
        _GIT_TOP,
    ),
}


def misshapen(settings: Any) -> str | None:
    """What keeps the hooks from being merged into these settings."""
    if not isinstance(settings, dict):
        return "is not a JSON object"
    for key in ("hooks", "context"):
        if not isinstance(settings.get(key, {}), dict):
            return f'"{key}" is not an object'
    ours = {event for host in KNOWN.values() for event in host.events}
    wrong = (
        event
        for event, value in settings.get("hooks", {}).items()
        if event in ours and not isinstance(value, list)
    )
    return next((f'"hooks.{event}" is not an array' for event in wrong), None)


def with_hooks(name: str, settings: Settings, tools_folder: str | None) -> Settings:
    """A hook that is there already stays as its owner left it. `tools_folder` is added to PATH."""
    host, result = KNOWN[name], deepcopy(settings)
    if host.tools is None:
        result.setdefault("version", 1)
    hooks = result.setdefault("hooks", {})
    added_context = name == "gemini" and _read_agents_file(result)
    for event, hook in host.events.items():
        entries = hooks.setdefault(event, [])
        if any(_CALL.search(_command_of(handler)) for entry in entries for handler in _handlers(entry)):
            continue
        handler = _handler(name, hook, _command(name, hook, tools_folder))
        if added_context and hook == "start":
            handler["description"] = _ADDED_CONTEXT
        matcher = {"matcher": host.tools} if hook == "pre-tool" else {}
        entries.append({**matcher, "hooks": [handler]} if host.tools else handler)
    return result


def without_hooks(settings: Settings) -> Settings:
    result = deepcopy(settings)
    hooks = result.get("hooks", {})
    for event, entries in list(hooks.items()):
        ours = (
            [h for entry in entries for h in _handlers(entry) if _is_ours(h)]
            if isinstance(entries, list)
            else []
        )
        if not ours:
            continue
        if any(handler.get("description") == _ADDED_CONTEXT for handler in ours):
            _forget_agents_file(result)
        hooks[event] = [rest for entry in entries for rest in _without(entry, ours)]
        if not hooks[event]:
            del hooks[event]
    if settings.get("hooks") and not hooks:
        del result["hooks"]
    return result


def _command(name: str, hook: str, tools_folder: str | None) -> str:
    """Copilot and Gemini read "command not found" as a refusal, so that too must end in an answer."""
    path = f'PATH="$PATH:{tools_folder}" ' if tools_folder else ""
    fallback = _NOT_INSTALLED if hook == "stop" and KNOWN[name].tools else "{}"
    return f"{path}gate hook {hook} || echo '{fallback}'"


def _handler(name: str, hook: str, command: str) -> Settings:
    seconds = _SECONDS[hook]
    if name == "cursor":
        return {"command": command, "timeout": seconds}
    if name == "gemini":
        return {"name": f"gate-{hook}", "type": "command", "command": command, "timeout": seconds * 1000}
    return {"type": "command", "command": command, "timeoutSec" if name == "copilot" else "timeout": seconds}


def _handlers(entry: Any) -> list[Any]:
    group = entry.get("hooks") if isinstance(entry, dict) else None
    return group if isinstance(group, list) else [entry]


def _command_of(handler: Any) -> str:
    return str(handler.get("command") or handler.get("bash")) if isinstance(handler, dict) else ""


def _is_ours(handler: Any) -> bool:
    """Not a command of the user's that does something else besides."""
    return _ONLY_A_CALL.fullmatch(_command_of(handler)) is not None


def _without(entry: Any, ours: list[Any]) -> list[Any]:
    handlers = _handlers(entry)
    kept = [handler for handler in handlers if handler not in ours]
    return [entry] if kept == handlers else [entry | {"hooks": kept}] if kept else []


def _context_files(settings: Settings) -> list[Any]:
    names = settings.get("context", {}).get("fileName", "GEMINI.md")
    return names if isinstance(names, list) else [names]


def _read_agents_file(settings: Settings) -> bool:
    """Whether that was news to Gemini."""
    names = _context_files(settings)
    if "AGENTS.md" not in names:
        settings.setdefault("context", {})["fileName"] = [*names, "AGENTS.md"]
    return "AGENTS.md" not in names


def _forget_agents_file(settings: Settings) -> None:
    names = [name for name in _context_files(settings) if name != "AGENTS.md"]
    context = settings.setdefault("context", {})
    context["fileName"] = names
    if names in ([], ["GEMINI.md"]):
        del context["fileName"]
    if not context:
        del settings["context"]
