"""A copy that keeps the work's functions, and lacks the rest of the change: its tables, templates and constants."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from ast_grep_py import SgNode

from gate.engine.experiments import Overlay
from gate.guards.evidence.functions import Function, code_of, functions_in
from gate.guards.evidence.needs import bound_by, names_in
from gate.guards.evidence.work import FeatureWork
from gate.syntax.change import FileChange
from gate.syntax.tree import contains, is_docstring, parse, parts, start_of

_PROSE = re.compile(r"(^|/)(docs?/|(README|CHANGE|HISTORY|NEWS|PROGRESS|AGENTS|CLAUDE)[^/]*$)", re.IGNORECASE)


def without_the_rest(work: FeatureWork) -> Overlay:
    overlay = dict(work.whole.with_old_source())
    for file in work.change.files:
        if file.path not in overlay:
            continue
        if _PROSE.search(file.name) or any(each.path == file.name for each in work.functions):
            overlay.pop(file.old_path or "", None)
            overlay.pop(file.path, None)
            if (text := _with_old_statements(work, file)) is not None:
                overlay[file.path] = text.encode()
        elif file.status == "A":
            # A file that is missing fails any test, and an empty one only those that look into it.
            overlay[file.path] = b""
    return overlay


def _with_old_statements(work: FeatureWork, file: FileChange) -> str | None:
    """None when the file has no other change."""
    text = work.change.after.get(file.name, "")
    new, old = parse(file.name, text), parse(file.name, work.change.before.get(file.name, ""))
    if not (new and old and text):
        return None
    undoing = _Undoing(
        functions_in(file.name, text) + functions_in(file.name, work.change.before.get(file.name, "")),
        {each.short_name for each, earlier in work.functions.items() if earlier is None},
    )
    edits = sorted(undoing.edits(parts(new.root), parts(old.root), old.root), reverse=True)
    for start, end, replacement in edits:
        text = text[:start] + replacement + text[end:]
    return text if edits else None


class _Undoing:
    def __init__(self, functions: list[Function], new_names: set[str]) -> None:
        self._functions, self._new_names = functions, new_names

    def edits(
        self, new: Sequence[SgNode], old: Sequence[SgNode], old_root: SgNode
    ) -> Iterator[tuple[int, int, str]]:
        """From, to, and what stood there before."""
        earlier = {name: each for each in old for name in bound_by(each)}
        for statement in new:
            namesake = next((earlier[name] for name in bound_by(statement) if name in earlier), None)
            if namesake and self._has_function(statement):
                yield from self.edits(_members(statement), _members(namesake), old_root)
        new, old = ([each for each in side if self._is_rest(each)] for side in (new, old))
        matcher = SequenceMatcher(None, list(map(code_of, new)), list(map(code_of, old)), autojunk=False)
        for tag, start, end, old_start, old_end in matcher.get_opcodes():
            for statement in new[start:end] if tag != "equal" else []:
                indent = "\n" + " " * statement.range().start.column
                as_it_was = [each.text() for each in old[old_start:old_end] if statement is new[start]]
                filler = "pass" if old_root.kind() == "module" and statement.kind() != "decorator" else ""
                yield start_of(statement), statement.range().end.index, indent.join(as_it_was) or filler

    def _is_rest(self, statement: SgNode) -> bool:
        """What imports, exports or mounts a function belongs with it."""
        if "import" in statement.kind() or any(map(is_docstring, parts(statement)[:1])):
            return False
        return not self._has_function(statement) and self._new_names.isdisjoint(names_in(statement))

    def _has_function(self, statement: SgNode) -> bool:
        root = statement.ancestors()[-1]
        return any(each.tree.root == root and contains(statement, each.node) for each in self._functions)


def _members(statement: SgNode) -> list[SgNode]:
    """Its decorators, and what a class declares."""
    inner = statement.field("declaration") or statement.field("definition") or statement
    decorators = [each for each in parts(statement) if each.kind() == "decorator"]
    return decorators + (parts(inner.field("body")) if "class" in inner.kind() else [])
