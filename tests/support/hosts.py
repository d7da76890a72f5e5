"""Each host's side of the hooks, as its documentation describes it."""

import itertools
import json
import subprocess

HOSTS = ("claude", "codex", "cursor", "gemini", "copilot")
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/gate.json",
}
EVENTS = {
    "claude": {"start": "SessionStart", "pre-tool": "PreToolUse", "stop": "Stop"},
    "codex": {"start": "SessionStart", "pre-tool": "PreToolUse", "stop": "Stop"},
    "cursor": {"start": "sessionStart", "pre-tool": "preToolUse", "stop": "stop"},
    "gemini": {"start": "SessionStart", "pre-tool": "BeforeTool", "stop": "AfterAgent"},
    "copilot": {"start": "sessionStart", "pre-tool": "preToolUse", "stop": "agentStop"},
}
_SHELL_TOOLS = {"cursor": "Shell", "gemini": "run_shell_command", "copilot": "bash"}
_ticks = itertools.count(1)


class Host:
    """One conversation. With `installed`, it runs the commands that the host's settings name."""

    def __init__(self, name, project, *, folder=".", conversation="talk-1", installed=False):
        self.name, self.project, self.conversation, self.installed = name, project, conversation, installed
        self.cwd = (project.root / folder).resolve()
        self.retries = 0

    def start(self):
        reply = self.send("start", {"source": "startup"})
        if self.name == "cursor":
            return reply["additional_context"]
        return (reply if self.name == "copilot" else reply["hookSpecificOutput"])["additionalContext"]

    def shell(self, command):
        """The reason for a denial, or None."""
        return self.tool(_SHELL_TOOLS.get(self.name, "Bash"), {"command": command})

    def edit(self, name, old, new):
        path = str(self.project.root / name)
        if self.name == "codex":
            line = next(line for line in self.project.read(name).splitlines() if old in line)
            added = "".join(f"+{row}\n" for row in line.replace(old, new).splitlines())
            patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{line}\n{added}*** End Patch\n"
            return self.tool("apply_patch", {"command": patch})
        if self.name == "copilot":
            return self.tool("edit", {"path": path, "old_str": old, "new_str": new})
        if self.name == "cursor":
            return self.write(name, self.project.read(name).replace(old, new, 1))
        tool = "replace" if self.name == "gemini" else "Edit"
        return self.tool(tool, {"file_path": path, "old_string": old, "new_string": new})

    def write(self, name, content):
        return self.tool("Write", {"file_path": str(self.project.root / name), "content": content})

    def tool(self, tool, arguments):
        if self.name == "copilot":
            reply = self.send("pre-tool", {"toolName": tool, "toolArgs": json.dumps(arguments)})
        else:
            reply = self.send("pre-tool", {"tool_name": tool, "tool_input": arguments, "cwd": str(self.cwd)})
        if reply == {}:
            return None
        verdict, reason = {
            "cursor": ("permission", "agent_message"),
            "gemini": ("decision", "reason"),
        }.get(self.name, ("permissionDecision", "permissionDecisionReason"))
        answer = reply["hookSpecificOutput"] if self.name in ("claude", "codex") else reply
        assert answer[verdict] == "deny"
        return answer[reason]

    def stop(self, message, **more):
        """The reason for being sent back, or None. `self.reply` has the whole answer."""
        self.reply = self.send("stop", self._stop_fields(message) | more)
        if self.name == "cursor":
            reason = self.reply.get("followup_message")
        else:
            assert self.reply.keys() <= {"decision", "reason", "systemMessage"}
            reason = self.reply["reason"] if self.reply.get("decision") in ("block", "deny") else None
        self.retries = self.retries + 1 if reason else 0
        return reason

    def send(self, hook, fields, event=None):
        event = event or EVENTS[self.name][hook]
        done = subprocess.run(
            ["sh", "-c", self._command(hook, event)],
            input=json.dumps(self._common(event) | fields).encode(),
            # Not the project: only the payload says where that is.
            cwd=self.project.env["HOME"],
            env=self.project.env,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        self.stderr = done.stderr.decode()
        return json.loads(done.stdout)

    def _command(self, hook, event):
        if not self.installed:
            return f"gate hook {hook}"
        entry = json.loads(self.project.read(SETTINGS[self.name]))["hooks"][event][-1]
        handler = entry["hooks"][-1] if "hooks" in entry else entry
        return handler.get("bash") or handler["command"]

    def _common(self, event):
        cwd, tick = str(self.cwd), next(_ticks)
        if self.name == "copilot":
            return {"sessionId": self.conversation, "timestamp": 1_790_000_000_000 + tick, "cwd": cwd}
        named = {"hook_event_name": event, "transcript_path": None}
        if self.name == "cursor":
            return named | {
                "conversation_id": self.conversation,
                "generation_id": f"g{tick}",
                "cursor_version": "2.4",
                "workspace_roots": [cwd],
            }
        return (
            named
            | {"session_id": self.conversation, "cwd": cwd}
            | {
                "codex": {"model": "m"} | ({} if event == "SessionStart" else {"turn_id": "t1"}),
                "gemini": {"timestamp": f"2026-12-01T09:00:00.{tick:06}Z"},
            }.get(self.name, {})
        )

    def _stop_fields(self, message):
        retry = {"stop_hook_active": self.retries > 0}
        if self.name == "cursor":
            assert self.send("stop", {"text": message}, "afterAgentResponse") == {}
            return {"status": "completed", "loop_count": self.retries}
        if self.name == "gemini":
            return retry | {"prompt": "Build it", "prompt_response": message}
        if self.name == "copilot":
            path = f"{self.project.env['HOME']}/events.jsonl"
            with open(path, "a") as file:  # noqa: PTH123
                for kind, content in (("user", "Go on"), ("assistant", message)):
                    print(json.dumps({"type": f"{kind}.message", "data": {"content": content}}), file=file)
            return retry | {"stopReason": "end_turn", "transcriptPath": path}
        return retry | {"last_assistant_message": message}
