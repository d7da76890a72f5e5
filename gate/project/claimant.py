"""Who is asking."""

import os

from gate.system.git import Git

# What each host exports to the commands that its agent runs. Others imitate Claude Code, so it is last.
_AGENT_VARIABLES = {
    "codex": ("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"),
    "cursor": ("CURSOR_AGENT",),
    "gemini": ("GEMINI_CLI", "GEMINI_SESSION_ID"),
    "copilot": ("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
    "opencode": ("OPENCODE",),
    "claude": ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
}
_CONVERSATION_VARIABLES = (
    *("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_SESSION_ID", "COPILOT_AGENT_SESSION_ID"),
)


def current_agent() -> str | None:
    known = (agent for agent, names in _AGENT_VARIABLES.items() if any(map(os.environ.get, names)))
    return os.environ.get("GATE_AGENT") or next(known, None)


def claimant(git: Git) -> dict[str, str | None]:
    return {
        "user": os.environ.get("GIT_AUTHOR_NAME") or git.maybe("config", "user.name"),
        "agent": current_agent(),
        "conversation": next(filter(None, map(os.environ.get, _CONVERSATION_VARIABLES)), None),
    }
