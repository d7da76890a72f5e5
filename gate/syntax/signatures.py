"""What functions demand of their callers."""

from gate.syntax.definitions import named_nodes
from gate.syntax.tree import COMMENTS, kind_of, parse, parts

_OPTIONAL = {"assignment_pattern", "optional_parameter", "rest_pattern", *COMMENTS}


def required_arguments(path: str, text: str) -> dict[str, int]:
    """For each JavaScript or TypeScript function, by name. Elsewhere a wrong call is an error by itself."""
    tree = parse(path, text)
    if tree is None or tree.family != "js":
        return {}
    return {
        name.text(): sum(
            kind_of(each) not in _OPTIONAL and not each.field("value")
            for each in parts(value.field("parameters"))
        )
        + bool(value.field("parameter"))
        for _, name, value in named_nodes(tree)
        if value.field("parameters") or value.field("parameter")
    }
