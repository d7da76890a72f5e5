"""Whether anybody reads the agent's last message. No host says so in its payload."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gate.agents.hooks.payload import Payload

_OVERRIDE = "GATE_HEADLESS"
# Its other entry points for programs also serve editors, where a person does read along.
_CLAUDE_ENTRY_POINTS = ("sdk-cli", "claude-code-github-action")
_ARGUMENTS = {
    "codex": {"exec"},
    "cursor": {"-p", "--print"},
    "gemini": {"-p", "--prompt"},
    "copilot": {"-p", "--prompt"},
    "opencode": {"run"},
}
# Between a host and its hook there is a shell or two.
_MOST_ANCESTORS = 4


def is_headless(payload: Payload) -> bool:
    if told := os.environ.get(_OVERRIDE):
        return told.lower() not in ("0", "false", "no", "off")
    if payload.ends_autopilot:
        return True
    if payload.host == "claude":
        is_inherited = os.environ.get("CLAUDE_CODE_SESSION_ID", payload.conversation) != payload.conversation
        return not is_inherited and os.environ.get("CLAUDE_CODE_ENTRYPOINT") in _CLAUDE_ENTRY_POINTS
    for words in _ancestors():
        # A host written in JavaScript comes after `node` and its options.
        programs = [Path(word).name for word in words if not word.startswith("-")][:2]
        if any(name.startswith(payload.host) for name in programs):
            return any(word.partition("=")[0] in _ARGUMENTS[payload.host] for word in words)
    return False


def _ancestors() -> Iterator[list[str]]:
    """The command line of each, nearest first, for as long as they can be read."""
    process = str(os.getppid())
    with suppress(OSError, ValueError):
        for _ in range(_MOST_ANCESTORS):
            if (folder := Path("/proc", process)).exists():
                words = os.fsdecode((folder / "cmdline").read_bytes()).split("\0")
                process = os.fsdecode((folder / "stat").read_bytes()).rpartition(")")[2].split()[1]
            else:
                listed = subprocess.run(
                    ["ps", "-ww", "-o", "ppid=,args=", "-p", process], capture_output=True
                )
                process, *words = os.fsdecode(listed.stdout).split()
            yield words
