"""Parsing, and the questions about a node that have one answer in every grammar."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ast_grep_py import SgNode, SgRoot

from gate.syntax.languages import language_of

Family = Literal["python", "js", "go", "rust", "java"]

COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
STRINGS = frozenset(
    {"string", "template_string", "interpreted_string_literal", "raw_string_literal", "string_literal"}
)
CALLS = frozenset(
    {
        "call",
        "call_expression",
        "new_expression",
        "macro_invocation",
        "method_invocation",
        "object_creation_expression",
    }
)
NAMES = frozenset(
    {
        "identifier",
        "type_identifier",
        "field_identifier",
        "property_identifier",
        "private_property_identifier",
        "shorthand_property_identifier",
        "shorthand_property_identifier_pattern",
    }
)
_INTERPOLATIONS = frozenset({"interpolation", "template_substitution"})
_NOT_CONSTANT = NAMES | CALLS | {"this", "self", "super"}
_LITERAL_NAMES = frozenset({"None", "Ok", "Some"})


class Tree(NamedTuple):
    family: Family
    """JavaScript and TypeScript share their kinds of node."""
    root: SgNode
    nodes: dict[str, list[SgNode]]
    """Every named node, by kind, in the order of the text."""

    def all(self, *kinds: str) -> list[SgNode]:
        return [node for kind in kinds for node in self.nodes.get(kind, ())]


@lru_cache(maxsize=512)
def parse(path: str, text: str) -> Tree | None:
    language = language_of(path)
    if language is None:
        return None
    family: Family = "js" if language == "javascript" or language == "typescript" else language
    # TSX reads JavaScript and JSX too; only `<T>value` casts need the plain TypeScript grammar.
    grammar = family if family != "js" else "typescript" if path.endswith("ts") else "tsx"
    root = SgRoot(text.encode(errors="replace").decode(), grammar).root()
    nodes: dict[str, list[SgNode]] = {}
    for node in walk(root):
        nodes.setdefault(node.kind(), []).append(node)
    return Tree(family, root, nodes)


def walk(node: SgNode) -> Iterator[SgNode]:
    """The node and its named descendants, in the order of the text."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(child for child in reversed(node.children()) if child.is_named())


def parts(node: SgNode | None) -> list[SgNode]:
    """Named children, without comments."""
    children = node.children() if node else []
    return [child for child in children if child.is_named() and child.kind() not in COMMENTS]


def first_line(node: SgNode) -> int:
    return node.range().start.line + 1


def last_line(node: SgNode) -> int:
    span = node.range()
    return span.end.line + (span.end.column > 0 or span.end.line == span.start.line)


def start_of(node: SgNode) -> int:
    return node.range().start.index


def contains(outer: SgNode | None, inner: SgNode) -> bool:
    return outer is not None and start_of(outer) <= start_of(inner) < outer.range().end.index


def kind_of(node: SgNode | None) -> str:
    return node.kind() if node else ""


def field_text(node: SgNode | None, name: str) -> str:
    child = node.field(name) if node else None
    return child.text() if child else ""


def callee(call: SgNode) -> str:
    """What is called, as written but without spaces: `os.getenv`, `env::var`, `todo!`."""
    match call.kind():
        case "macro_invocation":
            name = field_text(call, "macro") + "!"
        case "method_invocation":
            name = ".".join(filter(None, (field_text(call, "object"), field_text(call, "name"))))
        case _:
            name = field_text(call, "function") or field_text(call, "constructor") or field_text(call, "type")
    return "".join(name.split())


def arguments(call: SgNode) -> list[SgNode]:
    return parts(parts(call)[-1] if call.kind() == "macro_invocation" else call.field("arguments"))


def string_value(node: SgNode | None) -> str | None:
    """The text of a string literal that interpolates nothing."""
    if node is None or node.kind() not in STRINGS:
        return None
    pieces = [piece for piece in parts(node) if piece.kind() not in ("string_start", "string_end")]
    if any(piece.kind() in _INTERPOLATIONS for piece in pieces):
        return None
    return "".join(piece.text() for piece in pieces)


def is_constant(node: SgNode, known: frozenset[str] = frozenset()) -> bool:
    """Built from literals and `known` names alone."""
    known |= _LITERAL_NAMES
    return all(part.kind() not in _NOT_CONSTANT or _is_known(part, known) for part in walk(node))


def _is_known(node: SgNode, known: frozenset[str]) -> bool:
    if node.kind() in CALLS:
        return callee(node) in known
    is_key = node.kind() == "property_identifier" and kind_of(node.parent()) == "pair"
    return is_key or node.text() in known


def is_docstring(node: SgNode) -> bool:
    return node.kind() == "string" and kind_of(node.parent()) == "expression_statement"


def tokens(node: SgNode) -> list[str]:
    """The code of a node, whatever its layout and comments."""
    found, pending = [], [node]
    while pending:
        node = pending.pop()
        if node.kind() in COMMENTS or is_docstring(node):
            continue
        if (value := string_value(node)) is not None:
            found.append(repr(value))
        elif children := node.children():
            pending.extend(reversed(children))
        elif node.text() not in (",", ";"):
            found.append(node.text())
    return found
