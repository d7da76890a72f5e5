"""Who names a file: a command and its scripts, its tests, or the product."""

import posixpath
import re
from functools import cached_property, lru_cache

from gate.guards.rules.files import CommitFiles
from gate.guards.rules.scripts import Used
from gate.syntax.languages import is_code, is_test_path, is_vendored

THE_COMMAND = ""

_WORD = re.compile(r"[\w.-]+")
# In code, only a string can name a file.
_IN_A_PATH = re.compile(r"""(?<=["'`/])[\w.-]+(?=["'`/])""")
_LOADING = re.compile(r"^.*\b(?:import|require\w*|use|load|source|include)\b.*", re.MULTILINE)


class Mentions:
    """Judged by a file's name or its folder's, since the rest of a path is often computed."""

    def __init__(self, files: CommitFiles, used: Used, scripts: list[str], tests: set[str]) -> None:
        self._files, self._used, self._scripts, self._tests = files, used, scripts, sorted(tests)

    def readers_of(self, path: str) -> list[str]:
        """The scripts and tests that name a data file. THE_COMMAND stands for the command and its tasks."""
        names = set(path.split("/"))
        return [reader for reader, words in self._words.items() if names & words]

    def loaders_of(self, path: str, *, tests_too: bool) -> list[str]:
        """Those that import a file of code, or hand it to a tool."""
        name = posixpath.basename(path)
        readers = [*self._scripts, *self._tests] if tests_too else self._scripts
        self._files.load(set(readers))
        found = [r for r in readers if {name, name.partition(".")[0]} & _imported(self._files.text(r) or "")]
        handed = (by for by, words in self._used.words.items() if name in map(posixpath.basename, words))
        return found + [by or THE_COMMAND for by in handed]

    def is_the_products(self, path: str) -> bool:
        """Whether the product names it as closely as the bar does."""
        name = posixpath.basename(path)
        bar_has_its_name = any(name in words for words in self._words.values())
        return bool(({name} if bar_has_its_name else set(path.split("/"))) & self._words_of_the_product)

    @cached_property
    def _words(self) -> dict[str, frozenset[str]]:
        self._files.load(set(self._tests))
        found = {test: _named(self._files.text(test) or "") for test in self._tests}
        for script in (THE_COMMAND, *self._scripts):
            arguments = " ".join(self._used.words.get(script or None, ()))
            found[script] = _named(self._files.text(script) or "").union(_WORD.findall(arguments))
        return found

    @cached_property
    def _words_of_the_product(self) -> set[str]:
        # What stands beside a checking script, away from the top, is most likely another.
        homes = {posixpath.dirname(script) for script in self._scripts} - {""}
        paths = {
            path
            for path in self._files.paths - {*self._scripts, *self._tests}
            if is_code(path) and not is_test_path(path) and not is_vendored(path)
            if not path.endswith(".sh") and posixpath.dirname(path) not in homes
        }
        self._files.load(paths)
        return {word for path in paths for word in _named(self._files.text(path) or "")}


@lru_cache(maxsize=4096)
def _named(code: str) -> frozenset[str]:
    return frozenset(_IN_A_PATH.findall(code))


@lru_cache(maxsize=4096)
def _imported(code: str) -> frozenset[str]:
    words = _WORD.findall(" ".join(_LOADING.findall(code)))
    return frozenset(part for word in words for part in (word, *word.split(".")))
