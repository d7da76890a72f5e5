"""The five faults that cost a scorecard's code quality points."""

import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from gate.syntax.definitions import FUNCTION_VALUES, named_nodes
from gate.syntax.imports import imports, module_name
from gate.syntax.languages import language_of
from gate.syntax.tree import (
    CALLS,
    Tree,
    arguments,
    callee,
    contains,
    field_text,
    first_line,
    kind_of,
    parse,
    parts,
    walk,
)

Kind = Literal["unhandled-async", "magic-number", "inline-style", "deep-nesting", "effect-cleanup"]

MAX_DEPTH = 3

_MARKUP = re.compile(r"\.(html?|vue|svelte|astro|jinja2?|j2|ejs|hbs)$")
_STYLE_ATTRIBUTE = re.compile(r"""(^|\s)style\s*=\s*["']""")
_ALWAYS_ASYNC = re.compile(r"fetch|axios(\.(get|post|put|patch|delete))?|asyncio\.(sleep|wait|wait_for)")
_NUMBERS = (
    *("integer", "float", "number", "int_literal", "float_literal", "integer_literal"),
    *("decimal_integer_literal", "decimal_floating_point_literal"),
)
_PLAIN_NUMBER = re.compile(r"([012]|100)(\.0*)?_?([a-zA-Z]|[iuf]\d+|[iu]size)?")
_STATUSES = frozenset(str(status.value) for status in HTTPStatus)
_SIGNS = frozenset({"unary_operator", "unary_expression", "parenthesized_expression"})
_OPERATIONS = frozenset(
    {"binary_operator", "comparison_operator", "binary_expression", "argument_list", "arguments"}
    | {"augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr"}
)
_NAMING = frozenset({"assignment", "variable_declarator", "const_spec", "const_item", "static_item"})
_CONTROL = frozenset(
    {f"{word}_statement" for word in ("if", "for", "for_in", "enhanced_for", "while", "do", "try", "switch")}
    | {f"{word}_expression" for word in ("if", "for", "while", "loop", "match", "switch")}
    | {"match_statement", "expression_switch_statement", "type_switch_statement", "select_statement"}
)
_SUBSCRIBES = re.compile(
    r"(^|\.)(addEventListener|addListener|setInterval|setTimeout|subscribe|observe|on|WebSocket|EventSource)$"
)


class Smell(NamedTuple):
    kind: Kind
    line: int
    detail: str


def can_inspect(path: str) -> bool:
    return language_of(path) is not None or bool(_MARKUP.search(path))


def smells(path: str, sources: Mapping[str, str]) -> list[Smell]:
    """One of each kind for a line at most. The other sources tell which imported functions are async."""
    tree = parse(path, sources[path])
    if tree is None:
        found = list(_styled_markup(sources[path])) if _MARKUP.search(path) else []
    else:
        found = [
            *_unhandled(tree, _async_names(path, sources)),
            *_magic_numbers(tree, sources[path].split("\n")),
            *_inline_styles(tree),
            *_deep_nesting(tree),
            *_leaking_effects(tree),
        ]
    return sorted(
        {(smell.line, smell.kind): smell for smell in reversed(found)}.values(), key=lambda s: s.line
    )


def _declared_async(path: str, text: str) -> set[str]:
    tree = parse(path, text) if "async" in text else None
    found = [(name.text(), value) for _, name, value in named_nodes(tree)] if tree else []
    is_async = [(name, any(child.kind() == "async" for child in value.children())) for name, value in found]
    return {name for name, marked in is_async if marked} - {name for name, marked in is_async if not marked}


def _async_names(path: str, sources: Mapping[str, str]) -> set[str]:
    own = _declared_async(path, sources[path])
    names = own | {f"{receiver}.{name}" for name in own for receiver in ("self", "this")}
    for item in imports(path, sources[path]):
        for other in sources:
            if other != path and language_of(other) and item.may_load(other):
                theirs = _declared_async(other, sources[other])
                if item.name in theirs:
                    names.add(item.local)
                elif item.name in ("", "default", module_name(other)):
                    names |= {f"{item.local}.{name}" for name in theirs}
    return names


