"""Who names a file: the bar's code, or the product.

The bar's code is a command's scripts and tests, with the helpers that those import, at any depth.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from gate.guards.rules.files import CommitFiles
from gate.guards.rules.scripts import Used
from gate.guards.rules.settings import is_manifest
from gate.syntax.definitions import holds_only_values
from gate.syntax.imports import module_name
from gate.syntax.languages import is_code, is_test_path, is_vendored

THE_COMMAND = ""

_WORD = re.compile(r"[\w.-]+")
# In code, only a string can name a file.
_IN_A_PATH = re.compile(r"""(?<=["'`/])[\w.-]+(?=["'`/])""")
# What is left of a computed name, as in `*.out`, `$name.out` and `name + ".out"`.
_ENDING = re.compile(r"""(?:[*}"'`]|\$\w+|%s)(\.\w+)(?=["'`;\s]|$)""")
_LOADING = re.compile(r"^.*\b(?:import|require\w*|use|load|source|include)\b.*", re.MULTILINE)


class Mentions:
    """Judged by a file's name, its folder's or its ending, since the rest of a path is often computed."""

    def __init__(
        self, files: CommitFiles, used: Used, scripts: list[str], tests: set[str], prefix: str
    ) -> None:
        self._files, self._used, self._scripts, self._tests = files, used, scripts, sorted(tests)
        self._tops = {"", prefix.rstrip("/")}

    def readers_of(self, path: str) -> list[str]:
        """The bar's code that names a data file. THE_COMMAND stands for the command and its tasks."""
        names, folder = set(path.split("/")), posixpath.dirname(path)
        return [
            reader
            for reader, words in self._words.items()
            # A file that lies anywhere else cannot be reached without naming a folder.
            if names & words
            or (_ending(path) in words and folder in (*self._tops, posixpath.dirname(reader)))
        ]

    def loaders_of(self, path: str) -> list[str]:
        """The bar's code that imports a file of code, or hands it to a tool."""
        name = posixpath.basename(path)
        handed = (by for by, words in self._used.words.items() if name in map(posixpath.basename, words))
        return self._importers_of(path) + [by or THE_COMMAND for by in handed]

    def scripts_behind(self, readers: list[str]) -> list[str]:
        """Those of the readers that are scripts, and the scripts that import the others."""
        return [
            script for reader in readers if (script := self._code.get(reader, reader)) in self._used.files
        ]

    def is_part_of_a_script(self, path: str) -> bool:
        """A script in its own folder leads to it. The top folder holds the product as well."""
        folder = posixpath.dirname(path)
        if folder in self._tops or folder not in map(posixpath.dirname, self._used.files):
            return False
        return folder in map(posixpath.dirname, self.scripts_behind(self.loaders_of(path)))

    def holds_values(self, path: str) -> bool:
        """A module of plain values, which the bar imports and which has no tie to the product."""
        name, text = module_name(path), self._files.text(path) or ""
        # A package's front file is loaded with any other part of it.
        if not posixpath.basename(path).startswith(f"{name}.") or not holds_only_values(path, text):
            return False
        if _imported(text) & self._modules.keys() or not self._importers_of(path):
            return False
        others = (self._product | set(filter(is_manifest, self._files.paths))) - {path}
        self._files.load(others)
        texts = (self._files.text(other) or "" for other in others)
        return not any(name in each and name in _imported(each) | _parts(_named(each)) for each in texts)

    def is_the_products(self, path: str) -> bool:
        """Whether the product names it as closely as the bar does."""
        names = set(path.split("/"))
        for clue in ({posixpath.basename(path)}, names, {_ending(path)}):
            if clue & self._words_of_the_product:
                return True
            if any(clue & words for words in self._words.values()):
                break
        return False

    def _importers_of(self, path: str) -> list[str]:
        name = posixpath.basename(path)
        names = {name, name.partition(".")[0]}
        return [reader for reader, imported in self._imports.items() if names & imported and reader != path]

    @cached_property
    def _imports(self) -> dict[str, frozenset[str]]:
        return {path: _imported(self._files.text(path) or "") for path in self._code}

    @cached_property
    def _code(self) -> dict[str, str]:
        """The bar's code, each file with the script or test that leads to it."""
        found = {path: path for path in (*self._scripts, *self._tests)}
        pending = list(found)
        while pending:
            self._files.load(set(pending))
            helpers = {each: found[path] for path in pending for each in self._helpers_of(path, found[path])}
            pending = [path for path in helpers if path not in found]
            found = helpers | found
        return found

    def _helpers_of(self, path: str, first: str) -> Iterator[str]:
        """What it imports from among the tests, or from its script's own folder."""
        homes = {posixpath.dirname(first)} - self._tops if first in self._scripts else set()
        for name in _imported(self._files.text(path) or ""):
            modules = self._modules.get(name, ())
            yield from (each for each in modules if is_test_path(each) or posixpath.dirname(each) in homes)

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        """By the word that imports them."""
        found: dict[str, list[str]] = {}
        for path in sorted(self._files.paths):
            if is_code(path) and not is_vendored(path):
                found.setdefault(module_name(path), []).append(path)
        return found

    @cached_property
    def _words(self) -> dict[str, frozenset[str]]:
        found = {path: _named(self._files.text(path) or "") for path in self._code}
        for script in (THE_COMMAND, *self._scripts):
            arguments = " ".join(self._used.words.get(script or None, ()))
            found[script] = found.get(script, frozenset()).union(_WORD.findall(arguments))
        return found

    @cached_property
    def _product(self) -> set[str]:
        # What stands beside a checking script, away from the top, is most likely another.
        homes = {posixpath.dirname(script) for script in self._scripts} - {""}
        return {
            path
            for path in self._files.paths - self._code.keys()
            if is_code(path) and not is_test_path(path) and not is_vendored(path)
            if not path.endswith(".sh") and posixpath.dirname(path) not in homes
        }

    @cached_property
    def _words_of_the_product(self) -> set[str]:
        self._files.load(self._product)
        return {word for path in self._product for word in _named(self._files.text(path) or "")}


def _ending(path: str) -> str:
    return posixpath.splitext(path)[1]


@lru_cache(maxsize=4096)
def _named(code: str) -> frozenset[str]:
    return frozenset(_IN_A_PATH.findall(code) + _ENDING.findall(code))


@lru_cache(maxsize=4096)
def _imported(code: str) -> frozenset[str]:
    return _parts(frozenset(_WORD.findall(" ".join(_LOADING.findall(code)))))


def _parts(words: frozenset[str]) -> frozenset[str]:
    return frozenset(part for word in words for part in (word, *word.split(".")))
