"""The agent's last words from its transcript, for a host that does not send them alone.

No host promises this format, so whatever is not recognised counts as silence.
"""

import json
from pathlib import Path
from typing import Any

_TAIL_BYTES = 1 << 20


def last_message(path: str) -> str:
    if not size_of(path):
        return ""
    try:
        with Path(path).open("rb") as file:
            file.seek(max(0, size_of(path) - _TAIL_BYTES))
            lines = file.read(_TAIL_BYTES).splitlines()
    except (OSError, ValueError):
        return ""
    for line in reversed(lines):
        speaker, words = _turn(line)
        # A transcript can lag behind the hook, and an earlier turn's words are not the last ones.
        if speaker == "user":
            return ""
        if speaker in ("assistant", "gemini") and words:
            return words
    return ""


def size_of(path: str) -> int:
    """Zero for anything but a regular file."""
    try:
        return Path(path).stat().st_size if Path(path).is_file() else 0
    except (OSError, ValueError):
        return 0


def _turn(line: bytes) -> tuple[str, str]:
    try:
        record = json.loads(line)
        body = record.get("message") or record.get("data") or record.get("payload") or record
        speaker = body.get("role") or record.get("role") or record["type"].removesuffix(".message")
        return ("" if record.get("isSidechain") else speaker), _words(body.get("content"))
    except (ValueError, AttributeError, KeyError, TypeError):
        return "", ""


def _words(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content if isinstance(content, str) else ""