def _unhandled(tree: Tree, async_names: set[str]) -> Iterator[Smell]:
    for statement in tree.all("expression_statement") if tree.family in ("python", "js") else ():
        call = parts(statement)[0]
        if call.kind() not in CALLS:
            continue
        name = callee(call)
        if name.endswith((".then", ".finally")):
            if ".catch(" not in name and len(arguments(call)) < 2:
                yield Smell("unhandled-async", first_line(call), "a promise chain has no catch")
        elif name in async_names or (_ALWAYS_ASYNC.fullmatch(name) and ("." in name or tree.family == "js")):
            noun = "promise" if tree.family == "js" else "coroutine"
            yield Smell("unhandled-async", first_line(call), f"the {noun} of {name}() is unhandled")


def _magic_numbers(tree: Tree, lines: list[str]) -> Iterator[Smell]:
    """A number that is computed with or passed on, as opposed to given a name."""
    for number in tree.all(*_NUMBERS):
        above = [outer for outer in number.ancestors() if outer.kind() not in _SIGNS]
        if not above or above[0].kind() not in _OPERATIONS or _PLAIN_NUMBER.fullmatch(number.text()):
            continue
        line = first_line(number)
        if number.text() in _STATUSES and re.search(r"(?i)status|abort|http", lines[line - 1]):
            continue
        if not _is_named(above):
            yield Smell("magic-number", line, f"magic number {number.text()}")


def _is_named(above: list[SgNode]) -> bool:
    for outer in above:
        if outer.field("body"):
            return False
        if outer.kind() in _NAMING:
            name = field_text(outer, "left") or field_text(outer, "name")
            from_literals = not any(part.kind().endswith("identifier") for part in walk(parts(outer)[-1]))
            return name.isupper() or outer.kind().startswith("const") or from_literals
    return False


def _inline_styles(tree: Tree) -> Iterator[Smell]:
    for attribute in tree.all("jsx_attribute"):
        if re.match(r"""style\s*=\s*(\{\s*\{|["'])""", attribute.text()):
            yield Smell("inline-style", first_line(attribute), "inline style")


def _styled_markup(text: str) -> Iterator[Smell]:
    for number, line in enumerate(text.split("\n"), 1):
        if _STYLE_ATTRIBUTE.search(line):
            yield Smell("inline-style", number, "inline style")


def _deep_nesting(tree: Tree) -> Iterator[Smell]:
    for node in tree.all(*_CONTROL):
        if _opens_level(node) and _depth(node) == MAX_DEPTH + 1:
            yield Smell("deep-nesting", first_line(node), f"deep nesting: more than {MAX_DEPTH} levels")


def _opens_level(node: SgNode) -> bool:
    """An `else if` continues its `if`."""
    parent = node.ancestors()[0]
    continues = parent.kind() == "else_clause" or (
        parent.kind() == node.kind() and contains(parent.field("alternative"), node)
    )
    return node.kind() in _CONTROL and not continues


def _depth(node: SgNode) -> int:
    depth = 1
    for outer in node.ancestors():
        if outer.field("parameters") or outer.kind() in FUNCTION_VALUES:
            break
        depth += outer.kind() in _CONTROL and _opens_level(outer)
    return depth


def _leaking_effects(tree: Tree) -> Iterator[Smell]:
    for call in tree.all("call_expression"):
        if not re.fullmatch(r"(React\.)?use(Layout)?Effect", callee(call)) or not arguments(call):
            continue
        body = arguments(call)[0].field("body")
        if body is None or kind_of(body) != "statement_block":
            continue
        started = [
            callee(node) for node in walk(body) if node.kind() in CALLS and _SUBSCRIBES.search(callee(node))
        ]
        if started and not any(_returns_cleanup(node, body) for node in walk(body)):
            yield Smell(
                "effect-cleanup", first_line(call), f"an effect calls {started[0]} and is never cleaned up"
            )


def _returns_cleanup(node: SgNode, effect: SgNode) -> bool:
    if node.kind() != "return_statement" or not parts(node):
        return False
    return not any(outer.field("parameters") and contains(effect, outer) for outer in node.ancestors())
