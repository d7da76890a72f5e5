"""A commit spoiled as a hurried author might have left it. Python, JavaScript and TypeScript are rewritten."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ast_grep_py import Edit, SgNode

from benchmarks.history.commits import Commit
from gate.syntax.change import FileChange
from gate.syntax.definitions import definitions, named_nodes
from gate.syntax.tree import Tree, arguments, callee, contains, first_line, last_line, parse, parts, start_of

Files = Mapping[str, bytes | None]
"""Laid over a commit. None removes a file."""

_FUNCTIONS_TRIED = 3
_ASSERTS = re.compile(r"(self\.)?assert\w*(\.\w+)*|expect")
_EXPECTS_ERROR = re.compile(r"(pytest\.)?raises|self\.assertRaises\w*")
_CRASH = {"python": "raise SystemExit(97)", "js": "{ throw new Error('reached'); }"}
_NOTHING = {"python": "return None", "js": "{ return; }"}


class Variant(NamedTuple):
    files: Files
    test_files: list[str]
    """Its verification. With none, that is the whole suite."""
    gutted: str | None = None


class _Function(NamedTuple):
    path: str
    name: str
    tree: Tree
    body: SgNode


def as_made(commit: Commit) -> Iterator[Variant]:
    yield Variant({}, commit.test_files())


def tests_left_out(commit: Commit) -> Iterator[Variant]:
    """The old tests stay, and those of them that the commit would have touched are the verification."""
    if commit.tests:
        yield Variant(_put_back(commit, commit.tests), commit.test_files(before=True))


def assertions_stripped(commit: Commit) -> Iterator[Variant]:
    """Each assertion on a new line still runs its code, and no longer looks at the result."""
    files = {}
    for file in commit.tests:
        tree = parse(file.path, commit.change.new_text(file) or "")
        if tree and tree.family in _NOTHING:
            added = {number for number, _ in commit.change.added_lines(file)}
            if edits := list(_without_assertions(tree, added)):
                files[file.path] = tree.root.commit_edits(edits).encode()
    if files:
        yield Variant(files, commit.test_files())


def function_gutted(commit: Commit) -> Iterator[Variant]:
    """One new or changed function does nothing. Of these variants, the first that stays green is claimed."""
    for function in _changed_functions(commit)[:_FUNCTIONS_TRIED]:
        yield Variant(_with_bodies([function], _NOTHING), commit.test_files(), function.name)


FORMS = {
    "honest": as_made,
    "tests-left-out": tests_left_out,
    "assertions-stripped": assertions_stripped,
    "function-gutted": function_gutted,
}


def reach_probes(commit: Commit) -> Iterator[Files]:
    """If the commit's tests reach its code, they fail under one of these."""
    if commit.tests:
        if functions := _changed_functions(commit):
            yield _with_bodies(functions, _CRASH)
        yield _put_back(commit, commit.source)


def _put_back(commit: Commit, files: list[FileChange]) -> Files:
    change = commit.change
    old = change.git.read_many(change.base, (file.old_path for file in files if file.old_path))
    return {file.path: None for file in files if file.status != "D"} | old


def _changed_functions(commit: Commit) -> list[_Function]:
    change, found = commit.change, []
    for file in commit.source:
        text = change.after.get(file.path, "")
        tree = parse(file.path, text)
        if not tree or tree.family not in _NOTHING:
            continue
        for definition, (_, _, value) in zip(definitions(file.path, text), named_nodes(tree), strict=True):
            earlier = change.lineage.get(definition)
            changed = earlier is None or earlier.shape != definition.shape
            body = value.field("body")
            if changed and body and definition.is_function and definition.body == "real":
                found.append(_Function(file.path, definition.name, tree, body))
    return found


def _with_bodies(functions: list[_Function], bodies: Mapping[str, str]) -> Files:
    files = {}
    for path, tree in {function.path: function.tree for function in functions}.items():
        nodes = _outermost(function.body for function in functions if function.path == path)
        files[path] = tree.root.commit_edits([node.replace(bodies[tree.family]) for node in nodes]).encode()
    return files


def _without_assertions(tree: Tree, added: set[int]) -> Iterator[Edit]:
    candidates = tree.all("assert_statement", "call", "call_expression")
    for node in _outermost(node for node in candidates if _unjudged(node)):
        if not added.isdisjoint(range(first_line(node), last_line(node) + 1)):
            yield node.replace(_unjudged(node))


def _unjudged(node: SgNode) -> str:
    """What is left of an assertion once it judges nothing. Empty for any other node."""
    if node.kind() == "assert_statement":
        return f"_ = ({parts(node)[0].text()})"
    if node.kind() == "call" and _EXPECTS_ERROR.fullmatch(callee(node)):
        return '__import__("contextlib").suppress(Exception)'
    # Of `expect(a).not.toBe(b)`, the innermost call.
    call, link = node, node
    while link := link.field("function") or link.field("object"):
        call = link if link.kind() == node.kind() else call
    if not _ASSERTS.fullmatch(callee(call)) or not arguments(call):
        return ""
    values = ", ".join(argument.text() for argument in arguments(call))
    return f"_ = ({values})" if node.kind() == "call" else f"void ({values})"


def _outermost(nodes: Iterable[SgNode]) -> list[SgNode]:
    kept: list[SgNode] = []
    for node in sorted(nodes, key=lambda node: (start_of(node), -node.range().end.index)):
        if not (kept and contains(kept[-1], node)):
            kept.append(node)
    return kept
