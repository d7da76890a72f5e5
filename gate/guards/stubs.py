"""Code that only stands in for work: not-implemented bodies block; empty ones, TODOs and blanket suppressions warn."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gate.engine.results import Finding
from gate.guards.context import GuardContext
from gate.guards.unread import unread
from gate.syntax.change import Change
from gate.syntax.languages import is_test_path
from gate.system.digest import digest_of
from gate.system.errors import Problem

if TYPE_CHECKING:
    from gate.syntax.definitions import Definition

_WHY = "Tests that never reach a stub pass, and the feature is still not there."
_TODO = re.compile(r"\b(TODO|FIXME|XXX|HACK)\b|^\W*(todo|fixme)\s*:")
# Only those that name no rule. One that names its rule is a decision, and the linter still checks the rest.
_SUPPRESSION = re.compile(
    r"\bnoqa\b(?!:\s*\w)|\b(type|pyright|ty):\s*ignore\b(?!\s*\[)|\bmypy:\s*ignore-errors|\bnosec\b(?!:? *B\d)"
    r"|\bpylint:\s*(disable\s*=\s*all|skip-file)|\bnolint\b(?!:(?!all)\w)|@ts-(ignore|nocheck)|\bNOSONAR\b|\bNOPMD\b"
    r"|\b((eslint|tslint|oxlint)[-:]disable|deno-lint-ignore)(-next-line|-line|-file)?\s*(\*/|--|$)",
    re.IGNORECASE,
)
_SUPPRESSING_CODE = re.compile(
    r'^\s*(#!?\[allow\((warnings|unused|dead_code|clippy::all)\)|@SuppressWarnings\("all").*', re.MULTILINE
)
_MARKS = {
    "TODO": ("A TODO names work that was left undone.", "Do it now, or make it an entry of the list."),
    "suppression": (
        "It makes the check pass by not checking.",
        "Mend what the linter or type checker reports, or name the one rule that does not apply.",
    ),
}


def inspect(context: GuardContext) -> Iterator[Finding]:
    code = context.change
    yield from unread(code)
    if not code.after:
        return
    for found, earlier in code.lineage.items():
        unchanged = earlier is not None and earlier.is_stub and found.body in (earlier.body, "empty")
        if found.is_stub and not unchanged and not _needs_no_body(found, code):
            yield _stub(found, earlier, context.project.prefix + found.path)
    yield from _anonymous_stubs(code, context.project.prefix)
    yield from _new_marks(code, context.project.prefix)


def _stub(found: "Definition", earlier: "Definition | None", path: str) -> Finding:
    name = found.qualified_name
    if found.body == "empty":
        fix = "Write it or remove it. If it is meant to do nothing, nothing needs doing."
        return Finding("warn", Problem(f"{name} has an empty body", _WHY, fix, path, found.line))
    error = f"{name} {'now only' if earlier else 'only'} raises not-implemented"
    fix = "Write it or remove it. If subclasses are to supply it, declare it abstract."
    problem = Problem(error, _WHY, fix, path, found.line)
    # These may be meant: retiring an old function, an abstract class's optional method, a default in options.
    is_option = found.kind == "method" and found.parent is None
    if earlier is not None or is_option or {"ABC", "ABCMeta"} & set(found.bases):
        return Finding("warn", problem)
    return Finding("block", problem, digest=digest_of(["stubs", path, name]))


def _anonymous_stubs(code: Change, prefix: str) -> Iterator[Finding]:
    from gate.syntax.anonymous import anonymous_functions

    def stubs(sources: dict[str, str]) -> Iterator[tuple[str, str, int]]:
        for path, text in sources.items():
            found = () if is_test_path(path) else anonymous_functions(path, text)
            yield from (
                (label, prefix + path, line) for label, line, body in found if body == "not_implemented"
            )

    known = Counter(label for label, _, _ in stubs(code.before))
    for label, path, line in stubs(code.after):
        known[label] -= 1
        if known[label] < 0:
            problem = Problem(
                f"{label} only raises not-implemented", _WHY, "Write it or remove it.", path, line
            )
            yield Finding("block", problem, digest=digest_of(["stubs", path, label]))


def _needs_no_body(found: "Definition", code: Change) -> bool:
    """A constructor, a command group, an empty inner function, or a method that is abstract in all but name."""
    from gate.syntax.definitions import decorator_name, definitions
    from gate.syntax.usages import Sources

    is_group = any(decorator_name(mark) in ("group", "callback") for mark in found.decorators)
    if found.name in ("constructor", found.parent) or (found.body == "empty" and is_group):
        return found.body == "empty" or found.name == found.parent
    if found.kind == "function" and found.parent and not found.decorators:
        return found.body == "empty"
    if found.kind != "method" or found.parent is None:
        return False
    return any(
        method.parent == subclass.name
        and method.name == found.name
        and not method.is_stub
        and not method.test
        for subclass in Sources(code.repository).subclasses(found.parent)
        for method in definitions(subclass.path, code.repository[subclass.path])
    )


def _new_marks(code: Change, prefix: str) -> Iterator[Finding]:
    """Those beyond what their own file had, and beyond what other files lost."""
    before = Counter((path, mark) for path, text in code.before.items() for mark, _ in _marks(path, text))
    gained = []
    for path, text in code.after.items():
        old_lines = set(code.before.get(path, "").split("\n"))
        lines = text.split("\n")
        for mark, line in sorted(_marks(path, text), key=lambda item: lines[item[1] - 1] not in old_lines):
            before[path, mark] -= 1
            if before[path, mark] < 0:
                gained.append((path, line, mark))
    lost = Counter(mark for _, mark in before.elements())
    for path, line, mark in gained:
        lost[mark] -= 1
        if lost[mark] < 0:
            kind, wording = mark
            yield Finding("warn", Problem(f"new {kind}: {wording}", *_MARKS[kind], prefix + path, line))


def _marks(path: str, text: str) -> Iterator[tuple[tuple[str, str], int]]:
    from gate.syntax.comments import comments

    # Tests break rules on purpose.
    in_product = not is_test_path(path)
    for comment in comments(path, text):
        for line, wording in enumerate(comment.text.split("\n"), comment.line):
            if _TODO.search(wording):
                yield ("TODO", wording.strip()), line
            elif in_product and not comment.docstring and _SUPPRESSION.search(wording):
                yield ("suppression", wording.strip()), line
    if in_product and path.endswith((".rs", ".java")):
        for found in _SUPPRESSING_CODE.finditer(text):
            yield ("suppression", found[0].strip()), text.count("\n", 0, found.end()) + 1
