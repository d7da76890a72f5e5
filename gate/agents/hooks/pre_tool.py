"""Before a tool call. This module only picks out, cheaply, the few calls that deserve a closer look."""

import os

from gate.agents.hooks.guarded import may_be_guarded
from gate.agents.hooks.payload import Payload, Reply, first_text

PATH_KEYS = ("file_path", "path", "filePath", "target_file", "notebook_path")
_READING_TOOLS = ("read", "read_file", "view", "grep", "glob")
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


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
        if any(may_be_guarded(folder, name.strip()) for name in names):
            from gate.agents.hooks.edits import patch_changes
            from gate.agents.hooks.judge_edit import objection_to

            return objection_to(patch_changes(command, folder))
        return None
    if "approve" in command:
        from gate.agents.hooks.approve_calls import calls_approve
        from gate.agents.hooks.refusals import APPROVAL

        if calls_approve(command):
            return APPROVAL
    name = first_text(arguments, *PATH_KEYS)
    if name and may_be_guarded(folder, name):
        from gate.agents.hooks.edits import tool_changes
        from gate.agents.hooks.judge_edit import objection_to

        return objection_to(tool_changes(tool, arguments, os.path.join(folder, name)))
    return None


def _command(arguments: dict[str, object]) -> str:
    words = arguments.get("command")
    if isinstance(words, list):
        import shlex

        return shlex.join(map(str, words))
    return first_text(arguments, "command", "cmd", "input", "patch", "patchText") or ""
