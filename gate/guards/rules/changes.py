"""Which changed files may be part of a command's bar, and what they said before.

The text only names the candidates. Which of them are the product is for `reruns` to find out.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from gate.engine.experiments import Overlay
from gate.engine.results import Expectation
from gate.guards.context import GuardContext
from gate.guards.rules import weakening
from gate.guards.rules.commands import HeldCommand
from gate.guards.rules.examples import with_old_examples
from gate.guards.rules.files import CommitFiles, changed_files
from gate.guards.rules.mentions import Mentions
from gate.guards.rules.restoring import with_old_settings
from gate.guards.rules.scripts import Scripts, Used, Way, is_shell_script
from gate.guards.rules.settings import changed_settings, is_manifest
from gate.guards.rules.tasks import does_the_same, read_tasks
from gate.guards.testing.own import cases_of
from gate.guards.testing.sides import is_test_side
from gate.syntax.change import FileChange
from gate.syntax.languages import is_code, is_test_path

_RUNNERS = ("pytest", "ruff", "mypy", "unittest", "flake8")
_PLACEHOLDER = re.compile(r"\{\{|\{%|<%")


class Role(Enum):
    RULES = auto()
    """Tasks, and the settings of runners and linters."""
    SCRIPT = auto()
    """A program that is run, and may pass a verdict."""
    HELPER = auto()
    """Code that is part of such a script, or that a runner runs as tests."""
    CODE = auto()
    """Other code that the bar loads, and that lost a check. Most such code is the product."""
    EXPECTATION = auto()
    """An expected output."""
    EXAMPLES = auto()
    """Documented examples that a runner executes."""
    DATA = auto()
    """A file, or a module of plain values, that the bar reads and the product does not."""
    INPUT = auto()
    """A file that the bar hands to the product."""


@dataclass(frozen=True)
class BarChange:
    """Files that are put back together."""

    role: Role
    files: list[FileChange]
    as_it_was: Overlay
    used_by: list[str]
    """The scripts through which the command comes to them, nearest first."""
    asks_less: bool = False
    only_grew: bool = False
    only_settings: bool = False


class BarChanges:
    """Those since the context's baseline."""

    def __init__(self, context: GuardContext) -> None:
        self._context = context
        self.old, self.new = (commit_files(context, commit) for commit in (context.base, context.head))
        self.files = list(changed_files(context.change, self.old, self.new))
        self.old.load({file.old_path for file in self.files if file.old_path})
        self.new.load({file.path for file in self.files})
        self._added = [file for file in self.files if file.status in "AR"]
        self.scripts = Scripts(self.old, [file.path for file in self._added])

    @cached_property
    def settings(self) -> list[FileChange]:
        return changed_settings(self._context.change, self.files, self.old, self.new)

    @cached_property
    def tests(self) -> set[str]:
        """The baseline's test code."""
        return {path for path in self.old.paths if is_test_path(path) and is_code(path)}

    def of(self, command: HeldCommand, *, may_grow: bool) -> list[BarChange]:
        """Outermost first. With `may_grow`, tasks that only gained steps at their end are left out."""
        used = self.scripts.used_by(command.texts, command.folder)
        launched = self.scripts.used_by(command.launchers, self._context.project.prefix)
        tasks = [
            *self._task_files(used, command, may_grow),
            *self._task_files(launched, command, may_grow),
            *self.shadows(command),
        ]
        taken = {*tasks, *self.settings}
        others = [file for file in self.files if file.old_path and file not in taken]
        return [
            *self._rules_of(command, tasks, used),
            *_Users(self, self._context, command, used).changes(others),
            *self._launchers(launched, others),
        ]

    def _rules_of(self, command: HeldCommand, tasks: list[FileChange], used: Used) -> Iterator[BarChange]:
        rules = [*self.settings, *tasks] if command.holds_settings else tasks
        if rules or command.was_replaced:
            yield self.rules(rules, only_settings=not tasks)
        left = [file for file in self.settings if file not in rules]
        if not command.has_own_tests:
            # These say how a package's scripts are run, and so bear on one that shows no tests.
            runs_npm = any(path.endswith("package.json") for path in used.files)
            left = [file for file in left if runs_npm and file.path.endswith(".npmrc")]
        if left:
            yield self.rules(left, only_settings=command.has_own_tests)

    def _launchers(self, launched: Used, files: list[FileChange]) -> Iterator[BarChange]:
        """The shell scripts that start the app. Any other program there is the app."""
        for file in files:
            use = launched.files.get(file.old_path or "")
            if use and use.way in (Way.RUN, Way.SOURCED) and self.is_shell(str(file.old_path)):
                yield self.code(Role.HELPER, [file], [])

    def shadows(self, command: HeldCommand) -> list[FileChange]:
        """Added files that the old commands pick up without naming them, as GNUmakefile over Makefile."""
        names = {file: posixpath.basename(file.path) for file in self._added}
        files = [
            f for f, n in names.items() if n.endswith(("akefile", ".mk")) or n.partition(".")[0] in _RUNNERS
        ]
        used = Scripts(self.new).used_by(command.texts, command.folder).files if files else {}
        return [file for file in files if file.path in used and file not in self.settings]

    def rules(self, files: list[FileChange], *, only_settings: bool = False) -> BarChange:
        files = list(dict.fromkeys(files))
        overlay: dict[str, bytes | None] = {file.path: None for file in files}
        for file in files:
            old = self.old.text(file.old_path)
            text = with_old_settings(file.path, old, self.new.text(file.path))
            overlay[file.old_path or file.path] = (
                self.old.content(file.old_path) if text is None or text == old else text.encode()
            )
        asks_less = any(weakening.asks_less(*self.texts(file)) for file in files)
        return BarChange(Role.RULES, files, overlay, [], asks_less, only_settings=only_settings)

    def code(self, role: Role, files: list[FileChange], used_by: list[str]) -> BarChange:
        asks_less = any(weakening.asks_less(*self.texts(file)) for file in files)
        return BarChange(role, files, self._as_it_was(files), used_by, asks_less)

    def data(self, role: Role, files: list[FileChange], used_by: list[str]) -> BarChange:
        shrank = any(weakening.only_shrank(*self.texts(file)) for file in files)
        grew = all(weakening.only_grew(*self.texts(file)) for file in files)
        return BarChange(role, files, self._as_it_was(files), used_by, shrank, grew)

    def texts(self, file: FileChange) -> tuple[str, str]:
        return self.old.text(file.old_path) or "", self.new.text(file.path) or ""

    def expectations(self, files: Iterable[FileChange]) -> tuple[Expectation, ...]:
        return tuple(Expectation(file.name, *self.texts(file)) for file in files)

    def is_shell(self, path: str) -> bool:
        return is_shell_script(path, self.old.text(path) or "")

    def may_judge(self, path: str) -> bool:
        """A shell script fails with its commands. Any other program has to say that it does."""
        return self.is_shell(path) or weakening.passes_verdicts(self.old.text(path) or "")

    def _as_it_was(self, files: list[FileChange]) -> Overlay:
        return {file.old_path: self.old.content(file.old_path) for file in files if file.old_path}

    def _task_files(self, used: Used, command: HeldCommand, may_grow: bool) -> Iterator[FileChange]:
        for file in self.files:
            use = used.files.get(file.old_path or file.path) or used.files.get(file.path)
            if use is None or use.way is not Way.RULES:
                continue
            old, new = (read_tasks(file.path, text) for text in self.texts(file))
            is_same = (
                file.status == "M" and old.tasks and does_the_same(old, new, used.tasks, or_more=may_grow)
            )
            # A test may call any task, so the baseline's own check is never spared.
            if not is_same or (command.feature is None and not may_grow):
                yield file


