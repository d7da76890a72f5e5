"""Which files a command uses, and in what way.

A command is followed through the tasks that it reaches and the scripts that they run, without running any.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from itertools import dropwhile, pairwise
from typing import NamedTuple

from gate.engine.make import MAKEFILE_NAMES
from gate.guards.rules.files import CommitFiles
from gate.guards.rules.tasks import reached, read_tasks
from gate.syntax.languages import is_code, is_test_path, language_of
from gate.syntax.shell import Pipeline, Redirect, ShellCommand, parse_shell
from gate.system import globs

_TASK_FILES = {
    **dict.fromkeys(("make", "gmake"), MAKEFILE_NAMES),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all"), ("package.json",)),
}
_SHELL = re.compile(r"(?:ba|z|da)?sh|source|\.")
_INTERPRETER = re.compile(rf"{_SHELL.pattern}|python[\d.]*|node|tsx|ruby|perl|\$\{{\w+\}}")
_RARER_INTERPRETER = re.compile(r"php|lua|Rscript|deno|ts-node|[gm]?awk|go|java|elixir|julia|pwsh|bats|\$\w+")
_WRAPPER = re.compile(r"\w+=.*|env|exec|time|timeout|xargs|\d+s?|--?[\w-]+|uv|poetry|pipenv|run|npx")
_SETTINGS_OPTION = re.compile(r"-[cp]|--([\w-]*config(-file)?|rcfile|project|ignore-path)")
# The product's own `--config` is no rule.
_CHECKER = re.compile(
    r"(.*/)?([\w-]*lint|pytest|ruff|mypy|pyright|flake8|black|bandit|coverage|tox|tsc|biome|prettier|jest|vitest"
    r"|mocha|playwright|nyc|c8|rubocop|phpunit)"
)
_WORKSPACES = re.compile(r"--workspaces?(=.*)?|-ws?|-r|--recursive|--filter(=.*)?|workspaces?")
_SHELL_SCRIPT = re.compile(r"[\w./-]+\.(?:ba)?sh\b")
_FOLDER_OF_SCRIPT = re.compile(
    r"\$\(dirname [^)]*\)|\$\{?\w*(?:DIR|ROOT|HERE)\w*\}?|\$\((?:CURDIR|PWD)\)|\$\{(?:0|BASH_SOURCE\S*?)%/\*\}"
)
_VARIABLE = re.compile(r"^(\w+)\s*[:?]?=\s*([^$\n]+)$", re.MULTILINE)
_INCLUDE = re.compile(r"^\s*-?s?include\s+(.*)", re.MULTILINE)
_MOST_FILES = 200
_DEEPEST_VARIABLE = 3


class Way(IntEnum):
    """Of a file's several uses, the first counts."""

    RULES = auto()
    """It defines tasks, or a checker is told to take its settings from it."""
    RUN = auto()
    SOURCED = auto()
    COMPARED = auto()
    """Output is held against it."""
    INPUT = auto()
    """It is handed to one of the project's own programs."""


class Use(NamedTuple):
    way: Way
    by: str | None
    """The script that uses it. None for the command itself and its tasks."""


@dataclass
class Used:
    """All that some commands use. Paths are from the top folder."""

    files: dict[str, Use] = field(default_factory=dict)
    """A script comes before what it uses."""
    tasks: set[str] = field(default_factory=set)
    words: dict[str | None, list[str]] = field(default_factory=dict)
    """By script: the arguments of its commands, but for the folders that linters and runners go through."""


class _Folders(NamedTuple):
    folder: str
    """After any `cd`."""
    start: str
    home: str
    """The folder of the file that is being read."""
    by: str | None


class Scripts:
    """Follows commands through one commit."""

    def __init__(self, files: CommitFiles, added: Iterable[str] = ()) -> None:
        """`added` are later files, which an `include` of this commit may pick up."""
        self._files, self._added = files, set(added)

    def used_by(self, commands: Iterable[str], folder: str) -> Used:
        follower = _Follower(self._files, self._added, for_digest=False)
        for command in commands:
            follower.read(command, _Folders(folder, folder, folder, None))
        return follower.used

    def called_by(self, command: str, folder: str) -> set[str]:
        """The task files and scripts that digests have always been made of: those of every task, reached or not."""
        follower = _Follower(self._files, self._added, for_digest=True)
        follower.read(command, _Folders(folder, folder, folder, None))
        return {path for path, use in follower.used.files.items() if use.way <= Way.SOURCED}


