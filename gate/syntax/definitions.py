"""The functions, classes and top-level variables that a file defines."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ast_grep_py import SgNode

from gate.syntax.bodies import Body, classify
from gate.syntax.languages import is_test_path
from gate.syntax.tree import (
    CALLS,
    COMMENTS,
    Tree,
    callee,
    field_text,
    first_line,
    kind_of,
    last_line,
    parse,
    parts,
    start_of,
    tokens,
)

Kind = Literal["function", "method", "class", "type", "variable"]

FUNCTION_VALUES = frozenset({"arrow_function", "function_expression", "generator_function", "lambda"})
_FUNCTIONS = frozenset(
    {
        "function_definition",
        "function_declaration",
        "generator_function_declaration",
        "function_signature",
        "function_item",
        "function_signature_item",
        "method_definition",
        "method_declaration",
        "method_signature",
        "abstract_method_signature",
        "method_elem",
        "constructor_declaration",
    }
)
_CLASSES = frozenset(
    {"class_definition", "class_declaration", "abstract_class_declaration", "record_declaration"}
    | {"struct_item", "enum_item", "enum_declaration"}
)
_INTERFACES = frozenset({"interface_declaration", "trait_item"})
_TYPES = _INTERFACES | {"type_spec", "type_alias_declaration", "type_item"}
# Nodes that give a name to a value: the fields of the name and of the value.
_BINDINGS = {
    "assignment": ("left", "right"),
    "assignment_expression": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "public_field_definition": ("name", "value"),
    "pair": ("key", "value"),
}
_WRAPPERS = frozenset({"decorated_definition", "export_statement", "type_declaration"})
_HERITAGE = ("class_heritage", "superclass", "super_interfaces", "extends_interfaces")
_ABSTRACT_MARK = re.compile(r"abstract\w*|overload|singledispatch\w*|hookspec")
_RUST_TEST_MARK = re.compile(r"(\w+::)*(test|rstest|bench)\b|cfg\((all\()?test\b")


class Definition(NamedTuple):
    path: str
    name: str
    kind: Kind
    line: int
    """The line of its name."""
    start_line: int
    """Its first line, decorators included."""
    end_line: int
    parent: str | None
    """The name of the class, receiver or function that it belongs to."""
    decorators: tuple[str, ...]
    """Decorators, annotations and attributes, without their `@` or `#[]`."""
    bases: tuple[str, ...]
    """What a class extends or implements. For a method, what its class does."""
    body: Body
    """Always `real` for anything but a function or method."""
    abstract: bool
    """Not meant to have a body: abstract, an overload, or part of a protocol, interface or trait."""
    test: bool
    """In a test file, or in Rust's inline tests."""
    made_by: str
    """For a variable, what is called to make its value: `Flask`, `express.Router`."""
    shape: int
    """Equal, within one process, for two definitions that differ only in name, layout and comments."""

    @property
    def qualified_name(self) -> str:
        return f"{self.parent}.{self.name}" if self.parent else self.name

    @property
    def is_function(self) -> bool:
        return self.kind in ("function", "method")

    @property
    def is_stub(self) -> bool:
        return self.body in ("empty", "not_implemented") and not self.abstract

    def spans(self, line: int) -> bool:
        return self.start_line <= line <= self.end_line


@lru_cache(maxsize=1024)
def definitions(path: str, text: str) -> tuple[Definition, ...]:
    """In the order of the text, so an outer definition comes before those inside it."""
    tree = parse(path, text)
    return tuple(_describe(path, tree, *found) for found in named_nodes(tree)) if tree else ()


def holds_only_values(path: str, text: str) -> bool:
    """Whether it is source with no function or class, named or not."""
    tree = parse(path, text)
    return tree is not None and not tree.all(*_FUNCTIONS, *FUNCTION_VALUES, *_CLASSES, *_TYPES)


def enclosing(path: str, text: str, line: int) -> Definition | None:
    """The innermost definition around a line."""
    return next((found for found in reversed(definitions(path, text)) if found.spans(line)), None)


def named_nodes(tree: Tree) -> Iterator[tuple[SgNode, SgNode, SgNode]]:
    """For each definition: its node, its name, and the node that holds its body or value."""
    for node in sorted(tree.all(*_FUNCTIONS, *_CLASSES, *_TYPES, *_BINDINGS), key=start_of):
        name_field, value_field = _BINDINGS.get(node.kind(), ("name", ""))
        name, value = node.field(name_field), node.field(value_field) if value_field else node
        if kind_of(name) == "member_expression" and name and kind_of(value) in FUNCTION_VALUES:
            exported = re.fullmatch(r"(module\.)?exports|\w+\.prototype", field_text(name, "object"))
            name = name.field("property") if exported else None
        if not (name and value and name.kind().endswith("identifier")):
            continue
        if not value_field or value.kind() in FUNCTION_VALUES - {"lambda"} or _is_top_level(node):
            yield node, name, value


