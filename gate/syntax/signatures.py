"""What functions demand of their callers."""

from ast_grep_py import SgNode

from gate.syntax.definitions import named_nodes
from gate.syntax.tree import COMMENTS, field_text, parse, parts

_OPTIONAL = {"assignment_pattern", "optional_parameter", "rest_pattern", *COMMENTS}


def required_arguments(path: str, text: str) -> dict[str, int]:
    """For each JavaScript or TypeScript function, by name. Elsewhere a wrong call is an error by itself."""
    tree = parse(path, text)
    if tree is None or tree.family != "js":
        return {}
    return {
        _called_as(name): _required(value)
        for _, name, value in named_nodes(tree)
        if value.field("parameters") or value.field("parameter")
    }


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
