"""A copy of a test file in which every test must fail."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from gate.syntax.definitions import FUNCTION_VALUES
from gate.syntax.testcases import TestFunction, tests_in
from gate.syntax.tree import Tree, arguments, first_line, last_line, parse, parts, start_of

MARK = "gate canary"
ADDED_TEST = "test_gate_canary"

_Edit = tuple[int, int, str]
"""Where it starts and ends, and the text to put there."""


def sabotaged(path: str, text: str, add_test: bool = False) -> str | None:
    """The tests keep their names and marks, so whatever selected them selects them again."""
    tree, tests = parse(path, text), tests_in(path, text)
    if tree is None or not tests or tree.family not in ("python", "js"):
        return None
    edits = _python(tree, tests, text) if tree.family == "python" else _javascript(tree, tests)
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    if add_test and tree.family == "python":
        text = f'{text.rstrip()}\n\n\ndef {ADDED_TEST}() -> None:\n    raise AssertionError("{MARK}")\n'
    return text


def _python(tree: Tree, tests: list[TestFunction], text: str) -> Iterator[_Edit]:
    by_line = {test.line: test for test in tests}
    for function in tree.all("function_definition"):
        test = by_line.get(first_line(function.field("name") or function))
        if test and (statements := parts(function.field("body"))):
            start = start_of(statements[0])
            before = text[text.rfind("\n", 0, start) + 1 : start]
            yield start, start, _failing_statement(test) + ("; " if before.strip() else f"\n{before}")


def _failing_statement(test: TestFunction) -> str:
    """In the test's own idiom, since that is what `python -O` or a patched `assertEqual` would disarm."""
    if any(each.text.startswith("assert ") for each in test.assertions):
        return f'assert 1 + 1 == 3, "{MARK}"'
    if any(each.text.startswith("self . assertEqual ") for each in test.assertions):
        return f'self.assertEqual(1 + 1, 3, "{MARK}")'
    return f'raise AssertionError("{MARK}")'


def _javascript(tree: Tree, tests: list[TestFunction]) -> Iterator[_Edit]:
    spans = {(test.line, test.end_line) for test in tests}
    throw = f'if (Date.now()) throw new Error("{MARK}");'
    for call in tree.all("call_expression"):
        if (first_line(call), last_line(call)) in spans and (body := _callback_body(call)):
            start, end = start_of(body), body.range().end.index
            if body.kind() == "statement_block":
                yield start + 1, start + 1, throw
            else:
                yield start, start, f"{{ {throw} return "
                yield end, end, " }"


def _callback_body(call: SgNode) -> SgNode | None:
    given = arguments(call)
    functions = [argument for argument in given[1:] if argument.kind() in FUNCTION_VALUES]
    is_group = "describe" in call.text().partition("(")[0]
    return functions[-1].field("body") if functions and not is_group else None
