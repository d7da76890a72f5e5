"""A coding agent as the judge: headless, in an empty folder, with no tools and no hooks."""

import json
import shlex
import shutil
import tempfile
from pathlib import Path

from gate.engine import environment
from gate.review.judges import command
from gate.review.judges.command import unreachable
from gate.review.judges.settings import Settings

_ARGUMENTS = {
    "claude": (
        *(
            "-p",
            "--output-format",
            "json",
            "--tools",
            "",
            "--disallowedTools",
            "mcp__*",
            "--strict-mcp-config",
        ),
        *("--settings", '{"disableAllHooks":true}', "--no-session-persistence"),
    ),
    "codex": (
        *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *("-c", "features.hooks=false", "-c", "features.shell_tool=false", "-c", 'web_search="disabled"'),
    ),
    "gemini": ("--output-format", "json", "-p", "Do what the text above asks."),
}
_GEMINI_SETTINGS = {"tools": {"core": []}, "hooksConfig": {"enabled": False}, "mcp": {"allowed": ["none"]}}
# With these, Claude Code takes itself for a part of the author's conversation, or refuses to start.
_AUTHORS_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR")


def ask(settings: Settings, prompt: str) -> str:
    # Without the project's own tools on PATH, or the work could bring a program of that name.
    agent, env = str(settings.agent), environment.inherited()
    if shutil.which(agent, path=env.get("PATH")) is None:
        raise unreachable(
            f"the judge {agent} is not installed", "Install it, or correct review.agent in gate.yaml."
        )
    arguments = [agent, *_ARGUMENTS[agent], *(("--model", settings.model) if settings.model else ())]
    env = {name: value for name, value in env.items() if name not in _AUTHORS_VARIABLES}
    with tempfile.TemporaryDirectory(prefix="gate-judge-") as name:
        folder = Path(name)
        if agent == "codex":
            arguments.append("-")
        if agent == "gemini":
            (folder / ".gemini").mkdir()
            (folder / ".gemini" / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
            env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        output = command.ask(agent, shlex.join(arguments), prompt, folder, env, settings.timeout)
    return _unwrapped(agent, output)


def _unwrapped(agent: str, output: str) -> str:
    try:
        envelope = json.loads(output)
    except (ValueError, RecursionError):
        return output
    # With `verbose` in its settings, Claude Code prints every message, the result last.
    envelope = envelope[-1] if isinstance(envelope, list) and envelope else envelope
    if not isinstance(envelope, dict):
        return output
    if envelope.get("is_error") or envelope.get("error"):
        cause = envelope.get("error") or envelope.get("result") or envelope.get("subtype")
        fix = f"Run {agent} by hand to see what it needs, such as a login."
        raise unreachable(f"the judge {agent} reported an error", fix, str(cause)[:1000])
    reply = envelope.get("structured_output") or envelope.get("result") or envelope.get("response")
    return output if reply is None else reply if isinstance(reply, str) else json.dumps(reply)
