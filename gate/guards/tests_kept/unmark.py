"""A frozen test is often marked as skipped until its feature exists. Its old version is run without the mark."""

import re

from gate.syntax.languages import language_of

_ARGUMENTS = r"(?:\((?:[^()]|\([^()]*\))*\))?"
_PYTHON = re.compile(
    rf"^[ \t]*(?:@|pytestmark = )(?:pytest\.mark\.|unittest\.)?(?:skip|xfail|expectedFailure)\b{_ARGUMENTS}[ \t]*$",
    re.MULTILINE,
)
_OTHERS = re.compile(
    r"(?:(?<=\bit)|(?<=\btest)|(?<=\bdescribe))\.(?:skip|fixme|fails|failing)(?=\(['\"`])"
    r"|\bx(?=(?:it|test|describe)\()|#\[ignore\b[^\]]*\]"
)


def unmarked(path: str, content: bytes) -> bytes:
    """Conditional skips stay."""
    language = language_of(path)
    if language is None:
        return content
    return (_PYTHON if language == "python" else _OTHERS).sub("", content.decode("latin-1")).encode("latin-1")
