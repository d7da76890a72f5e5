"""OpenCode has no hook settings, so it gets a plugin that calls the hooks."""

import json
from pathlib import Path

from gate.init.edits import text_of
from gate.init.planned import Edit

_PLUGIN = Path(__file__).with_name("opencode_plugin.js")
_SUMMARY = "a plugin that calls the gate's start, pre-tool and stop hooks"


def plugin_edits(path: Path, tools_folder: str | None, server: list[str] | None) -> list[Edit]:
    """A plugin that is there already stays as its owner left it."""
    if path.exists():
        return []
    source = _PLUGIN.read_text()
    for name, value in (("toolsFolder", tools_folder), ("mcpServer", server)):
        source = source.replace(f"const {name} = null;", f"const {name} = {json.dumps(value)};")
    return [Edit(path, source.encode(), _SUMMARY)]


def plugin_removal(path: Path) -> list[Edit]:
    return [Edit(path, None, f"{_SUMMARY}, taken out")] if is_our_plugin(path) else []


def is_our_plugin(path: Path) -> bool:
    return text_of(path).startswith(_PLUGIN.read_text().partition("\n")[0])
