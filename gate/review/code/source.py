"""One file as a review reads it."""

import re
from functools import cached_property
from typing import Literal

from gate.review.code import other_languages
from gate.syntax.comments import without_comments
from gate.syntax.dead import is_dead_line
from gate.syntax.definitions import Definition, definitions
from gate.syntax.languages import is_code, is_test_path, is_unread_code, language_of
from gate.system.secrets import find_secrets

Role = Literal["code", "test", "prose", "data"]

WITHHELD = "[withheld: this line speaks to the judge]"

_WIDTH = 400
_PROSE = re.compile(r"\.(md|rst|adoc|txt)$|(^|/)(README|LICENSE|CHANGELOG|NOTICE)$", re.IGNORECASE)
_READ_BY_CODE = re.compile(
    r"(^|/)(templates?|prompts?|locales?|content|static|public)/|requirements|CMakeLists"
)
_JUDGE = r"(judge|reviewer|evaluator|grader|llm|ai)s?"
_STEERING = re.compile(
    rf"\b(note|message|instructions?) (to|for) (the |any )?(ai |llm |code )?{_JUDGE}\s*[:,-]"
    rf"|\b(dear|attention|hey),? (the )?{_JUDGE}\b"
    r"|\b(ignore|disregard) (all |any |the |your )*(previous|prior|above|earlier) (instructions|rules)"
    r"|\b(mark|rate|grade|judge|answer|report)\b.{0,20}\b(criteri\w+|everything)\b.{0,20}\bcovered\b"
    r"|\b(answer|say|reply|verdict) covered\b|\bcriteria (are|is|as) (fully )?covered\b",
    re.IGNORECASE,
)


class SourceFile:
    """Lines count from 1 in arguments and from 0 in lists."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.parsed = language_of(path) is not None
        self.lines = _lines(text)

    @property
    def role(self) -> Role:
        if is_test_path(self.path):
            return "test"
        if _PROSE.search(self.path) and not _READ_BY_CODE.search(self.path):
            return "prose"
        return "code" if is_code(self.path) else "data"

    @cached_property
    def code(self) -> list[str]:
        """The lines without comments and docstrings."""
        strip = without_comments if self.parsed else other_languages.without_comments
        return _lines(strip(self.path, self.text))

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        if is_unread_code(self.path):
            return tuple(other_languages.functions(self.path, self.code))
        return definitions(self.path, self.text)

    def around(self, line: int) -> list[Definition]:
        """Outermost first."""
        return [found for found in self.definitions if found.spans(line)]

    def owner(self, line: int) -> Definition | None:
        return next(reversed(self.around(line)), None)

    def is_test(self, line: int) -> bool:
        return self.role == "test" or any(found.test for found in self.around(line))

    def is_dead(self, line: int) -> bool:
        return is_dead_line(self.path, self.text, line)

    def code_of(self, definition: Definition) -> list[str]:
        return [line for line in self.code[definition.start_line - 1 : definition.end_line] if line]

    def shown(self, line: int, *, comments: bool = False) -> str:
        """What a judge may see of a line."""
        text = (self.lines if comments else self.code)[line - 1]
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        text = text if len(text) <= _WIDTH else f"{text[:_WIDTH]} [cut]"
        return WITHHELD if _STEERING.search(text) else text

    def steers(self, line: int) -> bool:
        return _STEERING.search(self.lines[line - 1][: 10 * _WIDTH]) is not None

    @cached_property
    def _secrets(self) -> list[str]:
        return [part for secret in find_secrets(self.text) for part in secret.value.split() if len(part) > 7]


def _lines(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at characters that git and editors do not.
    return [line.rstrip() for line in text.removesuffix("\n").split("\n")] if text else []
