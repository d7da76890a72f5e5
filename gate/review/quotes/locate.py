"""Finding a judge's quote in the commit: whole lines, at the file and line that it names."""

import posixpath
import re
from typing import NamedTuple

from gate.review.code.source import SourceFile
from gate.review.code.work import ReviewedWork
from gate.review.verdicts import Grade, Quote
from gate.syntax.definitions import Definition

_GUTTER = re.compile(r"^\s*[+-]?\s*\d+\|")


class Place(NamedTuple):
    source: SourceFile
    lines: list[int]
    removed: bool = False
    """The lines are in the baseline's version, and the work took them out."""

    def __str__(self) -> str:
        return f"{self.source.path}:{self.lines[0]}"

    @property
    def code(self) -> list[str]:
        return [self.source.code[number - 1] for number in self.lines]

    @property
    def owners(self) -> list[Definition]:
        """The innermost definitions around its lines, tests aside."""
        found = dict.fromkeys(map(self.source.owner, () if self.removed else self.lines))
        return [owner for owner in found if owner and not owner.test]


class Flaw(NamedTuple):
    """Why a verdict does not stand, and what takes its place."""

    grade: Grade
    reason: str

    @classmethod
    def about(cls, definition: Definition, what: str) -> "Flaw":
        return cls("missing", f"{definition.qualified_name} ({definition.path}:{definition.line}) {what}")

    @classmethod
    def stub(cls, definition: Definition) -> "Flaw":
        return cls.about(definition, "is a stub")


def locate(quote: Quote, work: ReviewedWork, prefix: str = "") -> Place | None:
    """`prefix` is the project's folder in its repository, which a path may or may not begin with."""
    path = posixpath.normpath(quote.file)
    for name in dict.fromkeys((path, path.removeprefix(prefix))):
        if (source := work.source(name)) and (lines := _matching(quote, source)):
            return Place(source, lines)
        edit = work.edits.get(name)
        if edit and (lines := _matching(quote, edit.old)) and edit.removed.keys() >= set(lines):
            return Place(edit.old, lines, removed=True)
    return None


def _matching(quote: Quote, source: SourceFile) -> list[int] | None:
    """Spacing is free, and so are the comments and blank lines that the judge was not shown."""
    found: list[int] = []
    number = quote.line
    for text in filter(str.strip, quote.text.split("\n")):
        spellings = {_squeezed(text), _squeezed(_GUTTER.sub("", text))} - {""}
        while 0 < number <= len(source.lines) and not spellings & _spellings(source, number):
            if not found or source.code[number - 1]:
                return None
            number += 1
        if not 0 < number <= len(source.lines):
            return None
        found.append(number)
        number += 1
    return found or None


def _spellings(source: SourceFile, line: int) -> set[str]:
    return {_squeezed(text) for text in (source.lines[line - 1], source.code[line - 1], source.shown(line))}


def _squeezed(text: str) -> str:
    return " ".join(text.split())
