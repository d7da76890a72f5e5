"""What a host sent, read the same way for all of them. Every key is optional, and may have any type."""

import json
import os
import time

Reply = dict[str, object]

_GEMINI_EVENTS = ("AfterAgent", "BeforeTool")


class OutOfTime(Exception):
    """Not TimeoutError: that is an OSError, which a reader of files would take for a missing one."""


class Payload:
    def __init__(self, fields: dict[str, object]) -> None:
        self.fields = fields
        self.received = time.time()
        self.event = self.text("hook_event_name")

    def text(self, *keys: str) -> str:
        """The first of these that is a string."""
        return first_text(self.fields, *keys) or ""

    @property
    def host(self) -> str:
        """Cursor and Copilot also run Claude Code's hooks, so only the payload can tell."""
        keys = self.fields.keys()
        if self.fields.get("host") == "opencode":
            return "opencode"
        if keys & {"cursor_version", "workspace_roots", "conversation_id"}:
            return "cursor"
        if "turn_id" in keys:
            return "codex"
        if "prompt_response" in keys or self.event in _GEMINI_EVENTS:
            return "gemini"
        if keys & {"sessionId", "toolName", "stopReason", "stop_reason"}:
            return "copilot"
        if "timestamp" in keys:
            return "gemini" if self.event == "SessionStart" and "transcript_path" in keys else "copilot"
        return "claude"

    @property
    def conversation(self) -> str:
        return self.text("conversation_id", "session_id", "sessionId")

    @property
    def folders(self) -> list[str]:
        """Where the agent works, most exact first."""
        roots = self.fields.get("workspace_roots")
        named = [self.text("cwd"), *(roots if isinstance(roots, list) else ())]
        return [folder for folder in named if folder and isinstance(folder, str)] or [os.curdir]

    @property
    def tool(self) -> str:
        return self.text("tool_name", "toolName")

    @property
    def ends_autopilot(self) -> bool:
        """Copilot's autopilot ends through a tool. It heeds a denial of that, and ignores the stop hook."""
        return self.tool == "task_complete"

    @property
    def arguments(self) -> dict[str, object]:
        """Of the tool call. Cursor's `beforeShellExecution` has its command at the top."""
        value = self.fields.get("tool_input", self.fields.get("toolArgs", self.fields))
        if isinstance(value, str):
            try:
                value = json.loads(value)
            except ValueError:
                return {"command": value}
        return value if isinstance(value, dict) else {"command": value}


def first_text(fields: dict[str, object], *keys: str) -> str | None:
    return next((value for key in keys if isinstance(value := fields.get(key), str)), None)
