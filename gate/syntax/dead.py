"""Code that can never run: behind a constant condition, or after a `return`."""

from collections.abc import Iterator
from functools import lru_cache

from ast_grep_py import SgNode

from gate.syntax.bodies import BLOCKS, RAISES, RETURNS
from gate.syntax.tree import Tree, field_text, first_line, kind_of, last_line, parse, parts

_LITERALS = {"True": True, "true": True, "1": True, "False": False, "false": False, "0": False}
_BRANCHES = ("if_statement", "if_expression", "elif_clause", "ternary_expression")
_LOOPS = ("while_statement", "while_expression")
_OPERATIONS = ("boolean_operator", "binary_expression")
# Each operator, with the value on its left that settles it.
_SETTLED_BY = {"and": False, "&&": False, "or": True, "||": True}


@lru_cache(maxsize=512)
def dead_code(path: str, text: str) -> tuple[SgNode, ...]:
    tree = parse(path, text)
    return (*_not_taken(tree), *_after_exits(tree)) if tree else ()


def is_dead_line(path: str, text: str, line: int) -> bool:
    """Nothing but dead code stands on it."""
    for node in dead_code(path, text):
        if first_line(node) <= line <= last_line(node):
            own = node.text().split("\n")[line - first_line(node)]
            if own.strip() and text.split("\n")[line - 1].lstrip().startswith(own.strip()):
                return True
    return False


def _not_taken(tree: Tree) -> Iterator[SgNode]:
    for node in tree.all(*_BRANCHES, *_LOOPS):
        value = _value(node.field("condition"))
        if value is False:
            yield from filter(None, [node.field("consequence") or node.field("body")])
        elif value and node.kind() in _BRANCHES:
            yield from node.field_children("alternative")
    for node in tree.all(*_OPERATIONS):
        if _is_settled(node) and (right := node.field("right")):
            yield right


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


def _after_exits(tree: Tree) -> Iterator[SgNode]:
    for node in tree.all(*RETURNS, *RAISES):
        statement = node.ancestors()[0] if kind_of(node.parent()) == "expression_statement" else node
        # Rust's `#[cfg(...)] return` is compiled in only sometimes.
        if kind_of(statement.parent()) not in BLOCKS or kind_of(statement.prev()) == "attribute_item":
            continue
        for later in statement.next_all():
            if later.kind() == "labeled_statement":
                break
            is_hoisted = later.kind().endswith(("function_declaration", "_item"))
            if later.is_named() and not is_hoisted:
                yield later
