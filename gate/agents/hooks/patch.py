"""What files would hold after an `apply_patch` call, which is how Codex edits."""

import os
import re

from gate.agents.hooks.edits import Changes, current_text, find_lines

_FILE_HEADER = re.compile(r"^[ \t]*\*\*\* (Add|Update|Delete) File:(.*)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to:(.*)\n?")
_HUNK_HEADER = re.compile(r"^@@(.*)\n?", re.MULTILINE)
_END_OF_FILE = "*** End of File"


def patch_changes(patch: str, folder: str) -> Changes:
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
        if anchor.strip() and (found := find_lines(lines, [anchor.strip()], position)) is not None:
            position = found + 1
        if not hunk.strip():
            continue
        rows = hunk.rstrip("\n").split("\n")
        old = [row[1:] for row in rows if row[:1] in ("", " ", "-")]
        new = [row[1:] for row in rows if row[:1] in ("", " ", "+")]
        start = max(0, len(lines) - len(old)) if _END_OF_FILE in rows or not old else position
        at = find_lines(lines, old, start)
        if at is None:
            return None
        lines[at : at + len(old)] = new
        position = at + len(new)
    return "\n".join(lines) + "\n"
