"""Putting the gate's MCP server into a host's settings, and taking it out."""

import json
import re
import tomllib
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path

from gate.init.edits import appended, text_of, without
from gate.init.host_settings import GIT_TOP, Settings
from gate.init.planned import Edit
from gate.system.errors import BadRequest

SUMMARY = "the gate's MCP server"

_SERVE = ("mcp", "--text-only")
# Without `required` the first requests may lack the tools, and without approval `codex exec` cancels `done`.
_CODEX_TABLE = """\
# Written by gate init.
[mcp_servers.gate]
command = {command}
args = {arguments}
required = true
default_tools_approval_mode = "approve"
"""
_CODEX_PASSAGE = re.compile(r"# Written by gate init\.\n\[mcp_servers\.gate\]\n(?:\w+ = .*\n?)*")


def server_command(tools_folder: str | None) -> list[str] | None:
    """None where the server could not start. `tools_folder` is relative to the top of the repository."""
    if find_spec("mcp") is None:
        return None
    if tools_folder is None:
        return ["gate", *_SERVE]
    return ["sh", "-c", f'PATH="$PATH:{GIT_TOP}/{tools_folder}"; exec gate {" ".join(_SERVE)}']


def with_server(settings: Settings, command: list[str]) -> Settings:
    """A server of that name stays as its owner left it."""
    result = deepcopy(settings)
    result.setdefault("mcpServers", {}).setdefault("gate", {"command": command[0], "args": command[1:]})
    return result


def without_server(settings: Settings) -> Settings:
    """Only one that `gate init` wrote."""
    result = deepcopy(settings)
    server = result.get("mcpServers", {}).get("gate")
    arguments = server.get("args") if isinstance(server, dict) else None
    if isinstance(arguments, list) and " ".join(map(str, arguments)).endswith(" ".join(_SERVE)):
        del result["mcpServers"]["gate"]
        if not result["mcpServers"]:
            del result["mcpServers"]
    return result


def codex_edits(path: Path, name: str, command: list[str]) -> list[Edit]:
    text = text_of(path)
    table = _CODEX_TABLE.format(command=json.dumps(command[0]), arguments=json.dumps(command[1:]))
    try:
        servers = tomllib.loads(text).get("mcp_servers")
        if isinstance(servers, dict) and "gate" in servers:
            return []
        tomllib.loads(f"{text}\n{table}")
    except tomllib.TOMLDecodeError as error:
        raise BadRequest(
            f"cannot take the table [mcp_servers.gate]: {error}",
            file=name,
            why="Codex would not start with it.",
            fix="Correct the file, or add that table yourself. Then run `gate init` again.",
        ) from None
    return [appended(path, table, SUMMARY)]


def codex_removal(path: Path) -> list[Edit]:
    return without(path, _CODEX_PASSAGE, f"{SUMMARY}, taken out")
