"""What files would hold after one call of an editing tool, in any host's spelling."""

import os
import re

from gate.agents.hooks.payload import first_text
from gate.system.decoding import to_text

_CONTENT_KEYS = ("content", "contents", "file_text", "fileText")
_OLD_KEYS = ("old_string", "old_str", "oldString", "oldText")
_NEW_KEYS = ("new_string", "new_str", "newString", "newText", "insert_text")
_EDITING_WORDS = ("edit", "write", "create", "replace", "delete", "remove")
_FILE_HEADER = re.compile(r"^[ \t]*\*\*\* (Add|Update|Delete) File:(.*)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to:(.*)\n?")
_HUNK_HEADER = re.compile(r"^@@(.*)\n?", re.MULTILINE)
_END_OF_FILE = "*** End of File"

Changes = dict[str, str | None]
"""Each path's new content: empty for a deleted file, None when the edit does not apply or is of an unknown kind."""


def tool_changes(tool: str, arguments: dict[str, object], path: str) -> Changes:
    if (content := first_text(arguments, *_CONTENT_KEYS)) is not None:
        return {path: content}
    if "delete" in tool:
        return {path: ""}
    listed = arguments.get("edits")
    steps = [step for step in listed if isinstance(step, dict)] if isinstance(listed, list) else [arguments]
    if not any(first_text(step, *_OLD_KEYS, *_NEW_KEYS) is not None for step in steps):
        edits = any(word in tool for word in _EDITING_WORDS) and arguments.get("command") != "view"
        return {path: None} if edits else {}
    content = current_text(path)
    for step in steps:
        content = None if content is None else _applied(step, content)
    return {path: content}


def current_text(path: str) -> str:
    """With plain line ends, as the tools match it. Empty where there is no file."""
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError:
        return ""
    return to_text(content).replace("\r\n", "\n")


def _find_lines(lines: list[str], wanted: list[str], start: int = 0) -> int | None:
    """Exactly if possible, or else regardless of indentation, as Codex and Gemini do."""
    for loosen in (str.__str__, str.rstrip, str.strip):
        have, want = list(map(loosen, lines)), list(map(loosen, wanted))
        for at in range(start, len(have) - len(want) + 1):
            if have[at : at + len(want)] == want:
                return at
    return None


def _applied(step: dict[str, object], content: str) -> str | None:
    old, new = ((first_text(step, *keys) or "").replace("\r\n", "\n") for keys in (_OLD_KEYS, _NEW_KEYS))
    lines = content.split("\n")
    if isinstance(at := step.get("insert_line"), int):
        return "\n".join([*lines[:at], new, *lines[at:]])
    if not old:
        return new
    if old in content:
        everywhere = any(
            map(step.get, ("replace_all", "replaceAll", "allow_multiple", "expected_replacements"))
        )
        return content.replace(old, new, -1 if everywhere else 1)
    wanted = old.strip("\n").split("\n")
    at = _find_lines(lines, wanted)
    return None if at is None else "\n".join([*lines[:at], new, *lines[at + len(wanted) :]])


def patch_changes(patch: str, folder: str) -> Changes:
    """For an `apply_patch` call, which is how Codex edits."""
    _, *parts = _FILE_HEADER.split(patch.replace("\r\n", "\n").rpartition("*** End Patch")[0] or patch)
    results: Changes = {}
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = os.path.realpath(os.path.join(folder, name.strip()))
        if action != "Update":
            results[path] = "\n".join(line[1:] for line in body.split("\n") if line.startswith("+"))
            continue
        before = results[path] if path in results else current_text(path)
        if move := _MOVE.match(body):
            results[path] = ""
            path, body = os.path.realpath(os.path.join(folder, move[1].strip())), body[move.end() :]
        results[path] = None if before is None else _patched(before, body)
    return results


def _patched(content: str, body: str) -> str | None:
    lines, position = content.removesuffix("\n").split("\n"), 0
    parts = ["", *_HUNK_HEADER.split(body)]
    for anchor, hunk in zip(parts[::2], parts[1::2], strict=True):
        if anchor.strip() and (found := _find_lines(lines, [anchor.strip()], position)) is not None:
            position = found + 1
        if not hunk.strip():
            continue
        rows = hunk.rstrip("\n").split("\n")
        old = [row[1:] for row in rows if row[:1] in ("", " ", "-")]
        new = [row[1:] for row in rows if row[:1] in ("", " ", "+")]
        start = max(0, len(lines) - len(old)) if _END_OF_FILE in rows or not old else position
        at = _find_lines(lines, old, start)
        if at is None:
            return None
        lines[at : at + len(old)] = new
        position = at + len(new)
    return "\n".join(lines) + "\n"
