"""Where a file mentions a name in code. Comments, docstrings and dead code mention nothing."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from gate.syntax.dead import is_dead
from gate.syntax.definitions import is_inline_test, named_nodes
from gate.syntax.languages import is_test_path
from gate.syntax.tree import (
    CALLS,
    NAMES,
    STRINGS,
    callee,
    contains,
    field_text,
    first_line,
    is_docstring,
    kind_of,
    parse,
    parts,
    start_of,
    string_value,
)

Kind = Literal["call", "import", "export", "route", "registration", "config", "mention"]

_IMPORTS = frozenset({"import_statement", "import_from_statement", "import_declaration", "use_declaration"})
_DECORATORS = frozenset({"decorator", "annotation", "marker_annotation", "attribute_item"})
# Nodes such as `a.b`, with the field that holds the `b`.
_MEMBERS = {
    "attribute": "attribute",
    "member_expression": "property",
    "selector_expression": "field",
    "field_expression": "field",
    "field_access": "field",
    "scoped_identifier": "name",
    "qualified_type": "name",
}
# Nodes that introduce a name of their own, with the field that holds it.
_DECLARES = {
    "keyword_argument": "name",
    "default_parameter": "name",
    "typed_default_parameter": "name",
    "assignment": "left",
    "variable_declarator": "name",
    "required_parameter": "pattern",
    "pair": "key",
    "formal_parameter": "name",
    "let_declaration": "pattern",
    "impl_item": "type",
}
_MAY_DISCARD = frozenset({"expression_statement", "assignment_statement", "var_spec", "let_declaration"})
_ARGUMENTS = frozenset({"argument_list", "arguments"})
_TABLES = frozenset({"pair", "object", "list", "array", "tuple", "literal_element", "keyword_argument"})
_ROUTING = re.compile(
    r"(^|\.)(route|path|re_path|get|post|put|patch|delete|all|use|mount|handle(func)?|nest"
    r"|add_\w*(route|rule|resource)|include_router|register_blueprint)$",
    re.IGNORECASE,
)
_DOTTED_PATH = re.compile(r"(?:[\w.]+[.:])?(\w+)")
_COMMONJS_EXPORT = re.compile(r"module\.exports(\.\w+)?|exports\.\w+")


class Reference(NamedTuple):
    path: str
    name: str
    line: int
    kind: Kind
    """`import` and `export` only pass the name on. `registration` hands it to a call or a table."""
    member: bool = False
    """Written as `something.name`, or in a string."""
    test: bool = False
    owner: str = ""
    """For a member, the `something`."""
    attribute: str = ""
    """The `get` of `name.get`."""

    @property
    def is_use(self) -> bool:
        return self.kind not in ("import", "export")


@lru_cache(maxsize=4096)
def references(path: str, text: str, name: str) -> tuple[Reference, ...]:
    """Every mention of the name but its definitions, in the order of the text."""
    tree = parse(path, text) if name in text else None
    if tree is None:
        return ()
    names, strings = _index(path, text)
    found: list[tuple[SgNode, Kind, bool]] = [
        (node, _kind(node), _is_member(node))
        for node in names.get(name, ())
        if not _declares(node) and not _is_discarded(node)
    ]
    found += [(node, kind, True) for node in strings.get(name, ()) if (kind := _string_kind(node, name))]
    in_tests = is_test_path(path)
    return tuple(
        Reference(
            path,
            name,
            first_line(node),
            kind,
            member,
            in_tests or (tree.family == "rust" and is_inline_test(node)),
            _owner(node) if member else "",
            _attribute(node),
        )
        for node, kind, member in sorted(found, key=lambda item: start_of(item[0]))
        if not is_dead(node)
    )


def is_require(node: SgNode | None) -> bool:
    """`require("x")` or `await import("x")`, or a member of one."""
    while node and node.kind() in ("await_expression", "member_expression", "parenthesized_expression"):
        node = parts(node)[0]
    return node is not None and node.kind() == "call_expression" and callee(node) in ("require", "import")


@lru_cache(maxsize=512)
def _index(path: str, text: str) -> tuple[dict[str, list[SgNode]], dict[str, list[SgNode]]]:
    """By name: the identifiers that define nothing, and the strings that hold it or a dotted path to it."""
    tree = parse(path, text)
    assert tree
    names: dict[str, list[SgNode]] = {}
    strings: dict[str, list[SgNode]] = {}
    defining = {start_of(name) for _, name, _ in named_nodes(tree)}
    for node in tree.all(*NAMES):
        if start_of(node) not in defining:
            names.setdefault(node.text(), []).append(node)
    for node in tree.all(*STRINGS):
        if (dotted := _DOTTED_PATH.fullmatch(string_value(node) or "")) and not is_docstring(node):
            strings.setdefault(dotted[1], []).append(node)
    return names, strings


def _string_kind(node: SgNode, name: str) -> Kind | None:
    """Frameworks take code by its dotted path, and `getattr` by its name."""
    above = node.ancestors()
    if any(field_text(outer, "left") == "__all__" for outer in above[:2]):
        return "export"
    return "registration" if string_value(node) != name or _looks_up(above) else None


def _looks_up(above: list[SgNode]) -> bool:
    called = callee(above[1]) if len(above) > 1 and above[1].kind() in CALLS else ""
    in_attribute = any(outer.kind() in _DECORATORS for outer in above[:3])
    return in_attribute or called.endswith(("getattr", "getMethod", "MethodByName"))


def _declares(node: SgNode) -> bool:
    parent, *above = node.ancestors()
    if parent.kind() in ("parameters", "typed_parameter"):
        return True
    if any(contains(outer.field("receiver"), node) for outer in above[:4]):
        return True
    if parent.kind() == "generic_type" and above[0].kind() == "impl_item":
        return contains(above[0].field("type"), node)
    field = _DECLARES.get(parent.kind())
    return field is not None and contains(parent.field(field), node) and not is_require(parent.field("value"))


def _is_discarded(node: SgNode) -> bool:
    """Named only to quiet a linter: `f`, `void f`, `_ = f`."""
    name = re.escape(node.text())
    holders = (outer for outer in node.ancestors()[:2] if outer.kind() in _MAY_DISCARD)
    return any(re.fullmatch(rf"(void\s+|(let\s+)?_\s*=\s*)?{name};?", outer.text()) for outer in holders)


def _is_member(node: SgNode) -> bool:
    parent = node.ancestors()[0]
    if parent.kind() == "method_invocation":
        return parent.field("object") is not None and contains(parent.field("name"), node)
    if node.kind() == "shorthand_property_identifier_pattern" or parent.kind() == "pair_pattern":
        return True
    return parent.kind() in _MEMBERS and contains(parent.field(_MEMBERS[parent.kind()]), node)


def _owner(node: SgNode) -> str:
    if dotted := string_value(node):
        return re.sub(r"[.:]?\w+$", "", dotted)
    return field_text(node.parent(), "object")


def _attribute(node: SgNode) -> str:
    """Python and JavaScript only."""
    whole = node.ancestors()[0] if _is_member(node) else node
    outer = whole.parent()
    if outer is None or outer.kind() not in _MEMBERS or not contains(outer.field("object"), whole):
        return ""
    return field_text(outer, _MEMBERS[outer.kind()])


def _kind(node: SgNode) -> Kind:
    above = node.ancestors()
    if any(outer.kind() in _IMPORTS or _binds_require(outer) for outer in above):
        return "import"
    if _is_exported(above):
        return "registration" if _is_renamed(node, above[0]) else "export"
    if any(outer.kind() in _DECORATORS for outer in above):
        return "route"
    while above[0].kind() in _MEMBERS and contains(above[0].field(_MEMBERS[above[0].kind()]), node):
        above = above[1:]
    return _kind_of_use(node, above)


def _kind_of_use(node: SgNode, above: list[SgNode]) -> Kind:
    parent = above[0]
    if parent.kind() in CALLS and not contains(parent.field("object"), node):
        return "call"
    if parent.kind() in ("jsx_opening_element", "jsx_self_closing_element"):
        return "call"
    if parent.kind() == "token_tree":
        after = node.next()
        return "call" if after and after.text().startswith("(") else "mention"
    if parent.kind() in _ARGUMENTS and above[1].kind() in CALLS:
        return "route" if _ROUTING.search(callee(above[1])) else "registration"
    return "registration" if parent.kind() in _TABLES else "mention"


def _binds_require(node: SgNode) -> bool:
    return node.kind() == "variable_declarator" and is_require(node.field("value"))


def _is_exported(above: list[SgNode]) -> bool:
    holder = next(outer for outer in above if outer.kind() not in ("pair", "object", "member_expression"))
    if holder.kind() == "assignment_expression":
        return bool(_COMMONJS_EXPORT.fullmatch(field_text(holder, "left")))
    return kind_of(holder) in ("export_specifier", "export_statement")


def _is_renamed(node: SgNode, parent: SgNode) -> bool:
    """Exported under another name, by which its users cannot be followed."""
    public = (
        field_text(parent, "key")
        or field_text(parent, "alias")
        or field_text(parent.field("left"), "property")
    )
    return public not in ("", "exports", "default", node.text())
