"""Whether a rewritten test still demands what its old version did.

Names may change, and a call may gain or lose arguments. Comparisons and expected values may not.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from gate.syntax.testcases import TestFunction

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\S+""")
_LITERAL = re.compile(r"""['"\d].*|True|False|None|true|false|null|nil|undefined""", re.DOTALL)
_NAME = re.compile(r"[^\W\d][\w$]*|\$\w*")
_MEANINGFUL = re.compile(
    r"assert(?!_(called|awaited|any|has))\w*|expect|require|\w*[eE]qual|raises|approx|ok|len"
    r"|not|in|is|or|and|if|Exception|BaseException"
)
_MOCKING = re.compile(r"mock|patch|fake|stub|spy", re.IGNORECASE)


class _Demand(NamedTuple):
    shape: tuple[str, ...]
    """Its operators, matchers and literals, with every name and call of the project's reduced to a blank."""
    inputs: Counter[str]
    """The literals that were given to those calls."""

    def met_by(self, other: "_Demand") -> bool:
        return self.shape == other.shape and (self.inputs <= other.inputs or other.inputs <= self.inputs)


def keeps_assertions(old: TestFunction, new: TestFunction) -> bool:
    if new.only_constants and not old.only_constants:
        return False
    if _escapes(new) - _escapes(old) or Counter(_expectations(old)) - _literals(new.code):
        return False
    offered = _demands(new)
    for demand in _demands(old):
        match = next((other for other in offered if demand.met_by(other)), None)
        if match is None:
            return False
        offered.remove(match)
    return True


def uses_mocks(test: TestFunction) -> bool:
    return any(_MOCKING.search(token) for token in test.code)


def _demands(test: TestFunction) -> list[_Demand]:
    return [_demand(_TOKEN.findall(each.text.replace(" ! (", " ("))) for each in test.assertions]


def _demand(tokens: Sequence[str]) -> _Demand:
    shape: list[str] = []
    inputs: Counter[str] = Counter()
    depth = 0
    for previous, token in pairwise(["", *tokens]):
        if depth:
            depth += (token == "(") - (token == ")")
            inputs.update(_literals([token]))
        elif token == "(" and shape[-1:] == ["_"]:
            depth = 1
        elif _is_free_name(token, previous, shape):
            shape += ["_"] * (shape[-1:] != ["_"])
        elif token not in (".", "::"):
            shape.append(token)
    return _Demand(tuple(shape), inputs)


def _is_free_name(token: str, previous: str, shape: list[str]) -> bool:
    if not _NAME.fullmatch(token) or _LITERAL.fullmatch(token) or _MEANINGFUL.fullmatch(token):
        return False
    is_matcher = previous == "." and shape[-1:] != ["_"] and not token.startswith("toHaveBeen")
    return not is_matcher and previous != "/"


def _escapes(test: TestFunction) -> Counter[str]:
    """Ways around an assertion."""
    return Counter(token for token in test.code if token in ("try", "if", "suppress"))


def _expectations(test: TestFunction) -> Iterable[str]:
    """Literals that reach an assertion from elsewhere: a table of cases, or a variable set to one."""
    code = test.code
    asserted = {token for each in test.assertions for token in _TOKEN.findall(each.text)}
    for index, token in enumerate(code[:-2]):
        if token in ("parametrize", "each") and code[index + 1] == "(":
            yield from _literals(_group(code, index + 1)[2 if token == "parametrize" else 0 :]).elements()
        elif token in asserted and _NAME.fullmatch(token) and code[index + 1] in ("=", ":="):
            yield from _literals(_group(code, index + 2)).elements()


def _group(code: Sequence[str], start: int) -> Sequence[str]:
    """The token at `start`, or all up to its closing bracket."""
    depth = 0
    for end in range(start, len(code)):
        depth += (code[end] in ("(", "[", "{")) - (code[end] in (")", "]", "}"))
        if depth <= 0:
            return code[start : end + 1]
    return code[start:]


def _literals(tokens: Iterable[str]) -> Counter[str]:
    return Counter(token for token in tokens if _LITERAL.fullmatch(token))
