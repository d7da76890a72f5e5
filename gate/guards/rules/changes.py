"""Which of the changed files are rules, and what they said before."""

import posixpath
import re
from functools import cached_property

from gate.guards.context import GuardContext
from gate.guards.rules.restoring import with_old_settings
from gate.guards.rules.scripts import Scripts
from gate.guards.rules.settings import extended_by, may_be_extended, may_extend, settings_in
from gate.syntax.change import FileChange
from gate.syntax.languages import language_of
from gate.system import globs

Files = dict[str, bytes | None]

CHECKING_NAME = re.compile(
    r"test|verif|check|e2e|smoke|spec|lint|accept|(?:^|/)(?:ci|[Mm]akefile|package\.json)"
)
_SAMPLES = re.compile(r"(?:^|/)(?:fixtures?|__fixtures__|testdata|examples?|samples?|templates?|vendor)/")
_PRODUCT = re.compile(r"(?!(scripts?|tools?)/)(src/.*|(.*/)?(__main__|main|cli|app|index|server)\.\w+)")
_RUNNERS = ("pytest", "ruff", "mypy", "unittest", "flake8")


class RuleChanges:
    def __init__(self, context: GuardContext) -> None:
        self._context, self._diff = context, context.change

    @cached_property
    def settings(self) -> list[FileChange]:
        return [
            change
            for change in self._diff.files
            if not _SAMPLES.search(self._in_project(change))
            if self._old_settings(change) != self._new_settings(change)
            or self._hides_code(change)
            or (change.old_path and may_be_extended(change.old_path) and change.old_path in self._extended)
        ]

    def scripts(self, command: str, folder: str) -> list[FileChange]:
        """What the command runs or is configured by, short of the product itself."""
        # The new commit's too: an added GNUmakefile takes the Makefile's place.
        old, new = (scripts.called_by(command, folder) for scripts in self._scripts)
        return [
            c
            for c in self._diff.files
            if c.old_path in old or c.path in old or (c.path in new and c.status in "AR" and _shadows(c))
            if not self._is_product(c)
        ]

    def as_it_was(self, changes: list[FileChange]) -> Files:
        files: Files = {change.path: None for change in changes}
        for change in changes:
            text = with_old_settings(change.path, self._diff.old_text(change), self._diff.new_text(change))
            files[change.old_path or change.path] = None if text is None else text.encode()
        return files

    def versions(self, change: FileChange) -> list[object]:
        """What an approval is for."""
        old = self._old_settings(change) or self._diff.old_text(change)
        return [change.path, old, self._new_settings(change) or self._diff.new_text(change)]

    def _old_settings(self, change: FileChange) -> object:
        return settings_in(change.old_path, self._diff.old_text(change)) if change.old_path else None

    def _new_settings(self, change: FileChange) -> object:
        return settings_in(change.path, self._diff.new_text(change))

    def _hides_code(self, change: FileChange) -> bool:
        """Linters pass over what git is told to ignore, and `./...` over a folder that became a Go module."""
        folder, name = posixpath.split(change.path)
        if name == "go.mod" and change.status == "A" and folder:
            return any(path.startswith(f"{folder}/") and path.endswith(".go") for path in self._old_files)
        if name not in (".gitignore", ".ignore"):
            return False
        patterns = [
            line for _, line in self._diff.added_lines(change) if line.strip() and line[0] not in "#!"
        ]
        return any(
            language_of(c.path) and c.status != "D" and globs.matches(c.path, patterns)
            for c in self._diff.files
        )

    def _is_product(self, change: FileChange) -> bool:
        """A check may start the program, whose old entry point need not fit its new modules."""
        path = self._in_project(change)
        return bool(language_of(path) and _PRODUCT.fullmatch(path) and not CHECKING_NAME.search(path))

    def _in_project(self, change: FileChange) -> str:
        return change.path.removeprefix(self._context.project.prefix)

    @cached_property
    def _extended(self) -> set[str]:
        """The files that the old settings are built on."""
        found: set[str] = set()
        pending = set(filter(may_extend, self._old_files))
        while pending:
            texts = self._context.git.read_many(self._context.base, sorted(pending))
            named = {
                n for path, text in texts.items() for n in extended_by(path, text.decode(errors="replace"))
            }
            pending = (named & self._old_files) - found
            found |= pending
        return found

    @cached_property
    def _old_files(self) -> set[str]:
        return {entry.path for entry in self._context.git.tree(self._context.base)}

    @cached_property
    def _scripts(self) -> tuple[Scripts, Scripts]:
        context, added = self._context, [change.path for change in self._diff.files if change.status == "A"]
        return Scripts(context.git, context.base, added), Scripts(context.git, context.head)


def _shadows(change: FileChange) -> bool:
    """An added file that the old commands pick up without naming it."""
    name = posixpath.basename(change.path)
    return name.endswith(("akefile", ".mk")) or name.partition(".")[0] in _RUNNERS
