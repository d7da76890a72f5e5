"""Code that can never run: behind a constant condition, or after a `return`."""

from functools import lru_cache
from itertools import islice, takewhile

from ast_grep_py import SgNode

from gate.syntax.bodies import BLOCKS, RAISES, RETURNS
from gate.syntax.tree import contains, field_text, first_line, kind_of, last_line, parse, parts

_LITERALS = {"True": True, "true": True, "1": True, "False": False, "false": False, "0": False}
_BRANCHES = ("if_statement", "if_expression", "elif_clause", "ternary_expression")
_LOOPS = ("while_statement", "while_expression")
_OPERATIONS = ("boolean_operator", "binary_expression")
# Each operator, with the value on its left that settles it.
_SETTLED_BY = {"and": False, "&&": False, "or": True, "||": True}
EXITS = (*RETURNS, "continue_statement", "continue_expression")


def is_dead(node: SgNode) -> bool:
    return any(map(_is_cut_off, (node, *node.ancestors())))


@lru_cache(maxsize=512)
def _dead_code(path: str, text: str) -> tuple[SgNode, ...]:
    tree = parse(path, text)
    return tuple(filter(_is_cut_off, tree.all(*tree.nodes))) if tree else ()


def is_dead_line(path: str, text: str, line: int) -> bool:
    """Nothing but dead code stands on it."""
    for node in _dead_code(path, text):
        if first_line(node) <= line <= last_line(node):
            own = node.text().split("\n")[line - first_line(node)]
            if own.strip() and text.split("\n")[line - 1].lstrip().startswith(own.strip()):
                return True
    return False


def _is_cut_off(node: SgNode) -> bool:
    """What holds it may run, and it never does."""
    parent = node.parent()
    if parent is None:
        return False
    if parent.kind() in BLOCKS:
        return _follows_an_exit(node)
    if parent.kind() in _OPERATIONS:
        return _is_settled(parent) and contains(parent.field("right"), node)
    value = _value(parent.field("condition")) if parent.kind() in (*_BRANCHES, *_LOOPS) else None
    if value is False:
        return contains(parent.field("consequence") or parent.field("body"), node)
    others = parent.field_children("alternative") if value and parent.kind() in _BRANCHES else []
    return any(contains(other, node) for other in others)


def _value(condition: SgNode | None) -> bool | None:
    """None unless it is the same on every run."""
    while kind_of(condition) == "parenthesized_expression":
        condition = next(iter(parts(condition)), None)
    if condition is None:
        return None
    if condition.kind() in _OPERATIONS and _is_settled(condition):
        return _value(condition.field("left"))
    return _LITERALS.get(condition.text())


def _is_settled(operation: SgNode) -> bool:
    settling = _SETTLED_BY.get(field_text(operation, "operator"))
    return settling is not None and _value(operation.field("left")) is settling


def _follows_an_exit(statement: SgNode) -> bool:
    is_hoisted = statement.kind().endswith(("function_declaration", "_item"))
    if is_hoisted or not statement.is_named():
        return False
    # A `goto` may lead to a label, and so to all that follows it.
    earlier = takewhile(lambda each: each.kind() != "labeled_statement", (statement, *statement.prev_all()))
    return any(map(_always_leaves, islice(earlier, 1, None)))


def _always_leaves(statement: SgNode) -> bool:
    kind = statement.kind()
    if kind in _BRANCHES and _value(statement.field("condition")):
        branch = statement.field("consequence")
        leaves = branch is not None and _always_leaves(branch)
    elif kind == "expression_statement" or kind in BLOCKS:
        leaves = any(map(_always_leaves, parts(statement)))
    else:
        leaves = kind in EXITS or kind in RAISES
    # Rust's `#[cfg(...)] return` is compiled in only sometimes.
    return leaves and kind_of(statement.prev()) != "attribute_item"