def is_shell_script(path: str, text: str) -> bool:
    first_line = text.partition("\n")[0]
    if first_line.startswith("#!"):
        return bool(re.search(r"\b(ba|z|da|k)?sh\b|\bbats\b", first_line))
    return path.endswith((".sh", ".bash", ".zsh")) or not is_code(path)


class _Follower:
    def __init__(self, files: CommitFiles, added: set[str], *, for_digest: bool) -> None:
        self.used = Used()
        self._files, self._added, self._for_digest = files, added, for_digest
        self._followed: set[tuple[str, str]] = set()

    def read(self, text: str, place: _Folders) -> None:
        for stage in self._stages(parse_shell(_FOLDER_OF_SCRIPT.sub(".", text)).pipelines):
            words = list(dropwhile(_WRAPPER.fullmatch, stage.words))
            stdin = [each.target for each in stage.redirects if each.operator == "<"]
            if stage.keyword == "for":
                self._run([word for word in words if word.endswith(".sh")], place)
            elif words[:1] == ["cd"] and words[1:]:
                place = place._replace(folder=posixpath.join(place.folder, words[1]))
            elif words and not stage.keyword:
                self._command(words, stdin, place)
            named = [*self._arguments(words, place), *stage.assignments, *stdin]
            self.used.words.setdefault(place.by, []).extend(named)

    def _arguments(self, words: list[str], place: _Folders) -> list[str]:
        """Of a linter or a runner: its settings are noted, and the folders that it goes through left out."""
        if not any(map(_CHECKER.fullmatch, words)):
            return words[1:]
        pairs = pairwise(part for word in words[1:] for part in word.split("=", 1))
        self._note([value for name, value in pairs if _SETTINGS_OPTION.fullmatch(name)], Way.RULES, place)
        return [word for word in words[1:] if posixpath.splitext(word)[1] or "doctest" in word]

    def _stages(self, pipelines: Iterable[Pipeline]) -> Iterator[ShellCommand]:
        for stage in (stage for pipeline in pipelines for stage in _without_cat(pipeline.stages)):
            if not self._for_digest:
                yield from self._stages(stage.substitutions)
            yield stage
            yield from self._stages(stage.body)

    def _command(self, words: list[str], stdin: list[str], place: _Folders) -> None:
        program, arguments = posixpath.basename(words[0]), words[1:]
        operands = [word for word in arguments if word[:1] != "-" and word not in ("pipefail", "run")]
        if program in _TASK_FILES:
            self._tasks(program, arguments, place)
        elif program in ("diff", "cmp"):
            # Of two committed files, neither is known to be the expected one.
            if len([word for word in operands if self._find(word, place)]) == 1:
                self._note(operands, Way.COMPARED, place)
        elif self._interprets(program):
            self._interpreter(program, arguments, [*operands, *stdin], place)
        elif "/" in words[0] and self._run(words[:1], place):
            self._note([*operands, *stdin], Way.INPUT, place)

    def _interprets(self, program: str) -> bool:
        is_rarer = not self._for_digest and _RARER_INTERPRETER.fullmatch(program)
        return bool(is_rarer or _INTERPRETER.fullmatch(program))

    def _interpreter(self, program: str, arguments: list[str], operands: list[str], place: _Folders) -> None:
        options = dict(pairwise(arguments))
        scripts = operands[:1]
        if "-c" in options and _SHELL.fullmatch(program):
            self.read(options["-c"], place)
            return
        if "-m" in options:
            module = options["-m"].replace(".", "/")
            scripts = [f"{module}.py", f"{module}/__main__.py"]
        elif {"-c", "--check", "--test", "-n"} & set(arguments[:1]):
            return
        if self._run(scripts, place, Way.SOURCED if program in ("source", ".") else Way.RUN):
            self._note(operands[1:], Way.INPUT, place)

    def _run(self, names: Sequence[str], place: _Folders, way: Way = Way.RUN) -> bool:
        """Whether any of them is the project's."""
        paths = self._note(names, way, place)
        for path in paths:
            text = self._files.text(path) or ""
            inside = _Folders(place.folder, place.folder, posixpath.dirname(path), path)
            if not self._is_new(path, ""):
                continue
            if is_shell_script(path, text):
                braced = text if self._for_digest else re.sub(r"\$([A-Za-z_]\w*)", r"${\1}", text)
                self.read(_expanded(braced, text), inside)
            else:
                self._run(_SHELL_SCRIPT.findall(text), inside)
        return bool(paths)

    def _tasks(self, program: str, arguments: list[str], place: _Folders) -> None:
        options = dict(pairwise(arguments))
        names = [options["-f"]] if "-f" in options else list(_TASK_FILES[program])
        if names == ["package.json"] and any(map(_WORKSPACES.fullmatch, arguments)):
            names.append("**/package.json")
        values = [options[name] for name in ("-C", "--prefix", "-f") if name in options]
        goals = [word for word in arguments if word[:1] != "-" and "=" not in word and word not in values]
        place = place._replace(
            folder=posixpath.join(place.folder, options.get("-C") or options.get("--prefix", ""))
        )
        paths = self._note(names, Way.RULES, place)
        # The list grows while it is read.
        for path in paths:
            included = " ".join(_INCLUDE.findall(self._task_text(path, paths))).replace("$(wildcard", "")
            found = self._note(included.replace(")", "").split(), Way.RULES, place, self._added)
            paths += [each for each in found if each not in paths]
        self._recipes(paths, [] if self._for_digest else goals, place)

    def _recipes(self, paths: list[str], goals: list[str], place: _Folders) -> None:
        files = {path: read_tasks(path, self._task_text(path, paths)) for path in paths}
        names = reached(goals, list(files.values()))
        self.used.tasks |= names
        for path, file in files.items():
            is_package, home = path.endswith("package.json"), posixpath.dirname(path)
            folder = home if is_package else place.folder
            parts = {"": file.rest} | {name: task.lines for name, task in file.tasks.items() if name in names}
            for line in [line for name, lines in parts.items() if self._is_new(path, name) for line in lines]:
                self.read(line if is_package else _as_shell(line), _Folders(folder, folder, home, place.by))

    def _task_text(self, path: str, together: list[str]) -> str:
        text = self._files.text(path) or ""
        variables = "\n".join(self._files.text(each) or "" for each in together)
        return text if path.endswith("package.json") else _expanded(text, variables)

    def _is_new(self, path: str, task: str) -> bool:
        is_new = (path, task) not in self._followed and len(self.used.files) < _MOST_FILES
        self._followed.add((path, task))
        return is_new

    def _note(self, names: Sequence[str], way: Way, place: _Folders, also: Iterable[str] = ()) -> list[str]:
        # Tests have a guard of their own, with room for honest changes.
        found = (path for name in names for path in self._find(name, place, also))
        paths = [path for path in found if not (is_test_path(path) and language_of(path))]
        for path in paths:
            if path not in self.used.files or way < self.used.files[path].way:
                self.used.files[path] = Use(way, place.by)
        return paths

    def _find(self, name: str, place: _Folders, also: Iterable[str] = ()) -> list[str]:
        files = self._files.paths.union(also) if also else self._files.paths
        if not self._for_digest:
            name = re.sub(r"^.*\$[^/]*/", "", name)
        for folder in (place.folder, place.home, place.start):
            path = posixpath.normpath(posixpath.join(folder, name))
            if path in files:
                return [path]
            if "*" in name and (found := sorted(each for each in files if globs.matches(each, [f"/{path}"]))):
                return found
        return []


def _without_cat(stages: tuple[ShellCommand, ...]) -> tuple[ShellCommand, ...]:
    """`cat file | program` hands the file to the program, as `<` does."""
    if len(stages) < 2 or stages[0].words[:1] != ("cat",):
        return stages
    files = tuple(Redirect("<", name) for name in stages[0].words[1:])
    return stages[0], replace(stages[1], redirects=stages[1].redirects + files), *stages[2:]


def _expanded(text: str, variables: str) -> str:
    """With the values of the plain variables that `variables` sets."""
    for _ in range(_DEEPEST_VARIABLE):
        for name, value in _VARIABLE.findall(variables)[:200]:
            for use in (f"$({name})", f"${{{name}}}"):
                text, variables = text.replace(use, value.strip()), variables.replace(use, value.strip())
    return text


def _as_shell(recipe: str) -> str:
    """A line of a makefile as the shell gets it. A variable whose value is unknown stays a variable."""
    line = _FOLDER_OF_SCRIPT.sub(".", recipe.strip().lstrip("@+- ").removeprefix("cmd:"))
    line = re.sub(r"(?<!\$)\$\((\w+)\)", r"${\1}", line)
    return line.replace("${MAKE}", "make").replace("$(shell ", "$(").replace("$$", "$")
