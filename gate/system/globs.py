"""Path patterns, read as .gitignore reads them."""

import fnmatch
import re
from collections.abc import Iterable
from functools import cache

_PARTS = re.compile(r"\*\*/|\*\*|\*|\?|\[!?[^\]\[\\]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(path: str, patterns: Iterable[str]) -> bool:
    """A pattern without a slash matches at any depth, and a folder matches all that is in it."""
    return any(_compiled(pattern).fullmatch(path) for pattern in patterns)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    anywhere = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    parts = _PARTS.findall(pattern.removeprefix("./").strip("/"))
    return re.compile(anywhere + "".join(map(_translated, parts)) + "(?:/.*)?", re.DOTALL)


def _translated(part: str) -> str:
    if part in _WILDCARDS:
        return _WILDCARDS[part]
    # fnmatch knows the odd classes, such as a range that runs backwards. Its answer ends in an anchor.
    return re.sub(r"\\[zZ]$", "", fnmatch.translate(part.replace("[^", "[!", 1)))
