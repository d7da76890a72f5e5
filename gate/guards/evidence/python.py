"""Marks for Python: a decorator on each function, below its own."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ast_grep_py import SgNode

from gate.guards.evidence.functions import Function
from gate.guards.evidence.marks import RUNTIME, Handler, Insertion, Mark, after, at_top, before, inserted
from gate.guards.evidence.needs import needs_of
from gate.syntax.tree import is_docstring, kind_of, parts, start_of

# The verification may lint, format or type-check, and the marks are not the work.
_UNCHECKED = """\
# ruff: noqa
# flake8: noqa
# isort: skip_file
# pylint: skip-file
# mypy: ignore-errors
# fmt: off
"""
# The declaration keeps each function's type for the modules that use it.
_PRELUDE = """\
import typing as _gate_typing
_GateT = _gate_typing.TypeVar("_GateT")
def _gate_mark(*_: object) -> "_gate_typing.Callable[[_GateT], _GateT]": ...
_gate_runtime = {{"REPORT": {report!r}, "__name__": "gate_evidence"}}
exec(bytes.fromhex("{runtime}"), _gate_runtime)
globals()["_gate_mark"] = _gate_runtime["mark"]
"""
_FIRST_LINES = re.compile(r"(#!.*\n)?(#.*coding[:=].*\n)?")


def marked(text: str, marks: Sequence[Mark], handlers: Sequence[Handler], report: Path) -> str:
    statements = parts(marks[0].function.tree.root)
    first = next(each for each in statements if not _must_come_first(each))
    lines = _FIRST_LINES.match(text)
    insertions = [
        at_top(lines.end() if lines else 0, _UNCHECKED),
        at_top(_line_start(text, first), _PRELUDE.format(report=str(report), runtime=_runtime())),
    ]
    for mark in marks:
        insertions += _mark(text, mark)
    return inserted(text, [*insertions, *(_watch(text, handler) for handler in handlers)])


def can_break(mark: Mark) -> bool:
    """Not by putting back a function that needs an argument which no caller gives any more."""
    if mark.mode != "back" or not mark.old:
        return True
    new_names, old_names = _parameters(mark.function), _parameters(mark.old)
    lacking = [name for name, required in old_names.items() if required and name not in new_names]
    return len(lacking) <= len(new_names.keys() - old_names.keys())


def _mark(text: str, mark: Mark) -> Iterator[Insertion]:
    node, old_name = mark.function.node, None
    start = _line_start(text, node)
    indent = text[start : start_of(node)]
    if mark.mode == "back" and mark.old:
        old_name = f"_gate_old_{mark.number}"
        statement, parent = [node, *node.ancestors()][-2], node.ancestors()[0]
        whole = parent if parent.kind() == "decorated_definition" else node
        needs = needs_of(mark.function, mark.old) or []
        yield Insertion(_line_start(text, statement), -(2**39), "".join(f"{each}\n" for each in needs))
        yield Insertion(_line_start(text, whole), -(2**38), _renamed(mark.old, old_name, indent))
    call = f"_gate_mark({mark.number}, {mark.mode!r}, {old_name}, {mark.stand_in!r})"
    yield Insertion(start, -(2**37), f"{indent}@{call}\n")


def _renamed(function: Function, name: str, indent: str) -> str:
    first, *rest = re.sub(r"def\s+\w+", f"def {name}", function.node.text(), count=1).split("\n")
    if (column := function.node.range().start.column) != len(indent):
        rest = [indent + line[column:] if line[:column].strip() == "" else line for line in rest]
    return "\n".join([indent + first, *rest, ""])


def _watch(text: str, handler: Handler) -> Insertion:
    catching = f"_gate_mark.catching({handler.number})"
    if handler.node.kind() == "with_item":
        return after(handler.node, f", {catching}")
    first = parts(parts(handler.node)[-1])[0]
    indent = text[_line_start(text, first) : start_of(first)]
    return before(first, f"{catching}(); " if indent.strip() else f"{catching}()\n{indent}")


def _parameters(function: Function) -> dict[str, bool]:
    """By name, whether it is required."""
    named = ((re.match(r"\w+", each.text()), each) for each in parts(function.node.field("parameters")))
    return {name[0]: each.field("value") is None for name, each in named if name}


def _must_come_first(statement: SgNode) -> bool:
    return kind_of(statement) == "future_import_statement" or any(map(is_docstring, parts(statement)[:1]))


def _line_start(text: str, node: SgNode) -> int:
    return text.rfind("\n", 0, start_of(node)) + 1


@cache
def _runtime() -> str:
    """In hexadecimal, so that no search of the source finds anything in it."""
    return (RUNTIME / "marks.py").read_bytes().hex()
