"""Marks for Go: a function's results get names, so that a deferred call can see and change them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gate.guards.evidence.functions import Function
from gate.guards.evidence.marks import RUNTIME, Handler, Insertion, Mark, after, before, inserted
from gate.guards.evidence.needs import names_in
from gate.syntax.tree import field_text, parts


def marked(text: str, marks: Sequence[Mark], handlers: Sequence[Handler], report: Path) -> str:
    # The files of a package share their names.
    prefix = f"gate{marks[0].number}"
    runtime = re.sub(r"\bgate(?=[A-Z])", prefix, (RUNTIME / "marks.go").read_text())
    imports, _, functions = runtime.partition("package marks\n")[2].partition("\n)\n")
    lost = {each for mark in marks if mark.mode == "back" for each in _lost_imports(mark)}
    package = marks[0].function.tree.all("package_clause")[0]
    insertions = [after(package, "\n".join([imports, *sorted(lost), ")\n"]))]
    for mark in marks:
        insertions += _mark(mark, prefix)
    return f"{inserted(text, insertions)}\n{functions}\nconst {prefix}Report = {json.dumps(str(report))}\n"


def can_break(mark: Mark) -> bool:
    return True


def _mark(mark: Mark, prefix: str) -> Iterator[Insertion]:
    body, names = mark.function.body, list[str]()
    yield from _name_results(mark.function, names)
    label = ", ".join(json.dumps(each, ensure_ascii=False) for each in (mark.number, mark.mode))
    results = "".join(f", &{name}" for name in names)
    stand_in = json.dumps(mark.stand_in, ensure_ascii=False)
    opening = f"{{ if !{prefix}Enter({label}, {stand_in}{results}) {{ return }}\n"
    opening += f"defer {prefix}Leave({label}{results})\n"
    if mark.mode == "back" and mark.old:
        opening += f"if true {mark.old.body.text()} else "
    yield before(body, opening)
    yield after(body, "}")


def _name_results(function: Function, names: list[str]) -> Iterator[Insertion]:
    """Adds each result's name to `names`."""
    result = function.node.field("result")
    if result and result.kind() != "parameter_list":
        names.append("gateResult")
        yield before(result, "(gateResult ")
        yield after(result, ")")
        return
    for declared in parts(result):
        for node in declared.field_children("name") or [declared]:
            is_named = node is not declared and node.text() != "_"
            added = "" if is_named else f"gateResult{len(names)}"
            names.append(added if node is declared else added + node.text())
            yield before(node, f"{added} " if node is declared else added)


def _lost_imports(mark: Mark) -> list[str]:
    assert mark.old
    present = {each.text() for each in mark.function.tree.all("import_spec")}
    used = names_in(mark.old.body)
    return [
        each.text()
        for each in mark.old.tree.all("import_spec")
        if each.text() not in present
        if (field_text(each, "name") or field_text(each, "path").strip('"').rpartition("/")[2]) in used
    ]
