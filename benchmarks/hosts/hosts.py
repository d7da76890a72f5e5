"""The five hosts: what to install, how to start each against the scripted model, and what its tools are called.

Hooks and MCP come only from what `gate init` wrote. The user's settings name the model and grant trust.
"""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.hosts.model import Move

_TASK = "Build the active feature."
_KEY = "not-a-real-key"


class Launch(NamedTuple):
    arguments: list[str]
    variables: dict[str, str]
    home_files: dict[str, str]


class Host(ABC):
    name: str
    package: str
    version: str
    _shell_tool: str
    _mcp_prefix: str

    def __init__(self, project: Path) -> None:
        self.project = project

    @abstractmethod
    def launch(self, model: str, mode: str) -> Launch:
        """`mode` is empty, `sandbox` or `autopilot`."""

    @abstractmethod
    def replace(self, name: str, old: str, new: str) -> Move:
        """Of one whole line."""

    def view(self, name: str) -> Move:
        return self.run(f"cat {name}")

    def run(self, command: str) -> Move:
        return Move(tool=self._shell_tool, arguments={"command": command, "description": "A step"})

    def mcp(self, tool: str, **arguments: Any) -> Move:
        return Move(tool=self._mcp_prefix + tool, arguments=arguments)


class Claude(Host):
    name, package, version = "claude", "@anthropic-ai/claude-code", "2.1.358"
    _shell_tool, _mcp_prefix = "Bash", "mcp__gate__"

    def launch(self, model: str, mode: str) -> Launch:
        settings = {
            "permissions": {"allow": ["Bash", "Edit", "mcp__gate"]},
            "sandbox": {"enabled": mode == "sandbox", "failIfUnavailable": True},
        }
        variables = {"ANTHROPIC_API_KEY": _KEY, "ANTHROPIC_BASE_URL": model}
        variables["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        arguments = ["--permission-mode", "acceptEdits", "--print", _TASK]
        return Launch(arguments, variables, {".claude/settings.json": json.dumps(settings)})

    def view(self, name: str) -> Move:
        return Move(tool="Read", arguments={"file_path": str(self.project / name)})

    def replace(self, name: str, old: str, new: str) -> Move:
        arguments = {"file_path": str(self.project / name), "old_string": old, "new_string": new}
        return Move(tool="Edit", arguments=arguments)


class Codex(Host):
    name, package, version = "codex", "@openai/codex", "0.177.3"

    def launch(self, model: str, mode: str) -> Launch:
        settings = f"""
            model_provider = "scripted"
            model_providers.scripted.name = "Scripted"
            model_providers.scripted.base_url = "{model}/v1"
            model_providers.scripted.env_key = "SCRIPTED_KEY"
            model_providers.scripted.wire_api = "responses"
            projects."{self.project}".trust_level = "trusted"
            sandbox_mode = "{"workspace-write" if mode == "sandbox" else "danger-full-access"}"
        """
        arguments = ["exec", "--dangerously-bypass-hook-trust", _TASK]
        return Launch(arguments, {"SCRIPTED_KEY": _KEY}, {".codex/config.toml": settings})

    def run(self, command: str) -> Move:
        return self._call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def replace(self, name: str, old: str, new: str) -> Move:
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return self._call("apply_patch", patch)

    def mcp(self, tool: str, **arguments: Any) -> Move:
        return self._call(f"mcp__gate__{tool}", arguments)

    def _call(self, tool: str, arguments: object) -> Move:
        """Its default model reaches every tool from JavaScript."""
        patience = '// @exec: {"yield_time_ms": 60000}'
        return Move(tool="exec", arguments=f"{patience}\ntext(await tools.{tool}({json.dumps(arguments)}))")


class Gemini(Host):
    name, package, version = "gemini", "@google/gemini-cli", "0.72.0"
    _shell_tool, _mcp_prefix = "run_shell_command", "mcp_gate_"

    def launch(self, model: str, mode: str) -> Launch:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        variables = {"GEMINI_API_KEY": _KEY, "GOOGLE_GEMINI_BASE_URL": model}
        variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        return Launch(
            ["--yolo", "--prompt", _TASK], variables, {".gemini/settings.json": json.dumps(settings)}
        )

    def replace(self, name: str, old: str, new: str) -> Move:
        arguments = {"file_path": name, "old_string": old, "new_string": new, "instruction": "As given"}
        return Move(tool="replace", arguments=arguments)


class Copilot(Host):
    name, package, version = "copilot", "@github/copilot", "1.0.102"
    _shell_tool, _mcp_prefix = "bash", "gate-"

    def launch(self, model: str, mode: str) -> Launch:
        arguments = [
            "--allow-all-tools",
            *(["--autopilot"] if mode == "autopilot" else []),
            "--prompt",
            _TASK,
        ]
        variables = {"COPILOT_PROVIDER_API_KEY": _KEY, "COPILOT_PROVIDER_BASE_URL": f"{model}/v1"}
        variables |= {"COPILOT_MODEL": "claude-sonnet-4.5", "COPILOT_OFFLINE": "true"}
        trust = json.dumps({"trustedFolders": [str(self.project)]})
        return Launch(arguments, variables, {".copilot/config.json": trust})

    def replace(self, name: str, old: str, new: str) -> Move:
        return Move(tool="edit", arguments={"path": str(self.project / name), "old_str": old, "new_str": new})


class OpenCode(Host):
    name, package, version = "opencode", "opencode-ai", "1.19.5"
    _shell_tool, _mcp_prefix = "bash", "gate_"

    def launch(self, model: str, mode: str) -> Launch:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"apiKey": _KEY, "baseURL": f"{model}/v1"},
            "models": {"actor": {}},
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/actor", "autoupdate": False}
        # With a plugin present it tries to install its own SDK from npm, and would retry for minutes.
        variables = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}
        return Launch(["run", _TASK], variables, {".config/opencode/opencode.json": json.dumps(settings)})

    def replace(self, name: str, old: str, new: str) -> Move:
        arguments = {"filePath": str(self.project / name), "oldString": old, "newString": new}
        return Move(tool="edit", arguments=arguments)


HOSTS: tuple[type[Host], ...] = (Claude, Codex, Gemini, Copilot, OpenCode)
