"""What stands between a test's first line and one of its assertions, and between its failure and the runner."""

import re
from itertools import takewhile

from ast_grep_py import SgNode

from gate.syntax.bodies import RAISES
from gate.syntax.dead import EXITS
from gate.syntax.tree import CALLS, callee, contains, parts, start_of, tokens, walk

FUNCTIONS = frozenset(
    {"function_definition", "function_declaration", "function_expression", "arrow_function", "func_literal"}
    | {"function_item", "closure_expression", "method_declaration", "method_definition", "lambda_expression"}
)
_IFS = ("if_statement", "if_expression")
_HANDLERS = ("except_clause", "catch_clause")
_CATCHES_FAILURES = re.compile(r"except\s*:|except\b[^:]*\b(AssertionError|(Base)?Exception)\b")
_VERDICT = re.compile(r" [=!]= |(?<! =) False\b")
_LOGGING = re.compile(r"print|(console|log\w*|warnings|traceback)\.\w+")


def returns_a_verdict(function: SgNode) -> bool:
    """A Python function's own `return` gives `False`, or the outcome of a comparison."""
    returns = (node for node in walk(function) if node.kind() == "return_statement")
    own = (" ".join(tokens(node)) for node in returns if way_up(node)[-1].parent() == function)
    return any(map(_VERDICT.search, own))


def is_swallowed(node: SgNode, function: SgNode) -> bool:
    """Its failure is caught, and at most logged."""
    handlers = [handler for outer in way_up(node) for handler in _handlers(outer, node)]
    if not handlers or any(part.kind() in RAISES for part in walk(function)):
        return False
    return any(_catches_failures(handler) and _only_logs(handler) for handler in handlers)


def ways_around(assertions: list[SgNode], function: SgNode) -> list[int]:
    """For each, the branches, handlers and early exits by which the test could pass without it."""
    exits = [
        node
        for node in walk(function)
        # Leaving after a failure was reported, as Go does, is no way to pass.
        if node.kind() in EXITS and not _follows_a_report(node, assertions)
    ]
    return [
        sum(contains(function, outer) and _may_bypass(outer, node) for outer in node.ancestors())
        + sum(each.range().end.index <= start_of(node) and contains(way_up(each)[-1], node) for each in exits)
        for node in assertions
    ]


def _follows_a_report(node: SgNode, assertions: list[SgNode]) -> bool:
    before = next((each for each in node.prev_all() if each.is_named()), None)
    return any(contains(before, assertion) for assertion in assertions)


def _may_bypass(outer: SgNode, node: SgNode) -> bool:
    if outer.kind() == "with_statement" and contains(outer.field("body"), node):
        return bool(re.search(r"suppress|AssertionError", parts(outer)[0].text()))
    return outer.kind() in _IFS or bool(_handlers(outer, node))


def way_up(node: SgNode) -> list[SgNode]:
    """The node and what holds it, as far as the body of the nearest function."""
    return [node, *takewhile(lambda outer: outer.kind() not in FUNCTIONS, node.ancestors())]


def _handlers(outer: SgNode, node: SgNode) -> list[SgNode]:
    tries_it = outer.kind() == "try_statement" and contains(outer.field("body"), node)
    return [part for part in parts(outer) if part.kind() in _HANDLERS] if tries_it else []


def _catches_failures(handler: SgNode) -> bool:
    """Java's `catch` names a type, and an assertion's is no `Exception`."""
    if handler.kind() == "except_clause":
        return bool(_CATCHES_FAILURES.match(handler.text()))
    return all(part.kind() != "catch_formal_parameter" for part in parts(handler))


def _only_logs(handler: SgNode) -> bool:
    return all(
        statement.kind() in ("pass_statement", *EXITS)
        or any(part.kind() in CALLS and _LOGGING.fullmatch(callee(part)) for part in parts(statement))
        for statement in parts(parts(handler)[-1])
    )
