"""Functions with no name that a program still offers: a route's handler, or a module's default export."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from gate.syntax.bodies import Body, classify
from gate.syntax.definitions import FUNCTION_VALUES
from gate.syntax.tree import CALLS, arguments, callee, field_text, first_line, parse, string_value

_LISTENS = re.compile(r"(^|\.)(on|once|add\w*Listener|subscribe|handle|\w*[cC]ommand|get|post)$")


class Anonymous(NamedTuple):
    label: str
    """What to call it: "the handler of app.get /orders"."""
    line: int
    body: Body


def anonymous_functions(path: str, text: str) -> Iterator[Anonymous]:
    for node, label in offered(path, text):
        if body := node.field("body"):
            yield Anonymous(label, first_line(node), classify(body))


def offered(path: str, text: str, *, listeners: bool = False) -> Iterator[tuple[SgNode, str]]:
    """Each with its label. `listeners` adds the handlers of named events."""
    tree = parse(path, text)
    for node in sorted(tree.all(*FUNCTION_VALUES, "func_literal"), key=first_line) if tree else ():
        if not node.field("name") and (label := _label(node, listeners)):
            yield node, label


def _label(function: SgNode, listeners: bool) -> str | None:
    parent, *above = function.ancestors()
    if parent.kind() == "export_statement" or field_text(parent, "left") == "module.exports":
        return "the default export"
    if above and above[0].kind() in CALLS and (given := arguments(above[0])):
        route = string_value(given[0]) or ""
        if re.match(r"([A-Z]+ )?/", route) or (listeners and route and _LISTENS.search(callee(above[0]))):
            return f"the handler of {callee(above[0])} {route}"
    return None
