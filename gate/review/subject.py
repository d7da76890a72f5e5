"""What is under review: the criteria, the work, and the results of its runs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from gate.engine.results import Evidence
from gate.project.criterion import Criterion
from gate.review.code.links import Links
from gate.review.code.source import SourceFile
from gate.review.code.stubs import Stubs
from gate.review.code.terms import terms
from gate.review.code.work import ReviewedWork
from gate.review.criteria import is_integration, needs_a_judge, wording
from gate.review.prohibitions import breach
from gate.review.verdicts import Verdict

_ABOUT_COMMENTS = re.compile(
    r"\b(docstrings?|jsdoc|javadoc|(doc|code|inline)[ -]comments?|commented)\b", re.I
)
_ABOUT_DOCS = re.compile(
    r"\b(docs?|document(ed|s|ation)|readme|changelog|manual|guide|tutorial)\b|\.md\b", re.I
)
_ABOUT_TESTS = re.compile(r"\b(tests?|tested|specs?|coverage|fixtures?)\b", re.I)
_BEYOND_TESTS = re.compile(r"\b(outside|beyond|besides|not|non|other than)\b[\w -]{0,24}\btests?\b", re.I)
_ABOUT_REMOVAL = re.compile(
    r"\b(is|are|be|been) (removed|deleted|dropped|retired|renamed|gone)\b|\bno longer\b|^(remove|delete|drop)s?\b",
    re.I,
)


def wants_comments(criteria: Sequence[Criterion], kind: str) -> bool:
    return kind == "docs" or any(_ABOUT_COMMENTS.search(wording(c)) for c in criteria if needs_a_judge(c))


@dataclass
class Subject:
    behavior: str
    criteria: Sequence[Criterion]
    work: ReviewedWork
    kind: str = "feature"
    runs: Sequence[Evidence] = ()
    references: Mapping[str, SourceFile] = field(default_factory=dict)
    """For a `reference` criterion, by its id, the file to compare with."""
    prefix: str = ""
    moved_on: bool = False
    """It was proven, and other features were taken up since. Its prohibitions do not bind their work."""

    def breach(self, criterion: Criterion) -> Verdict | None:
        return None if self.moved_on else breach(criterion, self.work)

    @cached_property
    def links(self) -> Links:
        return Links(self.work)

    @cached_property
    def stubs(self) -> Stubs:
        return Stubs(self.work)

    @cached_property
    def wording(self) -> str:
        return " ".join([self.behavior, *map(wording, self.criteria)])

    @cached_property
    def terms(self) -> set[str]:
        return terms(self.wording)

    def can_meet(self, criterion: Criterion, source: SourceFile, line: int = 0) -> bool:
        """Tests and prose describe behaviour. They meet only a criterion that asks for them."""
        text = wording(criterion)
        if source.is_test(line):
            asks = (
                not is_integration(criterion) and _ABOUT_TESTS.search(text) and not _BEYOND_TESTS.search(text)
            )
            return self.kind == "test" or bool(asks)
        if source.role == "prose":
            named = PurePosixPath(source.path).name.lower() in text.lower()
            return self.kind == "docs" or named or _ABOUT_DOCS.search(text) is not None
        return True

    def comments_meet(self, criterion: Criterion) -> bool:
        return wants_comments([criterion], self.kind)

    def removal_meets(self, criterion: Criterion) -> bool:
        return self.kind in ("fix", "refactor") or _ABOUT_REMOVAL.search(wording(criterion)) is not None

    def has_work_for(self, criterion: Criterion) -> bool:
        changed = (edit.new for edit in self.work.edits.values() if edit.added or edit.removed)
        return any(self.can_meet(criterion, source) for source in changed)
