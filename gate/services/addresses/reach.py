"""The shell text that a command leads to: the recipes of its make targets, package scripts and script files.

It goes by words, and so errs towards too much: a target is reached if its name is a word of a command.
"""

import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from gate.services.addresses.files import is_makefile, text_of
from gate.syntax.shell import parse_shell, walk

_RULE = re.compile(
    r"^([^\s#:=][^#:=\n]*?)::?(?!=)([^=\n]*)\n((?:(?:[ \t].*|#.*|if.*|else.*|endif.*)?\n)*)", re.M
)
_INCLUDE = re.compile(r"^ *[-s]?include[ \t]+(.+)", re.MULTILINE)
_SHELL_CALL = re.compile(r"^(?!\t).*?\$\(shell (.*)\)", re.MULTILINE)
_OUTSIDE_A_RUN = re.compile(r"^ifndef GATE_RUN.*?^(else|endif)", re.MULTILINE | re.DOTALL)
_TASK_FILES = {
    **dict.fromkeys(("make", "gmake", "$(MAKE)", "${MAKE}"), ("GNUmakefile", "makefile", "Makefile")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
    "just": ("justfile", "Justfile"),
}


class ReachedScript(NamedTuple):
    text: str
    file: Path | None = None
    """None for the command itself."""
    line: int = 1
    """Of the file, where the text begins."""


class Reachable(NamedTuple):
    scripts: list[ReachedScript]
    files: set[Path]
    """All that the scripts name, and the makefiles that are read."""


def reach_of(command: str, folder: Path, top: Path) -> Reachable:
    reach = Reachable([ReachedScript(command)], set())
    folders = [folder]
    for script in reach.scripts:
        for words in _commands(script.text):
            folders += [new for new in _folders_entered(words, folder) if new not in folders]
            here = [*folders, *([script.file.parent] if script.file else [])]
            named = [path for path in _files_named(words, here) if path.is_relative_to(top)]
            found = [*_tasks(words, folders, named, reach.files), *filter(None, map(_shell_script, named))]
            found += [script._replace(text=inner)] if (inner := inner_script(words)) else []
            reach.files.update(named)
            reach.scripts.extend(new for new in dict.fromkeys(found) if new not in reach.scripts)
    return reach


def inner_script(words: Sequence[str]) -> str | None:
    """What `sh -c` is given."""
    pairs = zip(words, words[1:], words[2:], strict=False)
    return next(
        (text for shell, flag, text in pairs if shell.endswith("sh") and re.fullmatch(r"-\w*c", flag)), None
    )


def _commands(text: str) -> Iterator[tuple[str, ...]]:
    return (command.words for pipeline in walk(parse_shell(text).pipelines) for command in pipeline.stages)


def _folders_entered(words: tuple[str, ...], folder: Path) -> list[Path]:
    pairs = pairwise(words)
    return [_joined(folder, name) for flag, name in pairs if flag in ("cd", "-C", "--prefix", "--dir")]


def _files_named(words: tuple[str, ...], folders: list[Path]) -> set[Path]:
    # What follows the last expansion in "$(dirname "$0")/x.sh" is taken as a relative path.
    names = (re.sub(r".*(\$\w+|[)}])/", "", word) for word in words if len(word) < 200)
    paths = {_joined(folder, name) for name in names for folder in folders}
    return {path for path in paths if os.path.isfile(path)}  # noqa: PTH113


def _joined(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))


def _shell_script(path: Path) -> ReachedScript | None:
    text = text_of(path)
    is_shell = path.suffix in (".sh", ".bash", ".bats") or re.match(r"#!.*sh\b", text)
    return ReachedScript(text, path) if is_shell else None


def _tasks(
    words: tuple[str, ...], folders: list[Path], named: list[Path], read: set[Path]
) -> Iterator[ReachedScript]:
    names = [name for word in words for name in _TASK_FILES.get(word, ())]
    files = [path for folder in folders for name in names if (path := folder / name).is_file()]
    files += [path for path in named if "Makefile" in names and is_makefile(path.name)]
    for file in files:
        if file.name == "package.json":
            yield from _package_scripts(file, set(words))
        else:
            yield from _recipes(file, set(words), read)


def _package_scripts(file: Path, words: set[str]) -> Iterator[ReachedScript]:
    text = text_of(file)
    wanted = words | {f"{when}{word}" for word in words for when in ("pre", "post")}
    with suppress(ValueError, AttributeError, TypeError):
        for name, command in json.loads(text).get("scripts", {}).items():
            if name in wanted:
                yield ReachedScript(str(command), file, text.count("\n", 0, text.find(f'"{name}"')) + 1)


def _recipes(makefile: Path, words: set[str], read: set[Path]) -> Iterator[ReachedScript]:
    texts = with_includes(makefile)
    read.update(texts)
    rules = [(file, rule) for file, text in texts.items() for rule in _RULE.finditer(text + "\n")]
    rules = [(file, rule) for file, rule in rules if not re.match(r"\.[A-Z]", rule[1])]
    targets = {name for _, rule in rules for name in rule[1].split()}
    goals = sorted(words & targets) or [name for _, rule in rules[:1] for name in rule[1].split()]
    # make remakes what it includes.
    goals += [file.name for file in texts]
    for goal in goals:
        for file, rule in rules:
            if goal in rule[1].split():
                needs, _, inline = rule[2].partition(";")
                goals += [name for name in needs.split() if name not in goals]
                yield _as_shell(f"{inline}\n{rule[3]}", file, rule)
    for file, text in texts.items():
        yield from (_as_shell(f"echo $({call[1]})", file, call) for call in _SHELL_CALL.finditer(text))


def with_includes(makefile: Path) -> dict[Path, str]:
    """The texts that make reads. For an include that is yet to be made, the examples it may be copied from."""
    files = [makefile]
    for file in files:
        text = text_of(file)
        for names in _INCLUDE.findall(text):
            # With a variable in it, it may be any file that the makefile names.
            for name in re.findall(r"[\w./-]+", text if "$" in names else names):
                path = _joined(makefile.parent, name.lstrip("/"))
                if path not in files and ("$" not in names or os.path.isfile(path)):  # noqa: PTH113
                    files.append(path)
    examples = [example for file in files if not os.path.lexists(file) for example in _examples_of(file)]
    return {file: text_of(file) for file in (*files, *examples)}


def _examples_of(file: Path) -> list[Path]:
    return sorted(file.parent.glob(f"{glob.escape(file.name)}.*"))


def _as_shell(recipe: str, file: Path, found: re.Match[str]) -> ReachedScript:
    recipe = _OUTSIDE_A_RUN.sub(lambda lines: "\n" * lines[0].count("\n"), recipe)
    text = re.sub(r"(?m)^[ \t]*[@+-]*", "", recipe).replace("$(MAKE)", "make")
    # make's own variables are no commands.
    text = re.sub(r"(?<!\$)\$\((\w+)\)", r"${\1}", text).replace("$(shell ", "$(").replace("$$", "$")
    return ReachedScript(text, file, found.string.count("\n", 0, found.start()) + 1)
