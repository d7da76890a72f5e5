"""Test files rewritten so that a run shows whether a test was really made."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ast_grep_py import SgNode

from gate.syntax.bodies import RETURNS
from gate.syntax.reach import FUNCTIONS, way_up
from gate.syntax.testcases import TestFunction
from gate.syntax.tree import Tree, field_text, first_line, is_constant, last_line, parse, parts

_FAILURE = {
    "python": "raise AssertionError",
    "js": "throw new Error();",
    "go": "t.FailNow()",
    "rust": "panic!()",
    "java": "throw new AssertionError();",
}
_OR_FAIL = {"python": "({}) or 1 / 0", "js": "({} || null.x)"}
# These only mark a place that a good run never gets to.
_ONLY_REPORTS = re.compile(r"(\w+ \. )*(fail|unreachable|(Error|Fatal|Fail)\w*) \(|assert (False|0)$")
_ASKS_IF_IT_EXISTS = re.compile(r"\(?(hasattr\(|callable\(|typeof [^!]*=== ?.function)")
_ASKS_THE_MACHINE = re.compile(
    r"\b(platform|os\.name|GOOS|GOARCH|version_info|process\.(versions?|arch)|[gG]ete?uid|which\(|testing\.Short)"
    r"|(?i:windows|win32|darwin|macos|cfg!\()"
)
_ALLOWS_AN_ERROR = re.compile(
    r"except\s+(?=[\w(])(?![^:]*\b(Import|Module|Attribute|Name|Type|NotImpl|Assert|Base|Exception))"
)
_LOOP = re.compile(r"(for|while|loop|do|enhanced_for)_\w+")


class Replacement(NamedTuple):
    node: SgNode
    text: str
    may_be_meant: bool = False
    """The exit is for another machine, or for an error that the test allows."""


def edited(text: str, edits: list[Replacement]) -> str:
    """`text` is that of the file which the nodes are from."""
    for node, new, _ in sorted(set(edits), key=lambda edit: -edit.node.range().start.index):
        text = text[: node.range().start.index] + new + text[node.range().end.index :]
    return text


@lru_cache(maxsize=8192)
def unshadowing(path: str, text: str, test: TestFunction) -> list[Replacement]:
    """Renames the later Python functions or classes that take the name of this test or of its class."""
    tree = parse(path, text)
    return [
        Replacement(name, f"{name.text()}_{first_line(name)}")
        for own in (tree.all("function_definition", "class_definition") if tree else ())
        if first_line(own) <= test.line <= last_line(own)
        for name in _later_namesakes(own)
    ]


def _later_namesakes(own: SgNode) -> Iterator[SgNode]:
    holder, own_name = own.ancestors()[0], own.field("name")
    for later in (holder if holder.kind() == "decorated_definition" else own).next_all():
        name = (later.field("definition") or later).field("name")
        if name and own_name and name.text() == own_name.text() and "definition" in later.kind():
            yield name


@lru_cache(maxsize=8192)
def closing_exits(path: str, text: str, test: TestFunction) -> list[Replacement]:
    """Turns into failures the ways by which this test could pass before its last assertion."""
    tree = parse(path, text)
    lines = [each.line for each in test.assertions if not (each.constant or _ONLY_REPORTS.match(each.text))]
    if tree is None or not lines:
        return []
    exits = [
        Replacement(node, _FAILURE[tree.family], _may_be_meant(node))
        for node in tree.all(*RETURNS)
        if test.line <= first_line(node) < lines[-1]
        # A return from a subtest or a callback does not end the test.
        if sum(outer.kind() in FUNCTIONS and last_line(outer) <= test.end_line for outer in node.ancestors())
        == 1
        if all(map(is_constant, parts(node))) and _gives_up(node, [each.line for each in test.assertions])
    ]
    return exits or list(_enclosing_condition(tree, test, lines))


def _gives_up(leaving: SgNode, assertions: list[int]) -> bool:
    """Not a wait that is over, nor a branch that made its own assertion, nor an error that was hoped for."""
    steps = way_up(leaving)
    branch = next((step for step in steps if step.kind().startswith(("if_", "except_", "catch_"))), None)
    if branch is None or any(_LOOP.fullmatch(step.kind()) for step in steps):
        return False
    return not any(first_line(branch) <= line <= first_line(leaving) for line in assertions)


def _may_be_meant(leaving: SgNode) -> bool:
    return any(
        _ASKS_THE_MACHINE.search(field_text(step, "condition")) or _ALLOWS_AN_ERROR.match(step.text())
        for step in way_up(leaving)
    )


def _enclosing_condition(tree: Tree, test: TestFunction, lines: list[int]) -> Iterator[Replacement]:
    """`if hasattr(...)` around every assertion is an early return, written the other way round."""
    for node in tree.all("if_statement") if tree.family in _OR_FAIL else ():
        condition = node.field("condition")
        holds_all = test.line <= first_line(node) <= lines[0] and lines[-1] <= last_line(node)
        stands_alone = len(way_up(node)) == 2 and not node.field("alternative")
        if condition and holds_all and stands_alone and _ASKS_IF_IT_EXISTS.match(condition.text()):
            yield Replacement(condition, _OR_FAIL[tree.family].format(condition.text()))
