"""The catch-all handlers that a change brought, and that keep their error to themselves."""

import re

from ast_grep_py import SgNode

from gate.guards.evidence.functions import FUNCTIONS, Function, code_of
from gate.syntax.bodies import RAISES
from gate.syntax.tree import CALLS, arguments, callee, field_text, parts, walk

_ANY_ERROR = re.compile(r"\b(Base)?Exception\b")
_GUARDING = frozenset({"try_statement", "try_with_resources_statement", "with_statement"})
_LOGS = re.compile(r"(^|\.)(print\w*|_?log\w*|console|warn\w*|debug)(\.|$)", re.IGNORECASE)


def swallowing_handlers(function: Function, old: Function | None) -> list[SgNode]:
    known = {code_of(_guarded(each)) for each in _catch_alls(old)} if old else set()
    return [
        each for each in _catch_alls(function) if code_of(_guarded(each)) not in known and _swallows(each)
    ]


def _catch_alls(function: Function) -> list[SgNode]:
    return [node for node in walk(function.body) if _catches_all(node, function.family)]


def _catches_all(node: SgNode, family: str) -> bool:
    match family, node.kind():
        case "python", "except_clause":
            return len(parts(node)) == 1 or bool(_ANY_ERROR.search(parts(node)[0].text()))
        case "python", "with_item":
            return bool(re.fullmatch(r"(contextlib\.)?suppress\((Base)?Exception\)", node.text()))
        case "java", "catch_clause":
            return bool(re.search(r"\b(Exception|Throwable)\b", parts(node)[0].text()))
        case "js", "call_expression":
            is_catch = field_text(node.field("function"), "property") == "catch"
            return is_catch and [each.kind() in FUNCTIONS for each in arguments(node)] == [True]
    return (family, node.kind()) == ("js", "catch_clause")


def _guarded(handler: SgNode) -> SgNode:
    """With the code that it guards."""
    statements = (each for each in handler.ancestors() if each.kind() in _GUARDING)
    return handler if handler.kind() in CALLS else next(statements)


def _swallows(handler: SgNode) -> bool:
    """It neither raises, nor does anything with the error but log it."""
    if handler.kind() == "with_item":
        return True
    handler = arguments(handler)[0] if handler.kind() in CALLS else handler
    *heading, body = (each for each in parts(handler) if each.kind() != "type_annotation")
    error = _error_name(heading[-1]) if heading else ""
    for node in walk(body):
        if node.kind() in RAISES:
            return False
        if node.kind() in ("identifier", "shorthand_property_identifier") and node.text() == error:
            calls = (each for each in node.ancestors() if each.kind() in CALLS)
            if not any(_LOGS.search(callee(call)) for call in calls):
                return False
    return True


def _error_name(heading: SgNode) -> str:
    """`e`, of `Exception as e`, `Exception e` or `(e: unknown)`."""
    return next(iter(re.findall(r"([\w$]+)\W*$", heading.text().partition(":")[0])), "")
