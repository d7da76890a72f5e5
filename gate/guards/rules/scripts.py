"""The files that a command runs as its own instructions: makefiles, and the scripts they call."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from gate.engine.make import MAKEFILE_NAMES
from gate.syntax.languages import is_test_path, language_of
from gate.system.git import Git

_TASK_FILES = {
    "make": MAKEFILE_NAMES,
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
}
_INTERPRETER = re.compile(
    r"(?:ba|z|da)?sh|source|\.|-?s?include|python[\d.]*|node|tsx|ruby|perl|\$[({]\w+[)}]"
)
_WRAPPER = re.compile(
    r"\w+=.*|env|exec|time|timeout|xargs|\d+s?|--?[\w-]+|uv|poetry|pipenv|run|npx|then|do|else|if|!|\{"
)
_SETTINGS_OPTION = re.compile(r"-[cp]|--([\w-]*config(-file)?|rcfile|project|ignore-path)")
# The product's own `--config` is no rule.
_CHECKER = re.compile(
    r"(.*/)?([\w-]*lint|pytest|ruff|mypy|pyright|flake8|black|bandit|coverage|tox|tsc|biome|prettier|jest|vitest"
    r"|mocha|playwright|nyc|c8|rubocop|phpunit)"
)
_WORKSPACES = re.compile(r"--workspaces?(=.*)?|-ws?|-r|--recursive|--filter(=.*)?|workspaces?")
_SHELL_SCRIPT = re.compile(r"[\w./-]+\.(?:ba)?sh\b")
_FOLDER_OF_SCRIPT = re.compile(
    r"""\$\(dirname [^)]*\)|\$\{?\w*(?:DIR|ROOT|HERE)\w*\}?|\$\((?:CURDIR|PWD)\)"""
)
_MAKE_VARIABLE = re.compile(r"^(\w+)\s*[:?]?=\s*(.+)$", re.MULTILINE)
_MOST_FILES = 200
_DEEPEST_VARIABLE = 3


class Scripts:
    """Follows commands through one commit."""

    def __init__(self, git: Git, commit: str, added: Iterable[str] = ()) -> None:
        """`added` are later files, which an `include` of this commit may pick up."""
        self._git, self._commit = git, commit
        self._files = {entry.path for entry in git.tree(commit)}
        self._added = set(added)
        self._texts: dict[str, str] = {}

    def called_by(self, command: str, folder: str) -> set[str]:
        """Paths from the top folder. Files that are only arguments, such as the code to lint, are not."""
        found: set[str] = set()
        pending = [(command, folder, folder)]
        while pending and len(found) < _MOST_FILES:
            text, cwd, home = pending.pop()
            for path, path_cwd in self._named_in(text, cwd, home):
                if path not in found:
                    found.add(path)
                    pending.append((self._commands_in(path), path_cwd, posixpath.dirname(path)))
        return found

    def _commands_in(self, path: str) -> str:
        if path not in self._texts:
            text = (self._git.read(self._commit, path) or b"").decode(errors="replace")
            self._texts[path] = _package_scripts(text) if path.endswith("package.json") else _expanded(text)
        if language_of(path):
            return "\n".join(f"sh {name}" for name in _SHELL_SCRIPT.findall(self._texts[path]))
        return self._texts[path]

    def _matching(self, pattern: str, is_included: bool) -> list[str]:
        files = self._files | self._added if is_included else self._files
        if "*" not in pattern:
            return [pattern] if pattern in files else []
        is_deep = "**" in pattern
        return sorted(
            p for p in files if fnmatchcase(p, pattern) and (is_deep or p.count("/") == pattern.count("/"))
        )

    def _named_in(self, text: str, cwd: str, home: str) -> Iterator[tuple[str, str]]:
        for line in _FOLDER_OF_SCRIPT.sub(".", text).replace("\\\n", " ").splitlines():
            here = cwd
            for part in re.split(r"&&|\|\||[;|]", re.sub(r"(?:^|\s)#.*", "", line)):
                words = [
                    word.strip("\"'").removesuffix(")" * ("(" not in word))
                    for word in part.strip().lstrip("@+-(").replace("$(wildcard", "").split()
                ]
                while words and _WRAPPER.fullmatch(words[0]):
                    words.pop(0)
                if words[:1] == ["cd"] and words[1:]:
                    here = posixpath.join(here, words[1])
                for name, folder in _candidates(words, here) if words else ():
                    paths = (posixpath.normpath(posixpath.join(base, name)) for base in (folder, home, cwd))
                    matches = (self._matching(path, "include" in words[0]) for path in paths)
                    for path in next(filter(None, matches), ()):
                        # Tests have a guard of their own, with room for honest changes.
                        if not (is_test_path(path) and language_of(path)):
                            yield path, posixpath.dirname(path) if path.endswith("package.json") else folder


def _candidates(words: list[str], folder: str) -> Iterator[tuple[str, str]]:
    program, arguments = words[0], words[1:]
    name = "make" if program in ("$(MAKE)", "${MAKE}", "gmake") else posixpath.basename(program)
    options = dict(pairwise(arguments))
    for option, value in pairwise(part for word in arguments for part in word.split("=", 1)):
        if _SETTINGS_OPTION.fullmatch(option) and any(map(_CHECKER.fullmatch, words)):
            yield value, folder
    if name == "for":
        yield from ((word, folder) for word in arguments if word.endswith(".sh"))
    elif name.endswith("sh") and "-c" in options:
        yield from _candidates(arguments[arguments.index("-c") + 1 :], folder)
    elif name in _TASK_FILES:
        if "package.json" in _TASK_FILES[name] and any(map(_WORKSPACES.fullmatch, arguments)):
            yield "**/package.json", folder
        folder = posixpath.join(folder, options.get("-C") or options.get("--prefix") or "")
        yield from ((file, folder) for file in ([options["-f"]] if "-f" in options else _TASK_FILES[name]))
    elif _INTERPRETER.fullmatch(name) and "-m" in options:
        module = options["-m"].replace(".", "/")
        yield from ((file, folder) for file in (f"{module}.py", f"{module}/__main__.py"))
    elif _INTERPRETER.fullmatch(name) and not {"-c", "--check", "--test", "-n"} & set(arguments[:1]):
        files = [word for word in arguments if not word.startswith("-") and word != "pipefail"]
        yield from ((file, folder) for file in (files if "include" in name else files[:1]))
    elif "/" in program:
        yield program, folder


def _package_scripts(text: str) -> str:
    try:
        return "\n".join(json.loads(text)["scripts"].values())
    except (ValueError, KeyError, TypeError, AttributeError):
        return ""


def _expanded(text: str) -> str:
    for _ in range(_DEEPEST_VARIABLE):
        for name, value in _MAKE_VARIABLE.findall(text)[:200]:
            if "$" not in value:
                text = text.replace(f"$({name})", value.strip()).replace(f"${{{name}}}", value.strip())
    return text
