"""What an old function used that its file no longer has."""

from ast_grep_py import SgNode

from gate.guards.evidence.functions import Function
from gate.syntax.tree import NAMES, Tree, field_text, kind_of, parts, walk

_IMPORTS = frozenset({"import_statement", "import_from_statement"})
_DECLARATIONS = frozenset({"lexical_declaration", "variable_declaration", "expression_statement"})


def needs_of(function: Function, old: Function) -> list[str] | None:
    """The old file's statements that must come back with it, in their order. None when they cannot."""
    present, statements = _bindings(function.tree), _bindings(old.tree)
    needed: dict[str, SgNode] = {}
    pending = [old.body, *parts(old.node.field("parameters")), *filter(None, [old.node.field("return_type")])]
    while pending:
        for name in names_in(pending.pop()) & statements.keys() - present.keys() - needed.keys():
            needed[name] = statements[name]
            if statements[name].kind() not in _IMPORTS:
                pending.append(statements[name])
    if needed and old.path != function.path:
        return None
    in_order = [(name, statement) for name, statement in statements.items() if name in needed]
    if function.family == "python":
        return list(dict.fromkeys(statement.text() for _, statement in in_order))
    return [_declaration(name, statement) for name, statement in in_order]


def names_in(node: SgNode) -> set[str]:
    return {each.text() for each in walk(node) if each.kind() in NAMES}


def bound_by(statement: SgNode) -> list[str]:
    """The names that a statement of a module or a class defines."""
    statement = statement.field("declaration") or statement.field("definition") or statement
    if statement.kind() in _IMPORTS:
        listed = statement.field_children("name") or [each for each in walk(statement) if _is_imported(each)]
        return [(field_text(each, "alias") or each.text()).split(".")[0].split()[-1] for each in listed]
    if statement.kind() in _DECLARATIONS:
        targets = (part.field("name") or part.field("left") for part in parts(statement))
        return [
            name for each in targets if each and "." not in each.text() for name in sorted(names_in(each))
        ]
    return [name] if (name := field_text(statement, "name")) else []


def _is_imported(node: SgNode) -> bool:
    is_whole = node.kind() == "identifier" and kind_of(node.parent()) in ("import_clause", "namespace_import")
    return is_whole or node.kind() == "import_specifier"


def _bindings(tree: Tree) -> dict[str, SgNode]:
    return {name: statement for statement in parts(tree.root) for name in bound_by(statement)}


def _declaration(name: str, statement: SgNode) -> str:
    """Of that name alone, since JavaScript lets none be declared twice."""
    if statement.kind() not in _IMPORTS:
        inner = statement.field("declaration") or statement
        return f"const {name} = (() => {{ {inner.text()}\n; return {name}; }})()"
    node = next(each for each in walk(statement) if _is_imported(each) and each.text().split()[-1] == name)
    forms = {"import_clause": name, "namespace_import": f"* as {name}"}
    what = forms.get(kind_of(node.parent()), f"{{ {node.text()} }}")
    return f"import {what} from {field_text(statement, 'source')}"
