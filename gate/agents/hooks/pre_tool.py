"""Before a tool call. This module only picks out, cheaply, the few calls that deserve a closer look."""

import os

from gate.agents.hooks.payload import Payload, Reply, first_text

# As in the store, which is too slow to import here. A test holds them equal.
LIST_NAMES = ("feature_list.json", "feature-list.json", "features.json", "prd.json")
LEDGER = ".gate/ledger"
CONFIG_NAME = "gate.yaml"

PATH_KEYS = ("file_path", "path", "filePath", "target_file", "notebook_path")
_READING_TOOLS = ("read", "read_file", "view", "grep", "glob")
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")

_APPROVAL = """\
ERROR  `gate approve` is for a person, in their own terminal
WHY    An approval is a person's decision about an agent's work.
FIX    Give the user the exact command to run, and go on with other features: gate status"""


def pre_tool(payload: Payload) -> Reply:
    reason = _objection(payload)
    if reason is None:
        return {}
    from gate.agents.hooks.replies import deny

    return deny(payload, reason)


def _objection(payload: Payload) -> str | None:
    tool, arguments = payload.tool.lower(), payload.arguments
    if tool in _READING_TOOLS:
        return None
    folder = payload.folders[0]
    command = _command(arguments)
    if "*** Begin Patch" in command and (
        "patch" in tool or command.lstrip().startswith(("***", "apply_patch"))
    ):
        names = [
            line.partition(":")[2] for line in command.split("\n") if line.strip().startswith(_PATCH_HEADERS)
        ]
        if any(_may_be_guarded(folder, name.strip()) for name in names):
            from gate.agents.hooks.judge_edit import objection_to
            from gate.agents.hooks.patch import patch_changes

            return objection_to(patch_changes(command, folder))
        return None
    if "approve" in command:
        from gate.agents.hooks.shell import calls_approve

        if calls_approve(command):
            return _APPROVAL
    name = first_text(arguments, *PATH_KEYS)
    if name and _may_be_guarded(folder, name):
        from gate.agents.hooks.edits import tool_changes
        from gate.agents.hooks.judge_edit import objection_to

        return objection_to(tool_changes(tool, arguments, os.path.join(folder, name)))
    return None


def _command(arguments: dict[str, object]) -> str:
    words = arguments.get("command")
    if isinstance(words, list):
        import shlex

        return shlex.join(map(str, words))
    return first_text(arguments, "command", "cmd", "input", "patch") or ""


def _may_be_guarded(folder: str, name: str) -> bool:
    """A ledger's file, or one that has a list's name, is linked from one, or is named in a gate.yaml."""
    path = os.path.realpath(os.path.join(folder, name))
    base = os.path.basename(path)
    if f"/{LEDGER}/" in f"{path.lower()}/" or base.lower() in LIST_NAMES:
        return True
    for parent in {*_upwards(os.path.dirname(path)), *_upwards(os.path.realpath(folder))}:
        if _names_as_list(f"{parent}/{CONFIG_NAME}", base):
            return True
        links = filter(os.path.islink, (f"{parent}/{list_name}" for list_name in LIST_NAMES))
        if path in map(os.path.realpath, links):
            return True
    return False


def _names_as_list(config: str, base: str) -> bool:
    try:
        with open(config, "rb") as file:
            # Without its zero bytes, UTF-16 reads as ASCII.
            content = file.read(1 << 20).replace(b"\0", b"")
    except OSError:
        return False
    return b"list" in content and os.fsencode(base) in content


def _upwards(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[:depth]) for depth in range(2, len(parts) + 1)]
