"""Functions whose steps add up to nothing, however they are dressed."""

import re
from functools import lru_cache

from ast_grep_py import SgNode

from gate.syntax.anonymous import offered
from gate.syntax.bodies import BLOCKS, RETURNS, classify, is_bookkeeping, statements
from gate.syntax.definitions import named_nodes
from gate.syntax.tree import (
    CALLS,
    COMMENTS,
    NAMES,
    STRINGS,
    arguments,
    callee,
    first_line,
    is_constant,
    last_line,
    parse,
    parts,
    walk,
)

_EMPTY = re.compile(
    r"""None|null|nil|undefined|[Tt]rue|[Ff]alse|0(\.0)?|-1|b?""|b?''|``|(vec!)?\[\]|\(\)|["'](?i:todo|stub)["']"""
    r"|((map)?\[[\w.\[\]]+)?\{\}|(new)?(list|dict|set|tuple|str|Map|Set|Array|ArrayList|HashMap)(<.*>)?\(\)"
    r"|(Vec|String|HashMap|Default)::(new|default)\(\)|(List|Map|Set)\.of\(\)|Optional\.empty\(\)"
    r"|Collections\.empty\w+\(\)|<(div|span)?(/>|></\w*>)"
)
_PASSES_ON = re.compile(r"Promise\.resolve|Ok|jsonify|(res|\w*Response)\.json")
_AROUND_A_VALUE = frozenset({"parenthesized_expression", "as_expression", "non_null_expression"})
_EXCUSE = re.compile(r"^\W*(TODO|FIXME|(?i:todo|stub)\W*$)|(?i:\bnot[ _](yet )?implemented)|^501$")
_EXCUSING_COMMENT = re.compile(r"\b(TODO|FIXME)\b|\b(?i:stub|placeholder)\b")
_SAYING = STRINGS | {"integer", "number", "int_literal"}
_BRANCHING = frozenset(
    {"if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "catch_clause"}
)
# Nodes that make a local variable: the fields of its name and of its value.
_LOCALS = {
    "assignment": ("left", "right"),
    "short_var_declaration": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "let_declaration": ("pattern", "value"),
}


@lru_cache(maxsize=512)
def idle_functions(path: str, text: str) -> frozenset[tuple[str, int]]:
    """Each by its name, and the line of its name."""
    tree = parse(path, text)
    found = named_nodes(tree) if tree else ()
    return frozenset((name.text(), first_line(name)) for _, name, value in found if _is_idle(value))


@lru_cache(maxsize=512)
def idle_handler_lines(path: str, text: str) -> frozenset[int]:
    """The lines of routes and listeners whose handler, written in place, is idle."""
    idle = (node for node, _ in offered(path, text, listeners=True) if _is_idle(node))
    return frozenset(line for node in idle for line in range(first_line(node), last_line(node) + 1))


def _is_idle(function: SgNode) -> bool:
    """It has no effect, and gives back one thing at most: an empty value, an excuse, or an argument."""
    body = function.field("body")
    given = function.field("parameters") or function.field("parameter")
    if body is None or given is None:
        return False
    kind = classify(body)
    remarks = (node.text() for node in walk(function) if node.kind() in COMMENTS)
    if kind in ("empty", "not_implemented") or (
        kind == "constant" and any(map(_EXCUSING_COMMENT.search, remarks))
    ):
        return True
    names = {node.text() for node in walk(given) if node.kind() in NAMES}
    reading = _Reading(names - {"self", "cls"})
    if body.kind() in BLOCKS and statements(body)[-1].kind() in _BRANCHING:
        reading.results.add("what falling off the end gives")
    return reading.step(body) and len(reading.results) <= 1


class _Reading:
    def __init__(self, plain: set[str]) -> None:
        self.plain = plain
        """The names that hold an argument as it came, or an empty value."""
        self.results: set[str] = set()

    def step(self, node: SgNode) -> bool:
        kind = node.kind()
        if kind in BLOCKS:
            for step in statements(node):
                if not self.step(step):
                    return False
                if step.kind() in RETURNS:
                    break
            return True
        if kind in _BRANCHING:
            return all(self._branch(part) for part in parts(node))
        if kind in ("lexical_declaration", "local_variable_declaration"):
            return all(self.step(part) for part in parts(node) if part.kind() in _LOCALS)
        if is_bookkeeping(node):
            return True
        if kind in _LOCALS:
            return self._assigns_nothing(*(node.field(field) for field in _LOCALS[kind]))
        if kind in CALLS and _is_excuse(node):
            return True
        self.results.add(node.text())
        return all(map(self._is_nothing, parts(node) if kind in RETURNS else [node]))

    def _assigns_nothing(self, name: SgNode | None, value: SgNode | None) -> bool:
        is_new = name is not None and name.text().isidentifier() and name.text() not in self.plain
        if not (name and is_new and (value is None or self._is_nothing(value))):
            return False
        self.plain.add(name.text())
        return True

    def _branch(self, part: SgNode) -> bool:
        if part.kind() in BLOCKS | _BRANCHING or part.kind().endswith("statement"):
            return self.step(part)
        return not any(node.kind() in CALLS for node in walk(part))

    def _is_nothing(self, value: SgNode) -> bool:
        if value.kind() in _AROUND_A_VALUE:
            return self._is_nothing(parts(value)[0])
        if value.kind() == "expression_list":
            first, *rest = parts(value)
            return _is_excuse(value) or (self._is_nothing(first) and all(map(_is_empty, rest)))
        if value.kind() in CALLS and _PASSES_ON.fullmatch(callee(value)):
            return all(map(self._is_nothing, arguments(value)))
        return value.text() in self.plain or _is_empty(value) or _is_excuse(value)


def _is_empty(value: SgNode) -> bool:
    return _EMPTY.fullmatch("".join(value.text().split())) is not None


def _is_excuse(value: SgNode) -> bool:
    """Fixed words, printed, sent or shown, that say the work is not done."""
    if value.kind().startswith("jsx"):
        return bool(re.fullmatch(r"<\w*>\s*(TODO\b|Not implemented)[^<>{]*</\w*>", value.text()))
    words = [node.text().lstrip("fr") for node in walk(value) if node.kind() in _SAYING]
    given = [a for node in walk(value) if node.kind() in CALLS for a in arguments(node)] or [value]
    return any(map(_EXCUSE.search, words)) and all(map(is_constant, given))
