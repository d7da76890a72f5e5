"""Whether a test failed over what it asserts, or never got that far."""

import re
from typing import Literal

Cause = Literal["assertion", "import", "signature", "mock", "error"]

_MOCK_ASSERTION = re.compile(
    r"AssertionError: ([Ee]xpected (call|await) not found|Expected '\w+' to (have been|be) (called|awaited))"
    r"|\.toHaveBeen\w*Called|expected \"?\w+.*to be called|(Argument\(s\) are different|Wanted but not invoked)"
)
_ASSERTION = re.compile(
    r"\s*(assert|Failed: |Error: expect\(|[\w.]*Assertion\w*(Error|Failure)\b|\S+_test\.go:\d+: )",
    re.IGNORECASE,
)
_CAUSES: dict[Cause, re.Pattern[str]] = {
    "mock": re.compile(r"does not have the attribute|fixture '.+' not found|\b(Magic|Async)?Mock\b|[Ss]py"),
    "import": re.compile(
        r"ImportError|ModuleNotFoundError|NameError|SyntaxError|ReferenceError|module '.+' has no attribute"
        r"|Cannot find (module|package)|does not provide an export|Failed to (load|resolve)"
        r"|is not a (function|constructor)|undefined: |\[(build|setup) failed\]|error\[E\d+\]"
        r"|cannot find symbol|error TS\d+"
    ),
    "signature": re.compile(
        r"TypeError: .*(argument|of undefined|is undefined|abstract class)"
        r"|AttributeError|NoSuchMethod|NoMethodError|ArgumentError"
    ),
}


def failed_an_assertion(message: str) -> bool:
    """One about a mock's calls included."""
    return bool(_MOCK_ASSERTION.search(message) or _ASSERTION.match(message))


def cause_of(message: str) -> Cause:
    if _MOCK_ASSERTION.search(message):
        return "mock"
    if _ASSERTION.match(message):
        return "assertion"
    return next((cause for cause, pattern in _CAUSES.items() if pattern.search(message)), "error")
