"""Tests that no behaviour of the code under test could make fail."""

import re
from itertools import pairwise

from gate.syntax.testcases import TestFunction

# These match tokens joined by single spaces.
_NO_CALL = re.compile(r"\W.*|it|test|function|async|print|log")
_ALWAYS_TRUE = re.compile(
    r"assert (.* or True|True or .*|(?P<a>\w+) (==|is) (?P=a))|expect \( (?P<b>\w+) \) \. to(Be|Equal) \( (?P=b) \)"
)
_ONLY_FAILS = re.compile(r"(raise|throw|\w+ \. ([fF]ail|Fatal)|todo !|unimplemented !|panic !) ")


def asserts_nothing(test: TestFunction) -> bool:
    if test.assertions:
        return all(each.constant or _ALWAYS_TRUE.fullmatch(each.text) for each in test.assertions)
    # `it("works", check)` has its body elsewhere, and an import can fail without a call.
    body_is_here = test.code[-1] != ")" or test.code[-2] == "}"
    return body_is_here and "import" not in test.code and not _calls_something(test)


def _calls_something(test: TestFunction) -> bool:
    called = (name for name, after in pairwise(test.code) if after in ("(", "!") and name != test.name)
    return not all(map(_NO_CALL.fullmatch, called))


def is_placeholder(test: TestFunction) -> bool:
    """Written to fail until the real test replaces it."""
    body = re.split(r"\) (?:-> None )?(?::|=> \{|\{) ", " ".join(test.code), maxsplit=1)[-1]
    return asserts_nothing(test) or bool(_ONLY_FAILS.match(body))


def returns_its_verdict(test: TestFunction) -> bool:
    """Python's runners ignore what a test returns."""
    return test.returns_a_verdict and not test.assertions
