"""Putting the gate's hooks into a host's settings, and taking them out, as plain data."""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

Settings = dict[str, Any]

_SECONDS = {"start": 30, "pre-tool": 10, "stop": 60}
_NOT_INSTALLED = '{"systemMessage": "gate: the command was not found, so this turn is unverified"}'
_SAY_NOT_INSTALLED = f"echo '{_NOT_INSTALLED}'"
# Claude Code quotes the whole command to the model with every send-back, so this one asserts nothing.
_SAY_EXIT_CODE = """printf '{"systemMessage": "gate hook stop exited %s"}' $?"""
_ADDED_CONTEXT = "Installed by gate init, together with AGENTS.md in context.fileName"
_CALL = re.compile(r"\bgate['\"]? hook (start|pre-tool|stop)\b")
_ONLY_A_CALL = re.compile(
    rf"[^;&|]*{_CALL.pattern}[^;&|]*(?:\|\| (?:echo '[^']*'|printf '[^']*' \$\?|true))?"
)


class Host(NamedTuple):
    settings: str
    signs: tuple[str, ...]
    needs: str
    """What a person must do before it runs the hooks."""
    events: Mapping[str, str]
    """The host's event to our hook."""
    folder: str
    """Shell text for the folder that holds the settings."""
    servers: str = ""
    """The file that names its MCP servers."""
    tools: str | None = None
    """The matcher, for a host that puts handlers in groups."""


GIT_TOP = "$(git rev-parse --show-toplevel)"
_CLAUDE_EVENTS = {"SessionStart": "start", "PreToolUse": "pre-tool", "Stop": "stop"}
_COPILOT_FILES = (
    "copilot-instructions.md",
    "copilot",
    "instructions",
    "hooks",
    "workflows/copilot-setup-steps.yml",
)
KNOWN = {
    "claude": Host(
        settings=".claude/settings.json",
        signs=(".claude", "CLAUDE.md"),
        needs="Start Claude Code in the folder that holds .claude/, not in a subfolder, and trust that folder. "
        "With -p, let it call the gate: --allowedTools 'Bash(gate *),mcp__gate'",
        events=_CLAUDE_EVENTS,
        folder="$CLAUDE_PROJECT_DIR",
        servers=".mcp.json",
        tools="Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell",
    ),
    "codex": Host(
        settings=".codex/hooks.json",
        signs=(".codex",),
        needs="Trust the project in Codex, and approve the hooks in /hooks; it skips them in silence until then. "
        "Its sandbox forbids sockets and commits, so claim through MCP there",
        events=_CLAUDE_EVENTS,
        folder=GIT_TOP,
        servers=".codex/config.toml",
        tools="Bash|apply_patch|Edit|Write",
    ),
    "cursor": Host(
        settings=".cursor/hooks.json",
        signs=(".cursor", ".cursorrules"),
        needs="Open the folder that holds .cursor/ in Cursor, and trust that workspace",
        events={
            "sessionStart": "start",
            "preToolUse": "pre-tool",
            "afterAgentResponse": "stop",
            "stop": "stop",
        },
        folder="$CURSOR_PROJECT_DIR",
        servers=".cursor/mcp.json",
    ),
    "gemini": Host(
        settings=".gemini/settings.json",
        signs=(".gemini", "GEMINI.md"),
        needs="Start Gemini CLI in the folder that holds .gemini/, not in a subfolder, and trust that folder. "
        "With -p, set GEMINI_CLI_TRUST_WORKSPACE=true, since --skip-trust runs no hook",
        events={"SessionStart": "start", "BeforeTool": "pre-tool", "AfterAgent": "stop"},
        folder="$GEMINI_PROJECT_DIR",
        servers=".gemini/settings.json",
        tools="run_shell_command|write_file|replace",
    ),
    "copilot": Host(
        settings=".github/hooks/gate.json",
        signs=tuple(f".github/{name}" for name in _COPILOT_FILES),
        needs="Trust the repository in Copilot CLI, which skips hooks in silence until then: list it under "
        "trustedFolders in ~/.copilot/config.json. --trust-folder works at its top, but not in a subfolder",
        events={"sessionStart": "start", "preToolUse": "pre-tool", "agentStop": "stop"},
        folder=GIT_TOP,
        servers=".github/mcp.json",
    ),
    "opencode": Host(
        settings=".opencode/plugins/gate.js",
        signs=(".opencode", "opencode.json", "opencode.jsonc"),
        needs="Restart OpenCode, so that it loads the plugin; --pure leaves plugins out",
        events={},
        folder=GIT_TOP,
    ),
}


def misshapen(settings: Any) -> str | None:
    """What keeps the hooks from being merged into these settings."""
    if not isinstance(settings, dict):
        return "is not a JSON object"
    for key in ("hooks", "context", "mcpServers"):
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
        if present := _calls_in(entries):
            if name == "claude":
                _renew_fallback(present)
            continue
        handler = _handler(name, hook, _command(name, hook, tools_folder))
        if added_context and hook == "start":
            handler["description"] = _ADDED_CONTEXT
        matcher = {"matcher": host.tools} if hook == "pre-tool" else {}
        entries.append({**matcher, "hooks": [handler]} if host.tools else handler)
    return result


def has_hooks(settings: Settings) -> bool:
    return any(
        _calls_in(entries) for entries in settings.get("hooks", {}).values() if isinstance(entries, list)
    )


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
    fallback = "echo '{}'"
    if hook == "stop" and KNOWN[name].tools:
        fallback = _SAY_EXIT_CODE if name == "claude" else _SAY_NOT_INSTALLED
    return f"{path}gate hook {hook} || {fallback}"


def _calls_in(entries: list[Any]) -> list[Settings]:
    return [
        handler for entry in entries for handler in _handlers(entry) if _CALL.search(_command_of(handler))
    ]


def _renew_fallback(handlers: list[Settings]) -> None:
    for handler in handlers:
        if _command_of(handler).endswith(_SAY_NOT_INSTALLED) and "command" in handler:
            handler["command"] = handler["command"].replace(_SAY_NOT_INSTALLED, _SAY_EXIT_CODE)


def _handler(name: str, hook: str, command: str) -> Settings:
    # Copilot's pre-tool hook also judges the end of an autopilot run.
    seconds = _SECONDS["stop" if (name, hook) == ("copilot", "pre-tool") else hook]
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
