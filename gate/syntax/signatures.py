"""What functions demand of their callers."""

from ast_grep_py import SgNode

from gate.syntax.definitions import named_nodes
from gate.syntax.tree import COMMENTS, field_text, parse, parts

_OPTIONAL = {"assignment_pattern", "optional_parameter", "rest_pattern", *COMMENTS}


def silent_signatures(path: str, text: str) -> dict[str, tuple[int, bool]]:
    """By function, what a caller can get wrong with no error: JavaScript's arguments, and a missing `await`."""
    tree = parse(path, text)
    if tree is None or tree.family not in ("js", "python"):
        return {}
    return {
        _called_as(name): (_required(value) if tree.family == "js" else 0, _is_async(value))
        for _, name, value in named_nodes(tree)
        if value.field("parameters") or value.field("parameter")
    }


def _is_async(function: SgNode) -> bool:
    return any(child.kind() == "async" for child in function.children())


def _called_as(name: SgNode) -> str:
    if name.text() != "constructor":
        return name.text()
    classes = (node for node in name.ancestors() if node.kind() in ("class", "class_declaration"))
    return field_text(next(classes, None), "name")


def _required(function: SgNode) -> int:
    if function.field("parameter"):
        return 1
    listed = parts(function.field("parameters"))
    return sum(each.kind() not in _OPTIONAL and not each.field("value") for each in listed)
