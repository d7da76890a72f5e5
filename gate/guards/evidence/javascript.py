"""Marks for JavaScript and TypeScript: each function's body becomes a callback of the mark."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ast_grep_py import SgNode

from gate.guards.evidence.functions import Function
from gate.guards.evidence.marks import RUNTIME, Handler, Insertion, Mark, after, at_top, before, inserted
from gate.guards.evidence.needs import needs_of
from gate.syntax.tree import arguments, field_text, parts, start_of

# The verification may lint or type-check, and the marks are not the work.
_UNCHECKED = """\
// @ts-nocheck
/* eslint-disable */
// biome-ignore-all lint: marked by the gate
// biome-ignore-all format: marked by the gate
"""
# Declarations are hoisted, so these may stand last. Their types keep each function's for the modules that use it.
_POSTLUDE = """
/** @template T @param {{any}} mark @param {{any}} args @param {{() => T}} body @returns {{T}} */
function _gateMark{signature} {{ return _gateRuntime().call(mark, args, body); }}
function _gateRuntime() {{
  return _gateRuntime.loaded || (_gateRuntime.loaded = Function("REPORT", decodeURIComponent("{runtime}"))({report}));
}}
"""
_TYPED = "<T,>(mark: any, args: any, body: () => T): T"


def marked(text: str, marks: Sequence[Mark], handlers: Sequence[Handler], report: Path) -> str:
    is_typed = marks[0].function.path.endswith(("ts", "tsx"))
    insertions = [at_top(text.find("\n") + 1 if text.startswith("#!") else 0, _UNCHECKED)]
    needs: dict[str, Insertion] = {}
    for mark in marks:
        insertions += _mark(mark)
        if mark.mode == "back" and mark.old:
            at = start_of([mark.function.node, *mark.function.node.ancestors()][-2])
            for statement in needs_of(mark.function, mark.old) or []:
                needs.setdefault(statement, Insertion(at, -(2**39), f"{statement};\n"))
    for handler in handlers:
        insertions += _watch(handler)
    return inserted(text, [*insertions, *needs.values()]) + _POSTLUDE.format(
        signature=_TYPED if is_typed else "(mark, args, body)",
        runtime=_runtime(),
        report=json.dumps(str(report)),
    )


def can_break(mark: Mark) -> bool:
    """A constructor keeps its call of `super`, which a compiler may need to find where it is."""
    return mark.mode != "back" or not any(map(_super_call, filter(None, (mark.function, mark.old))))


def _mark(mark: Mark) -> Iterator[Insertion]:
    function, body = mark.function, mark.function.body
    label = json.dumps([mark.number, mark.mode, function.short_name, mark.stand_in])
    opening = f"_gateMark({label}, [{', '.join(_argument_names(function))}], "
    old = mark.old if mark.mode == "back" else None
    if old and function.node.kind() == "arrow_function":
        # An arrow has no `arguments` to hand on, so the whole of it is exchanged.
        as_it_was = f"(...given) => _gateMark({label}, [], () => ({_as_value(old)})(...given))"
        count = f"'length', {{ value: {len(parts(function.node.field('parameters'))) or 1} }}"
        yield before(function.node, f"(1 ? Object.defineProperty({as_it_was}, {count}) : ")
        yield after(function.node, ")")
        return
    if old:
        opening += f"1 ? () => ({_as_value(old)}).apply(this, arguments) : "
    keyword = "async " if function.is_async else ""
    if function.is_generator:
        yield before(body, f"{{ return yield* {opening}() => ({keyword}function* () ")
        yield after(body, ").apply(this, arguments)) || []; }")
    elif body.kind() != "statement_block":
        yield before(body, f"{opening}{keyword}() => ")
        yield after(body, ")")
    elif call := _super_call(function):
        yield after(call, f"; {opening}() => {{")
        yield after(body, "); }")
    else:
        yield before(body, f"{{ return {opening}{keyword}() => ")
        yield after(body, "); }")


def _as_value(function: Function) -> str:
    listed = function.node.field("parameters")
    parameters = ", ".join(filter(None, map(_plain_parameter, parts(listed))))
    parameters = parameters or field_text(function.node, "parameter")
    keyword, body = "async " if function.is_async else "", function.body.text()
    if function.is_generator:
        return f"{keyword}function* ({parameters}) {body}"
    return f"{keyword}({parameters}) => {body}"


def _plain_parameter(parameter: SgNode) -> str:
    """Without its type, or the modifiers that only a constructor may have."""
    pattern, default = field_text(parameter, "pattern"), field_text(parameter, "value")
    if pattern == "this":
        return ""
    return f"{pattern} = {default}" if default else pattern


def _argument_names(function: Function) -> list[str]:
    patterns = [each.field("pattern") for each in parts(function.node.field("parameters"))]
    patterns.append(function.node.field("parameter"))
    return [each.text() for each in patterns if each and each.kind() == "identifier"]


def _super_call(function: Function) -> SgNode | None:
    statements = parts(function.body) if function.is_constructor else []
    return next((each for each in statements if each.text().startswith("super(")), None)


def _watch(handler: Handler) -> Iterator[Insertion]:
    node, caught = handler.node, f"_gateRuntime().caught({handler.number}, _gateError)"
    if node.kind() == "call_expression":
        callback = arguments(node)[0]
        yield Insertion(start_of(callback), -(2**38), f"(_gateError) => ({caught}, (")
        yield Insertion(callback.range().end.index, -(2**38), ")(_gateError))")
        return
    # A `try` inside the old one sees the error first, whether or not the handler names it.
    tried = node.ancestors()[0].field("body")
    assert tried
    yield before(tried, "{ try ")
    yield after(tried, f" catch (_gateError) {{ {caught}; throw _gateError; }} }}")


@cache
def _runtime() -> str:
    """With every byte escaped, so that no search of the source finds anything in it."""
    return "%" + (RUNTIME / "marks.js").read_bytes().hex("%")
