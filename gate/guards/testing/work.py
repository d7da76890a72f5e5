"""What the work did to the tests and to the source, since some earlier commit."""

import re
from collections.abc import Iterable
from functools import cached_property

from gate.guards.context import GuardContext
from gate.guards.testing import inline
from gate.guards.testing.located import Located
from gate.guards.testing.own import cases_of, named_scripts, own_checks, suite_checks
from gate.syntax.change import FileChange
from gate.syntax.languages import is_code, is_test_path, is_vendored, language_of

Files = dict[str, bytes | None]

# They say how the tests are run, so they stay with the tests when the source is put back.
_SETTINGS = re.compile(
    r"(^|/)((GNU)?[mM]akefile|[jJ]ustfile|gate\.yaml|package(-lock)?\.json|pyproject\.toml|setup\.(cfg|py)"
    r"|noxfile\.py|(pytest|tox)\.(ini|toml)|Cargo\.toml|go\.(mod|sum)|pom\.xml|tsconfig[\w.]*\.json"
    r"|[^/]*\.(mk|lock)|requirements[\w-]*\.txt|[\w.-]+\.config\.\w+|\.[^/]+(/.*)?)$"
)
_BESIDE_THE_PRODUCT = re.compile(r"(bench(marks?|es)?|docs?|examples?)/")
_SOURCE_ASSET = re.compile(r"\.(html?|s?css|sql|j2|jinja2?|tmpl|hbs|ejs|erb|graphql|proto)$")


class Work:
    def __init__(self, context: GuardContext, since: str, until: str | None = None) -> None:
        self.since, self._context = since, context
        self.change = context.change_since(since, until)

    def is_test_side(self, path: str) -> bool:
        return not is_vendored(path) and (is_test_path(path) or path in self._other_test_files)

    @cached_property
    def test_changes(self) -> list[FileChange]:
        """Tests, what supports them, and source files whose inline tests changed."""
        return [
            change
            for change in self.change.files
            if change.path.startswith(self._context.project.prefix)
            if self._on_test_side(change) or len({part[1] for part in self._halves(change)}) > 1
        ]

    @property
    def touches_old_tests(self) -> bool:
        return any(change.old_path or change.path.endswith("conftest.py") for change in self.test_changes)

    @cached_property
    def source_changes(self) -> list[FileChange]:
        """Not those to comments, layout, docs, examples, benchmarks or settings."""
        return [change for change in self._other_changes if self._changes_source(change)]

    @cached_property
    def old_tests(self) -> list[Located]:
        return _located((c.old_path or "", self.change.old_text(c)) for c in self.test_changes)

    @cached_property
    def new_tests(self) -> list[Located]:
        return _located((c.path, self.change.new_text(c)) for c in self.test_changes)

    @cached_property
    def fresh_tests(self) -> list[Located]:
        """Added or rewritten, as opposed to kept or moved."""
        known = {(old.test.code, old.test.skipped) for old in self.old_tests}
        return [new for new in self.new_tests if (new.test.code, new.test.skipped) not in known]

    def with_old_tests(self, keep_added: bool = False) -> Files:
        """What turns HEAD into the new source with the old tests."""
        changes = [c for c in self.test_changes if not (keep_added and c.status == "A")]
        files = self._undone([change for change in changes if self._on_test_side(change)])
        for change in changes:
            if not self._on_test_side(change) and change.status != "D":
                old, new = self.change.old_text(change) or "", self.change.new_text(change) or ""
                files[change.path] = inline.combined(change.path, new, old).encode()
        return files

    def with_old_source(self) -> Files:
        """What turns HEAD into the old source with the new tests."""
        files = self._undone(self._other_changes)
        for change in self._other_changes:
            old, new = self.change.old_text(change), self.change.new_text(change)
            if change.old_path and old is not None and new and inline.has_inline_tests(change.path, new):
                files[change.old_path] = inline.combined(change.path, old, new).encode()
        return files

    @cached_property
    def _other_changes(self) -> list[FileChange]:
        return [c for c in self.change.files if not self._on_test_side(c) and not _SETTINGS.search(c.path)]

    @cached_property
    def _other_test_files(self) -> set[str]:
        """Those with unusual names, known only by being run."""
        context = self._context
        own = [(result.feature, check) for result in context.results for check in own_checks(context, result)]
        ran = cases_of([*suite_checks(context), *(check for _, check in own)])
        files = {
            test.file for test in ran if test.file and test.runner == "pytest" and test.title[:4] == "test"
        }
        named = {
            path
            for feature, check in own
            if not check.tests
            for path in named_scripts(context, feature, check.command)
        }
        return files | named

    def _on_test_side(self, change: FileChange) -> bool:
        return self.is_test_side(change.path) or self.is_test_side(change.old_path or change.path)

    def _halves(self, change: FileChange) -> list[tuple[str, str]]:
        if not change.path.endswith(".rs"):
            return []
        texts = (self.change.old_text(change), self.change.new_text(change))
        return [inline.split(change.path, text or "") for text in texts]

    def _changes_source(self, change: FileChange) -> bool:
        if _BESIDE_THE_PRODUCT.match(change.path.removeprefix(self._context.project.prefix)):
            return False
        if not language_of(change.path):
            return is_code(change.path) or bool(_SOURCE_ASSET.search(change.path))
        texts = [self.change.old_text(change) or "", self.change.new_text(change) or ""]
        old, new = (_code(change.path, text) for text in [half[0] for half in self._halves(change)] or texts)
        return old != new

    def _undone(self, changes: list[FileChange]) -> Files:
        old = self._context.git.read_many(
            self.since, (change.old_path for change in changes if change.old_path)
        )
        added: Files = {change.path: None for change in changes if change.status in "AR"}
        return added | old


def work_since(context: GuardContext, commit: str) -> Work:
    return context.session.once((Work, context.baseline, commit), lambda: Work(context, commit))


def tests_at(context: GuardContext, commit: str, paths: Iterable[str]) -> list[Located]:
    contents = context.git.read_many(commit, sorted(path for path in set(paths) if language_of(path)))
    return _located((path, content.decode(errors="replace")) for path, content in contents.items())


def test_files_at(context: GuardContext, commit: str) -> list[str]:
    """Those of the project, in a language that we can read."""
    paths = (entry.path for entry in context.git.tree(commit, context.project.prefix or "."))
    return [path for path in paths if is_test_path(path) and language_of(path) and not is_vendored(path)]


def _located(sources: Iterable[tuple[str, str | None]]) -> list[Located]:
    from gate.syntax.testcases import tests_in

    return [Located(path, test) for path, text in sources if text for test in tests_in(path, text)]


def _code(path: str, text: str) -> list[str]:
    from gate.syntax.tree import parse, tokens

    tree = parse(path, text)
    return [token for token in tokens(tree.root) if token.strip()] if tree else [text]
