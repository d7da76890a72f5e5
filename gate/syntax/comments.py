"""Comments and docstrings: the parts of a file that do not run."""

from typing import NamedTuple

from ast_grep_py import SgNode

from gate.syntax.tree import COMMENTS, Tree, first_line, is_docstring, last_line, parse, start_of


class Comment(NamedTuple):
    line: int
    end_line: int
    text: str
    """With its markers."""
    docstring: bool


def comments(path: str, text: str) -> list[Comment]:
    tree = parse(path, text)
    return [
        Comment(first_line(node), last_line(node), node.text().rstrip("\r\n"), node.kind() not in COMMENTS)
        for node in (_prose(tree) if tree else ())
    ]


def without_comments(path: str, text: str) -> str:
    """The text with comments and docstrings blanked. Code keeps its line and column."""
    tree = parse(path, text)
    pieces, position = [], 0
    for node in _prose(tree) if tree else ():
        start, end = start_of(node), node.range().end.index
        if start >= position:
            pieces += [text[position:start], *(c if c in "\r\n" else " " for c in text[start:end])]
            position = end
    return "".join([*pieces, text[position:]])


def _prose(tree: Tree) -> list[SgNode]:
    docstrings = filter(is_docstring, tree.all("string")) if tree.family == "python" else ()
    return sorted([*tree.all(*COMMENTS), *docstrings], key=start_of)
