"""New code that has the right name and does nothing."""

import re
from functools import cached_property

from gate.review.code.terms import names
from gate.review.code.work import ReviewedWork
from gate.syntax.definitions import Definition
from gate.syntax.entry_points import is_called_implicitly
from gate.syntax.idle import idle_functions

_EMPTY_CLASS = re.compile(r"(:\s*(pass|\.\.\.)?|\{\s*\})$")
_MEANT_TO_BE_EMPTY = re.compile(r"_*(?i:no_?op|identity)")
_FEW_LINES = 5
_WRAPPER_DEPTH = 2


class Stubs:
    def __init__(self, work: ReviewedWork) -> None:
        self._work = work

    def is_stub(self, definition: Definition) -> bool:
        if definition.kind == "class":
            return self._is_empty_class(definition)
        if definition.is_stub or definition.abstract:
            return definition.is_stub
        source, earlier = self._work.file(definition.path), self._work.earlier.get(definition)
        if (definition.name, definition.line) not in idle_functions(source.path, source.text):
            return False
        # Turning `return False` into `return True`, or taking a step out, is a change of behaviour.
        is_constant, was_constant = (d is not None and d.body == "constant" for d in (definition, earlier))
        return self._work.is_new(definition) or is_constant != was_constant

    def named_in(self, lines: list[str]) -> Definition | None:
        """The stub that these lines come down to, through any thin wrappers."""
        return _first_named(self._hollow, lines)

    def behind(self, definition: Definition) -> Definition | None:
        """The stub that it is, or that its few changed lines lead to."""
        if definition.name in ("constructor", "__init__", definition.parent) and definition.is_stub:
            # A constructor may have nothing to do, so its class is what counts.
            definition = self._work.file(definition.path).around(definition.line)[0]
        if self.is_stub(definition):
            return definition
        changed = self._changed_lines(definition)
        return self.named_in(changed) if len(changed) <= _FEW_LINES else None

    @cached_property
    def _hollow(self) -> dict[str, Definition]:
        """By name: each new stub, and for each thin wrapper the stub behind it."""
        hollow = self._new_stubs()
        for _ in range(_WRAPPER_DEPTH):
            for found in self._new:
                lines = self._changed_lines(found)
                stub = _first_named(hollow, lines)
                if stub and found.is_function and len(lines) <= _FEW_LINES:
                    hollow.setdefault(found.name, stub)
        return hollow

    @cached_property
    def _new(self) -> list[Definition]:
        return [
            found
            for found in self._work.earlier
            if self._work.is_new(found) and not found.test and not is_called_implicitly(found)
            if not _MEANT_TO_BE_EMPTY.fullmatch(found.name)
            if found.kind == "class" or (found.is_function and not found.abstract)
        ]

    def _new_stubs(self) -> dict[str, Definition]:
        stubs = {each.name: each for each in self._new if self.is_stub(each) and not self._is_callback(each)}
        for found in (found for found in self._new if found.is_function and not self.is_stub(found)):
            # A hook that does nothing, beside an override or a sibling that does something.
            stubs.pop(found.name, None)
            siblings = [stub for stub in stubs.values() if found.parent and stub.parent == found.parent]
            for hook in (stub for stub in siblings if stub.body != "not_implemented"):
                del stubs[hook.name]
        return stubs

    def _is_empty_class(self, definition: Definition) -> bool:
        source = self._work.file(definition.path)
        # In Go and Rust, methods stand outside their type, and maybe in another file.
        members = [
            found
            for found in (*source.definitions, *self._work.earlier)
            if found.parent == definition.name and found.is_function and not found.abstract
            if found.path == definition.path or found.path.endswith((".go", ".rs"))
        ]
        if methods := [found for found in members if not is_called_implicitly(found)]:
            return all(map(self.is_stub, methods))
        code = source.code_of(definition)
        is_bare = not definition.bases and len(code) < 4 and _EMPTY_CLASS.search(" ".join(code))
        return bool(is_bare) and all(map(self.is_stub, members))

    def _is_callback(self, definition: Definition) -> bool:
        around = self._work.file(definition.path).around(definition.line)
        return any(outer.is_function for outer in around if outer != definition)

    def _changed_lines(self, definition: Definition) -> list[str]:
        code = self._work.file(definition.path).code
        return [code[n - 1] for n in self._work.added_lines(definition.path) if definition.spans(n)]


def _first_named(stubs: dict[str, Definition], lines: list[str]) -> Definition | None:
    return next((stub for name, stub in stubs.items() if any(names(line, name) for line in lines)), None)
