"""Marks for Java: a call at the start of each method, and one around each value that it returns."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ast_grep_py import SgNode

from gate.guards.evidence.functions import Function
from gate.guards.evidence.marks import RUNTIME, Handler, Insertion, Mark, after, before, inserted
from gate.guards.evidence.needs import names_in
from gate.syntax.tree import field_text, parts

_ZEROS = {"boolean": "false"} | dict.fromkeys("byte short char int long float double".split(), "0")


def marked(text: str, marks: Sequence[Mark], handlers: Sequence[Handler], report: Path) -> str:
    # The files of a package share their names.
    name = f"GateMarks{marks[0].number}"
    lost = {each for mark in marks if mark.mode == "back" for each in _lost_imports(mark)}
    first = next(each for each in parts(marks[0].function.tree.root) if each.kind() != "package_declaration")
    insertions = [before(first, "\n".join([*sorted(lost), ""]))]
    for mark in marks:
        insertions += _mark(mark, name)
    for handler in handlers:
        parameter, block = parts(handler.node)
        insertions += [
            before(block, f"{{ {name}.caught({handler.number}, {field_text(parameter, 'name')}); ")
        ]
        insertions += [after(block, "}")]
    runtime = (RUNTIME / "Marks.java").read_text().replace("class Marks", f"class {name}")
    return inserted(text, insertions) + "\n" + runtime.replace('"REPORT"', json.dumps(str(report)))


def can_break(mark: Mark) -> bool:
    """A constructor must set its final fields, and call another one first if it does at all."""
    if mark.function.is_constructor:
        return mark.mode == "back" and not (
            _first_call(mark.function) or (mark.old and _first_call(mark.old))
        )
    return True


def _mark(mark: Mark, runtime: str) -> Iterator[Insertion]:
    function, label = mark.function, f'{mark.number}, "{mark.mode}"'
    enter, kind = f"{runtime}.enter({label})", field_text(function.node, "type")
    if call := _first_call(function):
        yield after(call, f" {enter};")
        return
    if mark.mode == "back" and mark.old:
        yield before(function.body, f"{{ if ({enter}) {mark.old.body.text()} else ")
    elif function.is_constructor:
        yield before(function.body, f"{{ {enter}; ")
    else:
        nothing = f"({kind}) {_ZEROS[kind]}" if kind in _ZEROS else "null"
        instead = "" if kind == "void" else mark.stand_in or nothing
        yield before(function.body, f"{{ if (!{enter}) return {instead}; ")
    yield after(function.body, "}")
    for value in (
        each for node in function.own_nodes if node.kind() == "return_statement" for each in parts(node)
    ):
        opening = f"result({label}, ({kind}) (" if kind in _ZEROS else f"<{kind}>result({label}, ("
        yield before(value, f"{runtime}.{opening}")
        yield after(value, "))")


def _first_call(function: Function) -> SgNode | None:
    return next(
        (each for each in parts(function.body) if each.kind() == "explicit_constructor_invocation"), None
    )


def _lost_imports(mark: Mark) -> list[str]:
    assert mark.old
    present = {each.text() for each in mark.function.tree.all("import_declaration")}
    used = names_in(mark.old.body) | {"*"}
    old = (each.text() for each in mark.old.tree.all("import_declaration"))
    return [each for each in old if each not in present and each.rstrip("; ").rpartition(".")[2] in used]
