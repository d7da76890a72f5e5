"""The work under review: what differs from the baseline. Paths are relative to the project."""

import re
from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from functools import cached_property

from gate.project.config import CONFIG_NAME
from gate.project.project import Project
from gate.review.code.source import SourceFile
from gate.syntax.change import Change
from gate.syntax.definitions import Definition
from gate.syntax.languages import is_vendored
from gate.syntax.lineage import lineage
from gate.system.decoding import to_text
from gate.system.git import Git

_LARGEST_FILE = 1 << 20
_SETTINGS = "the gate's own settings"
_NOTES = "the author's notes"
_GENERATED = re.compile(r"(\.lock|-lock\.(json|yaml)|(^|/)go\.sum|\.snap|\.map)$")
_PRIVATE = re.compile(r"(^|/)\.env(?!.*(example|sample|template))[^/]*$|\.(pem|key)$")
_AUTHORS_NOTES = re.compile(
    r"(^|/)([\w-]*(progress|handoff|scratchpad)|notes|plan|score|deviations|reasoning)\.(md|txt)$"
    r"|(^|/)agents/(plan|generate|score)/.*\.(md|json)$",
    re.IGNORECASE,
)


class LineEdit:
    """One changed file. Comments and blank lines change nothing, unless `comments` says so."""

    def __init__(self, old: SourceFile, new: SourceFile, comments: bool) -> None:
        self.old, self.new = old, new
        self.added: set[int] = set()
        self.removed: dict[int, int] = {}
        """Each removed line's old number, with the new line that it stood before."""
        before, after = (
            [(n, text) for n, text in enumerate(side.lines if comments else side.code, 1) if text]
            for side in (old, new)
        )
        matcher = SequenceMatcher(None, [text for _, text in before], [text for _, text in after])
        for tag, old_start, old_end, start, end in matcher.get_opcodes():
            if tag != "equal":
                self.added.update(number for number, _ in after[start:end])
                place = after[start][0] if start < end else after[start - 1][0] + 1 if start else 1
                self.removed.update((number, place) for number, _ in before[old_start:old_end])


class ReviewedWork:
    def __init__(
        self,
        before: Mapping[str, str],
        after: Mapping[str, str | None],
        others: Callable[[], Mapping[str, str]] = dict,
        read: Callable[[str], str | None] = lambda _: None,
        *,
        renamed: Mapping[str, str] | None = None,
        comments: bool = False,
    ) -> None:
        """`after` has None for a binary file; `others` gives the unchanged files that could wire code in."""
        self.comments = comments
        self.renamed = renamed or {}
        """A file's new path to its old one."""
        self._all_before, self._all_after = before, after
        self.paths = sorted({*before, *after})
        self.withheld = {
            path: why for path in self.paths if (why := _why_withheld(path, after.get(path, "")))
        }
        self._before = {path: text for path, text in before.items() if path not in self.withheld}
        self._after = {path: text or "" for path, text in after.items() if path not in self.withheld}
        self._others, self._read = others, read
        self._sources: dict[str, SourceFile | None] = {}

    @classmethod
    def between(
        cls, project: Project, git: Git, base: str, head: str, *, comments: bool = False
    ) -> "ReviewedWork":
        def is_ours(path: str) -> bool:
            return path == project.list_in_repo or project.is_gate_file(path)

        change = Change(git, base, head, project.prefix, is_ours)

        def read(name: str) -> str | None:
            path = change.path_of(name)
            content = None if is_ours(path) or "\0" in path else git.read(head, path)
            return None if content is None else to_text(content)

        old_names = {file: change.name_of(file.old_path) for file in change.files if file.old_path}
        before = {name: change.old_text(file) or "" for file, name in old_names.items()}
        after = {file.name: change.new_text(file) for file in change.files if file.status != "D"}
        renamed = {file.name: name for file, name in old_names.items() if file.status == "R"}
        return cls(before, after, lambda: change.repository, read, renamed=renamed, comments=comments)

    @cached_property
    def edits(self) -> dict[str, LineEdit]:
        edits = {}
        for path in sorted({*self._before, *self._after} - set(self.renamed.values())):
            old = SourceFile(path, self._before.get(self.renamed.get(path, path), ""))
            edits[path] = LineEdit(old, self.source(path) or SourceFile(path, ""), self.comments)
        return edits

    @cached_property
    def texts(self) -> dict[str, str]:
        return {**self._others(), **self._after}

    @cached_property
    def added_files(self) -> list[str]:
        return [path for path in self._after if path not in self._before and path not in self.renamed]

    def source(self, path: str) -> SourceFile | None:
        """Any file of the commit that a judge may see."""
        if path not in self._sources:
            text = self._after.get(path, vars(self).get("texts", {}).get(path))
            if text is None and path not in self.paths and not _why_withheld(path, ""):
                text = self._read(path)
            self._sources[path] = None if text is None else SourceFile(path, text)
        return self._sources[path]

    def file(self, path: str) -> SourceFile:
        """One that is known to be there."""
        return self.source(path) or SourceFile(path, "")

    @cached_property
    def earlier(self) -> dict[Definition, Definition | None]:
        """Each definition of the changed files, with its earlier self or None."""
        found = lineage(self._before, self._after)
        unparsed = [edit for edit in self.edits.values() if not edit.new.parsed]
        old = {(d.path, d.name): d for edit in unparsed for d in edit.old.definitions}
        return found | {d: old.get((d.path, d.name)) for edit in unparsed for d in edit.new.definitions}

    def is_new(self, definition: Definition) -> bool:
        """Filling in a stub is writing it."""
        earlier = self.earlier.get(definition, definition)
        return earlier is None or (earlier.is_stub and not definition.is_stub)

    def is_changed(self, definition: Definition) -> bool:
        """As opposed to moved, renamed, reformatted or commented on."""
        earlier = self.earlier.get(definition, definition)
        if earlier is None or (earlier.shape, earlier.decorators) != (
            definition.shape,
            definition.decorators,
        ):
            return True
        if earlier is definition or not definition.path.endswith(".py"):
            return False
        old = _depths(SourceFile(earlier.path, self._before[earlier.path]).code_of(earlier))
        new = _depths(self.file(definition.path).code_of(definition))
        return len(old) == len(new) and old != new

    def added_lines(self, path: str) -> set[int]:
        return self.edits[path].added if path in self.edits else set()

    @cached_property
    def written(self) -> list[LineEdit]:
        """Every edit down to its comments, in generated and vendored files too."""
        return [
            LineEdit(
                SourceFile(path, self._all_before.get(self.renamed.get(path, path), "")),
                SourceFile(path, text),
                True,
            )
            for path, text in self._all_after.items()
            if text and self.withheld.get(path) not in (_SETTINGS, _NOTES)
        ]


def _depths(lines: list[str]) -> list[int]:
    """In Python, indentation is meaning."""
    indents = [len(line) - len(line.lstrip()) for line in lines]
    levels = sorted(set(indents))
    return [levels.index(indent) for indent in indents]


def _why_withheld(path: str, text: str | None) -> str | None:
    if path == CONFIG_NAME:
        return _SETTINGS
    if _AUTHORS_NOTES.search(path):
        return _NOTES
    if _PRIVATE.search(path):
        return "it may hold secrets"
    if is_vendored(path) or _GENERATED.search(path):
        return "generated or vendored"
    return "binary" if text is None else "over 1 MB" if len(text) > _LARGEST_FILE else None
