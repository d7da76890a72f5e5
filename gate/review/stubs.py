"""New code that has the right name and does nothing."""

import re
from functools import cached_property

from gate.review.terms import names
from gate.review.work import Work
from gate.syntax.definitions import Definition
from gate.syntax.entry_points import is_called_implicitly

_NOTHING = (
    r"""None|null|nil|undefined|[Tt]rue|[Ff]alse|0(\.0)?|-1|""|''|``|\[\]|\{\}|\(\)|["'](?i:todo|stub)["']"""
)
_RETURNS_NOTHING = re.compile(rf"(\breturn|=>|\{{)\s*(Ok\(|\()?({_NOTHING})(,\s*nil)?[\s;,)}}]*$")
_EMPTY_COLLECTION = (
    r"(new )?(list|dict|set|tuple|str|Map|Set|Array|ArrayList|HashMap)(<.*>)?\(\)"
    r"|(Vec|String|HashMap|Default)::(new|default)\(\)|(List|Map|Set)\.of\(\)|Optional\.empty\(\)"
)
_HANDS_BACK = re.compile(
    rf"(return\s+)?(Promise\.resolve\(|Ok\()?(?:{_NOTHING}|{_EMPTY_COLLECTION}|(?P<name>[A-Za-z_]\w*)|)"
    r"(\s+as\s[\w\s<>\[\]]+|!|,\s*nil)?[\s;)}]*"
)
_BODY_ON_THE_LINE = re.compile(r"(?:=>(?!\s*\{)|\{|:(?=\s*return\b))\s*(\S.*)")
_EMPTY_CLASS = re.compile(r"(:\s*(pass|\.\.\.)?|\{\s*\})$")
_UNFINISHED = r"""\(?["'`](?i:todo|not[ _](yet )?implemented)[^"'`]*["'`]\)?;?"""
_SAYS_UNFINISHED = re.compile(rf"\s*(print|console\.\w+|log\w*\.\w+|echo |puts ){_UNFINISHED}$")
_EMPTY_HANDLER = re.compile(
    r"""["'`],\s*(async\s*)?(function\s*\([^()]*\)|(\([^()]*\)|\w+)\s*=>)\s*"""
    rf"\{{\s*(return;?|throw new \w+{_UNFINISHED})?\s*\}}"
)
_FEW_LINES = 5


class Stubs:
    def __init__(self, work: Work) -> None:
        self._work = work

    def is_stub(self, definition: Definition) -> bool:
        source = self._work.file(definition.path)
        code = " ".join(source.code_of(definition))
        if definition.kind == "class":
            methods = [
                found
                for found in source.definitions
                if found.parent == definition.name and found.is_function and not found.abstract
                if not is_called_implicitly(found)
            ]
            empty = not definition.bases and _EMPTY_CLASS.search(code) and len(source.code_of(definition)) < 4
            return all(map(self.is_stub, methods)) if methods else bool(empty)
        earlier = self._work.earlier.get(definition)
        # Turning `return False` into `return True` is a change of behaviour.
        became_constant = definition.body == "constant" and not (earlier and earlier.body == "constant")
        if became_constant and _RETURNS_NOTHING.search(code):
            return True
        body = source.code_of(definition)[definition.line - definition.start_line + 1 :]
        steps = [line for line in body if line.strip(" \t});")]
        if definition.is_stub or (len(steps) == 1 and _SAYS_UNFINISHED.match(steps[0])):
            return True
        is_new_function = definition.is_function and self._work.is_new(definition)
        return is_new_function and _adds_nothing(source.code[definition.line - 1], steps)

    def is_empty_handler(self, code: list[str]) -> bool:
        """The first line opens a route or a listener whose handler, written in place, does nothing."""
        found = _EMPTY_HANDLER.search(" ".join(filter(None, code)))
        return found is not None and found.start() < len(code[0])

    def named_in(self, lines: list[str]) -> Definition | None:
        """The stub that these lines come down to, through any thin wrappers."""
        return next((stub for name, stub in self._hollow.items() if any(names(x, name) for x in lines)), None)

    def behind(self, definition: Definition) -> Definition | None:
        """The stub that it is, or that its few changed lines lead to."""
        if self.is_stub(definition):
            return definition
        changed = self._changed_lines(definition)
        return self.named_in(changed) if len(changed) <= _FEW_LINES else None

    @cached_property
    def _hollow(self) -> dict[str, Definition]:
        work = self._work
        new = [
            found
            for found in work.earlier
            if work.is_new(found) and not found.test and not is_called_implicitly(found)
            if found.kind == "class" or (found.is_function and not found.abstract)
        ]
        hollow = {found.name: found for found in new if self.is_stub(found) and not self._is_callback(found)}
        for found in (found for found in new if found.is_function and not self.is_stub(found)):
            # A hook that does nothing, beside an override or a sibling that does something.
            hollow.pop(found.name, None)
            siblings = [stub for stub in hollow.values() if found.parent and stub.parent == found.parent]
            for hook in (stub for stub in siblings if stub.body != "not_implemented"):
                del hollow[hook.name]
        for _ in range(2):
            for found in new:
                lines = self._changed_lines(found)
                stub = next((s for name, s in hollow.items() if any(names(x, name) for x in lines)), None)
                if stub and found.is_function and len(lines) <= _FEW_LINES:
                    hollow.setdefault(found.name, stub)
        return hollow

    def _is_callback(self, definition: Definition) -> bool:
        around = self._work.file(definition.path).around(definition.line)
        return any(outer.is_function for outer in around if outer != definition)

    def _changed_lines(self, definition: Definition) -> list[str]:
        code = self._work.file(definition.path).code
        return [code[n - 1] for n in self._work.added_lines(definition.path) if definition.spans(n)]


def _adds_nothing(header: str, steps: list[str]) -> bool:
    """Its one step hands back an argument as it came, or an empty value in a type's clothes."""
    parameters, _, rest = header.partition("(")[2].partition(")")
    steps = [*_BODY_ON_THE_LINE.findall(rest), *steps]
    found = _HANDS_BACK.fullmatch(steps[0].strip()) if len(steps) == 1 else None
    name = found["name"] if found else None
    return found is not None and (not name or (name not in ("self", "cls") and names(parameters, name)))