def decorators_of(node: SgNode) -> list[SgNode]:
    wrapper = node.parent()
    holders = [node, *(part for part in parts(node) if part.kind() == "modifiers")]
    if wrapper and wrapper.kind() in _WRAPPERS:
        holders.insert(0, wrapper)
    marks = ("decorator", "annotation", "marker_annotation")
    found = [part for holder in holders for part in parts(holder) if part.kind() in marks]
    before = node.prev() if kind_of(wrapper) not in _WRAPPERS else None
    while before and before.kind() in {"attribute_item", "decorator", *COMMENTS}:
        if before.kind() not in COMMENTS:
            found.insert(0, before)
        before = before.prev()
    return found


def decorator_texts(node: SgNode) -> tuple[str, ...]:
    texts = map(_before_comment, decorators_of(node))
    return tuple(text[2:-1] if text.startswith("#[") else text.removeprefix("@") for text in texts)


def _before_comment(mark: SgNode) -> str:
    """Python's grammar makes a comment on the same line a part of the decorator."""
    comments = [child.text() for child in mark.children() if child.kind() in COMMENTS]
    return mark.text().removesuffix("".join(comments)).rstrip()


def decorator_name(decorator: str) -> str:
    """`route`, of `app.route("/")`."""
    return re.split(r"\.|::", decorator.partition("(")[0].strip())[-1]


def is_inline_test(node: SgNode) -> bool:
    """Inside Rust's `#[test]` or `#[cfg(test)]`."""
    items = (item for item in (node, *node.ancestors()) if item.kind().endswith(("_item", "use_declaration")))
    return any(_RUST_TEST_MARK.match(mark) for item in items for mark in decorator_texts(item))


def _describe(path: str, tree: Tree, node: SgNode, name: SgNode, value: SgNode) -> Definition:
    owner = _owner(node)
    kind = _kind(node, value, owner)
    marks = decorator_texts(node)
    body = value.field("body") if kind in ("function", "method") else None
    bases = _bases(node if kind == "class" else owner if kind == "method" else None)
    abstract = kind in ("function", "method") and (
        body is None
        or path.endswith(".pyi")
        or "Protocol" in bases
        or kind_of(owner) in _INTERFACES
        or any(_ABSTRACT_MARK.fullmatch(decorator_name(mark)) for mark in marks)
    )
    return Definition(
        path=path,
        name=name.text(),
        kind=kind,
        line=first_line(name),
        start_line=min(map(first_line, (node, *decorators_of(node)))),
        end_line=last_line(node),
        parent=_parent_name(node, owner),
        decorators=marks,
        bases=bases,
        body=classify(body) if body else "empty" if abstract else "real",
        abstract=abstract,
        test=is_test_path(path) or (tree.family == "rust" and is_inline_test(node)),
        made_by=callee(value) if value.kind() in CALLS else "",
        shape=hash(tuple(token for token in tokens(value) if token != name.text())),
    )


def _is_top_level(binding: SgNode) -> bool:
    above = [ancestor.kind() for ancestor in binding.ancestors()[1:]]
    return binding.kind() != "pair" and above in (["module"], ["program"], ["export_statement", "program"])


def _owner(node: SgNode) -> SgNode | None:
    scopes = _FUNCTIONS | _CLASSES | _TYPES | FUNCTION_VALUES | {"impl_item", "class", "object"}
    owner = next((ancestor for ancestor in node.ancestors() if ancestor.kind() in scopes), None)
    is_module = (
        kind_of(owner) == "object" and owner and field_text(owner.parent(), "left") == "module.exports"
    )
    return None if is_module else owner


def _kind(node: SgNode, value: SgNode, owner: SgNode | None) -> Kind:
    if node.kind() in _CLASSES or (
        node.kind() == "type_spec" and kind_of(node.field("type")) == "struct_type"
    ):
        return "class"
    if node.kind() in _TYPES:
        return "type"
    if value.kind() not in _FUNCTIONS | FUNCTION_VALUES:
        return "variable"
    in_class = owner is not None and owner.kind() not in _FUNCTIONS | FUNCTION_VALUES
    is_member = node.kind() == "method_declaration" or ".prototype." in field_text(node, "left")
    return "method" if in_class or is_member else "function"


def _parent_name(node: SgNode, owner: SgNode | None) -> str | None:
    if receiver := parts(node.field("receiver")):
        return _type_name(field_text(receiver[0], "type"))
    if owner is None:
        return None
    if owner.kind() == "impl_item":
        return _type_name(field_text(owner, "type"))
    if name := field_text(owner, "name"):
        return name
    binding = owner.parent()
    return (field_text(binding, "name") if kind_of(binding) in _BINDINGS else "") or None


def _bases(node: SgNode | None) -> tuple[str, ...]:
    if node is None:
        return ()
    if node.kind() == "impl_item":
        return tuple(filter(None, [_type_name(field_text(node, "trait"))]))
    if listed := parts(node.field("superclasses")):
        return tuple(_type_name(field_text(base, "value") or base.text()) for base in listed)
    clauses = " ".join(part.text() for part in parts(node) if part.kind() in _HERITAGE)
    words = re.findall(r"[\w.$]+", re.sub(r"<[^<>]*(<[^<>]*>[^<>]*)*>", "", clauses))
    return tuple(_type_name(word) for word in words if word not in ("extends", "implements"))


def _type_name(written: str) -> str:
    """`Store`, of `*pkg.Store[T]`."""
    words = re.findall(r"[\w$]+", re.split(r"[<\[(]", written)[0])
    return words[-1] if words else ""
