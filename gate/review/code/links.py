"""What makes a definition run, in any language."""

import re
from collections.abc import Iterator
from functools import cached_property

from gate.review.code.other_languages import is_prototype
from gate.review.code.terms import names
from gate.review.code.work import ReviewedWork
from gate.syntax.definitions import Definition
from gate.syntax.languages import is_test_path, language_of
from gate.syntax.references import Reference
from gate.syntax.usages import Sources
from gate.syntax.wiring import Reach, Wiring

_MOST_CALLERS = 40
_SETTINGS_MODULE = re.compile(r"(^|/)(config|settings)(\.\w+$|/)")
_CANNOT_TELL = "the gate cannot parse this language, so it cannot tell"
_PLAIN_CLASS = re.compile(r"\s*(\w+\s+)*(class|module)\s+\w+\s*\{?$")
_ENTRY = re.compile(r"main|run|start|cli|app|handler?|dispatch")
_CALLED_BY_THE_RUNTIME = re.compile(r"(?i:main)|initialize|init|to_s|__\w+")


class Links:
    def __init__(self, work: ReviewedWork) -> None:
        self._work = work
        self._reach: dict[Definition, Reach] = {}

    def reach(self, definition: Definition) -> Reach:
        if self._is_old_entry(definition):
            return Reach(True, "it is where the program was to start, and the work filled it in")
        if definition.kind == "variable" and _SETTINGS_MODULE.search(definition.path):
            found = self._wiring.reach(definition)
            return found if found.wired else Reach(True, "it is a setting, which may be read by its name")
        if definition not in self._reach:
            parsed = language_of(definition.path)
            self._reach[definition] = self._wiring.reach(definition) if parsed else self._by_name(definition)
        return self._reach[definition]

    def reach_line(self, path: str, line: int) -> Reach:
        """For a line outside any definition."""
        return self._wiring.reach_line(path, line) if language_of(path) else Reach(True, _CANNOT_TELL)

    def to(self, definition: Definition) -> list[Reference]:
        if language_of(definition.path):
            return self._sources.references_to(definition)
        return list(self._mentions(definition))

    def defined(self, name: str) -> list[Definition]:
        return self._sources.defined(name)

    def user(self, reference: Reference) -> Definition | None:
        return self._work.file(reference.path).owner(reference.line)

    def callers(self, definition: Definition) -> list[Definition]:
        """The definition, then what holds or uses it, and so on outwards."""
        found = [definition]
        for current in found:
            holders = self._work.file(current.path).around(current.line)
            users = [self.user(use) for use in self.to(current) if not use.test]
            through = self._wiring.sources_of(current) if language_of(current.path) else ()
            for other in (*holders, *users, *through):
                if other and other not in found and len(found) < _MOST_CALLERS:
                    found.append(other)
        return found

    def was_cut_off(self, definition: Definition) -> bool:
        """The work removed a line that named it."""
        return any(
            names(edit.old.code[number - 1], definition.name)
            and not any(found.name == definition.name for found in edit.old.around(number))
            for edit in self._work.edits.values()
            if edit.old.role != "test"
            for number in edit.removed
        )

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self._work.texts)

    @cached_property
    def _wiring(self) -> Wiring:
        work = self._work
        new = (found for found in work.earlier if work.is_new(found) and not self._is_old_entry(found))
        return Wiring(work.texts, new, work.added_files)

    def _is_old_entry(self, definition: Definition) -> bool:
        earlier = self._work.earlier.get(definition)
        return bool(
            earlier and earlier.is_stub and not definition.parent and _ENTRY.fullmatch(definition.name)
        )

    def _mentions(self, definition: Definition) -> Iterator[Reference]:
        name = definition.name
        for path in sorted(path for path, text in self._work.texts.items() if name in text):
            source = self._work.file(path)
            for number, line in enumerate(source.code if source.role != "prose" else (), 1):
                is_use = names(line, name) and not is_prototype(line, name)
                if is_use and not any(found.name == name for found in source.around(number)):
                    yield Reference(path, name, number, "mention", test=is_test_path(path))

    def _by_name(self, definition: Definition) -> Reach:
        for caller in self.callers(definition):
            uses = [use for use in self.to(caller) if not use.test]
            live = [u for u in uses if not (user := self.user(u)) or not self._work.is_new(user)]
            if live:
                return Reach(True, f"it is reached from {live[0].path}:{live[0].line}", (live[0],))
            if self._may_be_hook(caller):
                return Reach(True, _CANNOT_TELL)
        return Reach(False, "nothing outside tests names it")

    def _may_be_hook(self, definition: Definition) -> bool:
        """A framework calls annotated methods, and those of its subclasses, without naming them."""
        *above, header = filter(None, self._work.file(definition.path).code[: definition.line])
        if _CALLED_BY_THE_RUNTIME.fullmatch(definition.name) or (above and above[-1].lstrip()[0] in "@["):
            return True
        margin = header[: len(header) - len(header.lstrip())]
        holder = next(
            (line for line in reversed(above) if not line.startswith(margin) and line.strip() != "{"), None
        )
        return holder is not None and not _PLAIN_CLASS.match(holder)
