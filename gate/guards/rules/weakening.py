"""What the text of a script or a data file shows: whether it passes verdicts, and whether it lost any."""

import re
from collections import Counter
from functools import lru_cache

_VERDICT = re.compile(
    r"\b(assert\w*|expect|AssertionError|SystemExit|throw|die|abort|fail|panic|Fatalf?|stop(ifnot)?)\b"
    r"|\b[Ee]xit(Code)?\b\s*[(=]?\s*(?!0\b|main\b)[\w\"'$!]"
)
_COMPARISON = re.compile(r"[=!]=|(?:^|[\s;!(|&])(?:\[\[?|test|diff|cmp|grep|set -\w*e\w*)(?:\s|$)")
_STARTS_PROGRAMS = re.compile(
    r"subprocess|child_process|\bsystem\b ?[(\"']|exec\.Command|\b(py|unit|doc)test\.\w+\("
)
# A program's own handling of its arguments.
_USAGE = re.compile(r"argv|[Uu]sage|\$#|__name__|main\(")
_EXPECTED = re.compile(r"""\d+|"[^"]*"|'[^']*'|[=!<>]=|\b(?:[Tt]rue|[Ff]alse|not)\b""")
_WAY_OUT = re.compile(r"\|\|\s*(?:true|:|exit 0|echo)(?!\w)|set \+e|^(?:true|(?:\w+\.)?exit[ (]*0?\)?;?)$")
_NO_STATEMENT = re.compile(r"\s*(#|//|$)|set -")


def passes_verdicts(text: str) -> bool:
    """Its own, or those of the programs that it starts."""
    return bool(_checks(text, _VERDICT) or _STARTS_PROGRAMS.search(text))


def lost_verdicts(old: str, new: str) -> bool:
    return bool(_checks(old, _VERDICT) - _checks(new, _VERDICT))


def asks_less(old: str, new: str) -> bool:
    """Whether a script lost or altered a check, gained a way out, only shrank, or made way for one with none."""
    before, after = _statements(old), _statements(new)
    ways_out = [sum(bool(_WAY_OUT.search(line)) for line in lines.elements()) for lines in (before, after)]
    return (
        lost_verdicts(old, new)
        or bool(_checks(old, _COMPARISON) - _checks(new, _COMPARISON))
        or ways_out[1] > ways_out[0]
        or after < before
        or bool(before and not before & after and not _checks(new, _COMPARISON) + _checks(new, _VERDICT))
    )


def is_placeholder(text: str) -> bool:
    """It is empty, or only says that it is yet to be written."""
    return all(re.match(r"\s*(echo|exit|false|TODO|TBD)\b", line) for line in _statements(text))


def only_shrank(old: str, new: str) -> bool:
    return _rows(new) < _rows(old)


def only_grew(old: str, new: str) -> bool:
    return _rows(old) < _rows(new)


@lru_cache(maxsize=1024)
def _checks(text: str, pattern: re.Pattern[str]) -> Counter[tuple[str, ...]]:
    """Each by its operators and expected values, which a change of names leaves as they are."""
    lines = (line for line in text.splitlines() if not line.lstrip().startswith(("#", "//")))
    checks = (line for line in lines if pattern.search(line) and not _USAGE.search(line))
    return Counter(tuple(_EXPECTED.findall(line)) for line in checks)


def _statements(text: str) -> Counter[str]:
    return Counter(line.rstrip() for line in text.splitlines() if not _NO_STATEMENT.match(line))


def _rows(text: str) -> Counter[str]:
    return Counter(filter(None, (line.strip().rstrip(",") for line in text.splitlines())))
