"""The files that a command runs as its own instructions: makefiles, and the scripts they call."""

import json
import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from gate.checks.make import MAKEFILE_NAMES
from gate.syntax.languages import is_test_path, language_of
from gate.workspace.git import Git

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
_WRAPPER = re.compile(r"\w+=.*|env|exec|time|timeout|\d+s?|uv|poetry|pipenv|run|npx|then|do|else|if|!|\{")
_FOLDER_OF_SCRIPT = re.compile(
    r"""\$\(dirname [^)]*\)|\$\{?\w*(?:DIR|ROOT|HERE)\w*\}?|\$\((?:CURDIR|PWD)\)"""
)
_MAKE_VARIABLE = re.compile(r"^(\w+)\s*[:?]?=\s*(.+)$", re.MULTILINE)
_MOST_FILES = 200


class Scripts:
    """Follows commands through one commit."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git, self._commit = git, commit
        self._files = {entry.path for entry in git.tree(commit)}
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
        return "" if language_of(path) else self._texts[path]

    def _named_in(self, text: str, cwd: str, home: str) -> Iterator[tuple[str, str]]:
        for line in _FOLDER_OF_SCRIPT.sub(".", text).replace("\\\n", " ").splitlines():
            here = cwd
            for part in re.split(r"&&|\|\||[;|]", re.sub(r"(?:^|\s)#.*", "", line)):
                words = [word.strip("\"'") for word in part.strip().lstrip("@+-(").split()]
                while words and _WRAPPER.fullmatch(words[0]):
                    words.pop(0)
                if words[:1] == ["cd"] and words[1:]:
                    here = posixpath.join(here, words[1])
                for name, folder in _candidates(words, here) if words else ():
                    paths = (posixpath.normpath(posixpath.join(base, name)) for base in (folder, home, cwd))
                    path = next((path for path in paths if path in self._files), None)
                    # Tests have a guard of their own, with room for honest changes.
                    if path and not (is_test_path(path) and language_of(path)):
                        yield path, folder


def _candidates(words: list[str], folder: str) -> Iterator[tuple[str, str]]:
    program, arguments = words[0], words[1:]
    name = "make" if program in ("$(MAKE)", "${MAKE}", "gmake") else posixpath.basename(program)
    options = dict(pairwise(arguments))
    if name in _TASK_FILES:
        folder = posixpath.join(folder, options.get("-C") or options.get("--prefix") or "")
        yield from ((file, folder) for file in ([options["-f"]] if "-f" in options else _TASK_FILES[name]))
    elif _INTERPRETER.fullmatch(name) and "-m" in options:
        module = options["-m"].replace(".", "/")
        yield from ((file, folder) for file in (f"{module}.py", f"{module}/__main__.py"))
    elif _INTERPRETER.fullmatch(name) and not {"-c", "--check", "--test", "-n"} & set(arguments[:1]):
        files = [word for word in arguments if not word.startswith("-")]
        yield from ((file, folder) for file in (files if "include" in name else files[:1]))
    elif "/" in program:
        yield program, folder


def _package_scripts(text: str) -> str:
    try:
        return "\n".join(json.loads(text)["scripts"].values())
    except (ValueError, KeyError, TypeError, AttributeError):
        return ""


def _expanded(text: str) -> str:
    for name, value in _MAKE_VARIABLE.findall(text)[:200]:
        if "$" not in value:
            text = text.replace(f"$({name})", value.strip()).replace(f"${{{name}}}", value.strip())
    return text
