"""A manifest that now points at another of the project's files, as when a stub takes a module's place."""

import posixpath
import re
from collections.abc import Iterator

from gate.guards.rules.changes import BarChanges
from gate.guards.rules.settings import is_manifest, settings_in
from gate.project.config import CONFIG_NAME
from gate.syntax.change import FileChange

_WORD = re.compile(r"([\w./@-]+)")


def repointed(bar: BarChanges) -> dict[FileChange, str]:
    """Each such manifest as it is now, but pointing where it did. A path that is gone has only moved."""
    found = {}
    for file in bar.files:
        is_other = posixpath.basename(file.path).startswith((CONFIG_NAME, ".git"))
        if file.status == "M" and is_manifest(file.path) and not is_other:
            old, new = bar.texts(file)
            if (text := _pointed_back(file.path, old, new, bar.new.paths)) != new:
                found[file] = text
    return found


def _pointed_back(manifest: str, old: str, new: str, files: set[str]) -> str:
    places = (
        files | {path[:end] for path in files for end, letter in enumerate(path) if letter == "/"} | {"."}
    )

    def pointers(text: str, other: str) -> Iterator[tuple[int, tuple[str, str], str]]:
        """In the lines that the other text lacks: the line's number, what stands around a path, and the path."""
        kept = {line.rstrip(", \r") for line in other.split("\n")}
        for number, line in enumerate(line.rstrip(", \r") for line in text.split("\n")):
            for word in _WORD.finditer("" if line in kept else line):
                if posixpath.normpath(posixpath.join(posixpath.dirname(manifest), word[0])) in places:
                    yield number, (line[: word.start()], line[word.end() :]), word[0]

    before = {around: path for _, around, path in pointers(old, new)}
    lines = new.split("\n")
    for number, around, path in pointers(new, old):
        if around in before:
            tried = lines.copy()
            tried[number] = lines[number].replace(around[0] + path, around[0] + before[around], 1)
            # Scripts and a runner's settings are held with the rules.
            if settings_in(manifest, "\n".join(tried)) == settings_in(manifest, new):
                lines = tried
    return "\n".join(lines)