class _Users:
    """What one command does with the changed files that are no rules."""

    def __init__(self, bar: BarChanges, context: GuardContext, command: HeldCommand, used: Used) -> None:
        self._bar, self._context, self._command, self._used = bar, context, command, used
        self._reported = {test.file for test in cases_of(command.today) if test.file}

    def changes(self, files: list[FileChange]) -> list[BarChange]:
        order = {path: number for number, path in enumerate(self._used.files)}
        found: list[BarChange] = []
        data: dict[tuple[Role, str, tuple[str, ...]], list[FileChange]] = defaultdict(list)
        for file in sorted(files, key=lambda file: order.get(file.old_path or "", len(order))):
            path = str(file.old_path)
            use = self._used.files.get(path)
            if use and use.way in (Way.RUN, Way.SOURCED):
                found += self._script(file, path, use.way)
            elif (use and use.way is Way.RULES) or is_test_side(self._context, path) or is_manifest(path):
                continue
            elif examples := self._examples(file):
                found.append(examples)
            elif is_code(path):
                found += self._loaded(file, path)
            elif role := self._role_of_data(path):
                users = self._chain(path) if use else self._chains(self._mentions.readers_of(path))
                data[role, posixpath.dirname(path), tuple(users)].append(file)
        found += [self._bar.data(role, group, list(users)) for (role, _, users), group in data.items()]
        found += self._tests_in_submodules(files)
        # Data may be the product's, which shows only once the rest has been tried.
        return sorted(found, key=lambda change: change.role is Role.DATA)

    def _script(self, file: FileChange, path: str, way: Way) -> list[BarChange]:
        role = Role.HELPER if way is Way.SOURCED else Role.SCRIPT if self._bar.may_judge(path) else Role.CODE
        change = self._bar.code(role, [file], self._chain(path))
        return [change] if change.asks_less or role is not Role.CODE else []

    def _loaded(self, file: FileChange, path: str) -> list[BarChange]:
        old, new = self._bar.texts(file)
        # Tests inside the product's own source are for `tests-kept`.
        if path in self._reported and ">>> " not in old and not path.endswith(".rs"):
            return [self._bar.code(Role.HELPER, [file], [])]
        if self._bar.is_shell(path):
            readers = self._mentions.readers_of(path) if weakening.asks_less(old, new) else []
            return [self._bar.code(Role.CODE, [file], self._chains(readers))] if readers else []
        mentions = self._mentions
        if mentions.is_part_of_a_script(path):
            return [self._bar.code(Role.HELPER, [file], self._chains(mentions.loaders_of(path)))]
        if weakening.lost_verdicts(old, new) and (readers := mentions.loaders_of(path)):
            return [self._bar.code(Role.CODE, [file], self._chains(readers))]
        if mentions.holds_values(path):
            return [self._bar.data(Role.DATA, [file], self._chains(mentions.loaders_of(path)))]
        return []

    def _examples(self, file: FileChange) -> BarChange | None:
        path, (old, new) = str(file.old_path), self._bar.texts(file)
        if not (self._runs_examples or path in self._reported) or (file.status == "D" and is_code(path)):
            return None
        if (text := with_old_examples(path, old, new)) is None:
            return None
        overlay = {file.path if is_code(path) else path: text.encode()}
        return BarChange(Role.EXAMPLES, [file], overlay, [], weakening.only_shrank(old, new))

    @cached_property
    def _runs_examples(self) -> bool:
        """Settings can turn them on for the project's own commands, which are therefore always tried."""
        words = [*self._command.texts, *(word for words in self._used.words.values() for word in words)]
        runners = [name for check in self._command.today if check.tests for name in check.tests.runners]
        return self._command.feature is None or "cargo test" in runners or "doctest" in " ".join(words)

    def _role_of_data(self, path: str) -> Role | None:
        use = self._used.files.get(path)
        if (use and use.way is Way.COMPARED) or path in self._reported:
            return Role.EXPECTATION
        if not use and not self._mentions.readers_of(path):
            return None
        if _PLACEHOLDER.search(self._bar.old.text(path) or "") or self._mentions.is_the_products(path):
            return None
        return Role.INPUT if use else Role.DATA

    def _tests_in_submodules(self, files: list[FileChange]) -> list[BarChange]:
        inside = tuple(f"{name}/" for name in self._bar.old.links)
        tests = [
            file
            for file in files
            if file.path.startswith(inside) and is_test_path(file.path) and file.path not in self._used.files
        ]
        return [self._bar.code(Role.HELPER, tests, [])] if tests else []

    def _chain(self, path: str) -> list[str]:
        chain: list[str] = []
        while (user := self._used.files[path].by) and user not in chain:
            chain.append(path := user)
        return chain

    def _chains(self, readers: list[str]) -> list[str]:
        scripts = self._mentions.scripts_behind(readers)
        return list(dict.fromkeys(path for script in scripts for path in (script, *self._chain(script))))

    @cached_property
    def _mentions(self) -> Mentions:
        run = (path for path, use in self._used.files.items() if use.way in (Way.RUN, Way.SOURCED))
        scripts = list(filter(self._bar.may_judge, run))
        return Mentions(self._bar.old, self._used, scripts, self._tests(), self._context.project.prefix)

    def _tests(self) -> set[str]:
        """The test code that the command may load."""
        bar = self._bar
        if not any(check.tests for check in self._command.today):
            return set()
        bar.old.load(self._reported)
        ran = {path for path in self._reported if is_code(path) and ">>> " not in (bar.old.text(path) or "")}
        if self._command.feature and ran:
            return ran | {path for path in bar.tests if path.endswith("conftest.py")}
        return ran | bar.tests


def commit_files(context: GuardContext, commit: str) -> CommitFiles:
    return context.session.once((CommitFiles, commit), lambda: CommitFiles(context.git, commit))
