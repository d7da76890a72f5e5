"""Path patterns, read as .gitignore reads them, with `{a,b}` for either and `.` for everything."""

import fnmatch
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cache

_ALTERNATIVES = re.compile(r"(.*)\{([^{}]*,[^{}]*)\}(.*)", re.DOTALL)
_PARTS = re.compile(r"\*\*/|\*\*|\*|\?|\[!?[^\]\[\\]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches the path, and none that starts with `!` does.

    A pattern without a slash matches at any depth, and a folder matches all that is in it.
    """
    hits = [pattern for pattern in patterns if _compiled(pattern.removeprefix("!")).fullmatch(path)]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)


def in_scope(path: str, patterns: Sequence[str]) -> bool:
    """As `matches`, but no patterns, or only exceptions, stand for everything else."""
    names_nothing = all(pattern.startswith("!") for pattern in patterns)
    return matches(path, ["**", *patterns] if names_nothing else patterns)


def spelled_out(pattern: str) -> list[str]:
    """`*.{js,ts}` as `*.js` and `*.ts`."""
    if not (braces := _ALTERNATIVES.fullmatch(pattern)):
        return [pattern]
    before, words, after = braces.groups()
    return [each for word in words.split(",") for each in spelled_out(before + word.strip() + after)]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile("|".join(map(_expression, dict.fromkeys(spelled_out(pattern)))), re.DOTALL)


def _expression(pattern: str) -> str:
    if not pattern:
        return "(?!)"
    plain = posixpath.normpath(pattern.strip("/"))
    if plain == ".":
        return r"(?!\.\./).*"
    anywhere = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    return anywhere + "".join(map(_translated, _PARTS.findall(plain))) + "(?:/.*)?"


def _translated(part: str) -> str:
    if part in _WILDCARDS:
        return _WILDCARDS[part]
    # fnmatch knows the odd classes, such as a range that runs backwards. Its answer ends in an anchor.
    return re.sub(r"\\[zZ]$", "", fnmatch.translate(part.replace("[^", "[!", 1)))
