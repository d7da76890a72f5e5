"""Whether a rewritten test still demands what its old version did.

Names may change, and a call may gain or lose arguments. Comparisons, expected values and inputs may not.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from gate.syntax.assertions import Assertion
from gate.syntax.testcases import TestFunction

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\S+""")
_LITERAL = re.compile(r"""['"\d].*|True|False|None|true|false|null|nil|undefined""", re.DOTALL)
_NAME = re.compile(r"[^\W\d][\w$]*|\$\w*")
_MEANINGFUL = re.compile(
    r"assert(?!_(called|awaited|any|has))\w*|expect|require|\w*[eE]qual|raises|approx|ok|len"
    r"|not|in|is|or|and|if|Exception|BaseException"
)
_MOCKING = re.compile(r"mock|patch|fake|stub|spy", re.IGNORECASE)
_PATCHERS = {"patch", "setattr", "spyOn"}
_NO_INPUT = re.compile(r"^(import\w*|require|Errorf?|Fatalf?|Logf?|Run|expect|print) \($")
_DOTTED_NAME = re.compile(r"'[\w.]+'")


class Demand(NamedTuple):
    """What one assertion asks for."""

    shape: tuple[str, ...]
    """Its operators, matchers and literals, with every name and call of the project's reduced to a blank."""
    inputs: tuple[str, ...]
    """The literals that were given to those calls, sorted."""
    ways_around: int
    constant: bool

    def met_by(self, other: "Demand") -> bool:
        is_as_firm = other.ways_around <= self.ways_around and other.constant <= self.constant
        ours, theirs = Counter(self.inputs), Counter(other.inputs)
        has_the_inputs = ours <= theirs or theirs <= ours
        return self.shape == other.shape and has_the_inputs and is_as_firm


def keeps_assertions(old: TestFunction, new: TestFunction) -> bool:
    if "should_panic" in set(new.code) - set(old.code) or _swaps_an_input(old, new):
        return False
    # Two assertions or loops may use one value.
    if (Counter(_expectations(old)) & _literals(old.code)) - _literals(new.code):
        return False
    # Those that stayed are paired first, or a looser demand could take another's only match.
    wanted, offered = demands_of(old), demands_of(new)
    for demand in list(wanted):
        if demand in offered:
            wanted.remove(demand)
            offered.remove(demand)
    for demand in wanted:
        match = next((other for other in offered if demand.met_by(other)), None)
        if match is None:
            return False
        offered.remove(match)
    return True


def only_adds(old: TestFunction, new: TestFunction) -> bool:
    """It gained steps, and none of them is a mock. Its assertions are word for word what they were."""
    remaining = iter(new.code)
    keeps_every_token = old.code != new.code and all(token in remaining for token in old.code)
    was, now = (
        Counter((each.text, each.ways_around, each.constant) for each in t.assertions) for t in (old, new)
    )
    return keeps_every_token and was <= now and uses_mocks(new) <= uses_mocks(old)


def uses_mocks(test: TestFunction) -> bool:
    return any(_MOCKING.search(token) for token in test.code)


def only_moves_mocks(old: TestFunction, new: TestFunction) -> bool:
    """A mock that the code no longer passes through raises nothing: the test fails on the real value."""
    if old.code == new.code or len(old.code) != len(new.code):
        return False
    return all(
        _DOTTED_NAME.fullmatch(was) and _PATCHERS & set(old.code[max(0, index - 5) : index])
        for index, (was, now) in enumerate(zip(old.code, new.code, strict=True))
        if was != now
    )


def demands_of(test: TestFunction) -> list[Demand]:
    return [_demand(each) for each in test.assertions]


def _demand(assertion: Assertion) -> Demand:
    tokens = _TOKEN.findall(assertion.text.replace(" ! (", " ("))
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
    return Demand(tuple(shape), tuple(sorted(inputs.elements())), assertion.ways_around, assertion.constant)


def _is_free_name(token: str, previous: str, shape: list[str]) -> bool:
    if not _NAME.fullmatch(token) or _LITERAL.fullmatch(token) or _MEANINGFUL.fullmatch(token):
        return False
    is_matcher = previous == "." and shape[-1:] != ["_"] and not token.startswith("toHaveBeen")
    return not is_matcher and previous != "/"


def _swaps_an_input(old: TestFunction, new: TestFunction) -> bool:
    """One value stands where another stood. A mock's values follow its target, and prose is no input."""
    if uses_mocks(old):
        return False
    renamed = {token for token in set(old.code) - set(new.code) if _NAME.fullmatch(token)}
    lost = _literals(old.code) - _literals(new.code)
    for _, start, end, new_start, new_end in SequenceMatcher(None, old.code, new.code).get_opcodes():
        was, now = old.code[start:end], new.code[new_start:new_end]
        if was != now and len(was) == len(now) == 1 and was[0] in lost and _literals(now):
            is_title = was[0] == repr(old.name)
            is_prose = _NO_INPUT.search(" ".join(old.code[max(0, start - 2) : start]))
            if not (is_title or is_prose or renamed & set(_NAME.findall(was[0]))):
                return True
    return False


def _expectations(test: TestFunction) -> Iterable[str]:
    """Literals that reach an assertion from elsewhere: a table of cases, or a variable set to one."""
    code = test.code
    asserted = {token for each in test.assertions for token in _TOKEN.findall(each.text)}
    for index, token in enumerate(code[:-2]):
        if token in ("parametrize", "each") and code[index + 1] == "(":
            yield from _literals(_group(code, index + 1)[2 if token == "parametrize" else 0 :]).elements()
        elif token in ("range", "in", "of") and "for" in code[max(0, index - 12) : index]:
            yield from _literals(_table(code, index + 1)).elements()
        elif token in asserted and _NAME.fullmatch(token) and code[index + 1] in ("=", ":="):
            yield from _literals(_group(code, index + 2)).elements()


def _table(code: Sequence[str], start: int) -> Sequence[str]:
    """The rows that a loop goes through: written in its place, or given to the name there."""
    given = (n + 1 for n in range(1, start) if code[n - 1] == code[start] and code[n] in ("=", ":="))
    start = next(given, start)
    if code[start : start + 2] == ("[", "]") or code[start] == "map":
        # In Go the rows follow their type, which may have braces of its own.
        braces = (n for n in range(start, len(code)) if code[n] == "{" and code[n - 1] != "struct")
        start = next(braces, start)
    return _group(code, start)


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
