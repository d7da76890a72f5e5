"""A test in the source, and its results in a report."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from gate.guards.context import GuardContext
from gate.runners.report import TestCase
from gate.syntax.languages import is_test_path, is_vendored, language_of
from gate.system.decoding import to_text

if TYPE_CHECKING:
    from gate.syntax.testcases import TestFunction

_PLACEHOLDER = re.compile(r"%[sdifjop#]|\$\{[^}]*\}|\$[\w.]+")


class Located(NamedTuple):
    path: str
    test: "TestFunction"

    def is_run_as(self, case: TestCase) -> bool:
        if not case.title or case.file not in (None, self.path):
            return False
        return case.title == self.test.name or bool(self.is_template and self._pattern.fullmatch(case.title))

    @property
    def is_template(self) -> bool:
        """Its title is reported with values filled in."""
        return bool(_PLACEHOLDER.search(self.test.name))

    @property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(".*".join(map(re.escape, _PLACEHOLDER.split(self.test.name.strip("`")))), re.DOTALL)


class Results:
    """Finds the results of a test among those of a whole suite."""

    def __init__(self, cases: Iterable[TestCase]) -> None:
        self._by_title: dict[str, list[TestCase]] = {}
        for case in cases:
            self._by_title.setdefault(case.title, []).append(case)

    def of(self, each: Located) -> list[TestCase]:
        titles = self._by_title if each.is_template else [each.test.name]
        return [case for title in titles for case in self._by_title.get(title, ()) if each.is_run_as(case)]

    def statuses(self, each: Located) -> set[str]:
        return {case.status for case in self.of(each)}


def located(sources: Iterable[tuple[str, str | None]]) -> list[Located]:
    """The tests in these paths and texts."""
    from gate.syntax.testcases import tests_in

    return [Located(path, test) for path, text in sources if text for test in tests_in(path, text)]


def tests_at(context: GuardContext, commit: str, paths: Iterable[str]) -> list[Located]:
    contents = context.git.read_many(commit, sorted(path for path in set(paths) if language_of(path)))
    return located((path, to_text(content)) for path, content in contents.items())


def test_files_at(context: GuardContext, commit: str) -> list[str]:
    """Those of the project, in a language that we can read."""
    paths = (entry.path for entry in context.git.tree(commit, context.project.prefix or "."))
    return [path for path in paths if is_test_path(path) and language_of(path) and not is_vendored(path)]
