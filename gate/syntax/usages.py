"""Which references, across a repository, may mean one definition or one file."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from gate.syntax.definitions import Definition, definitions
from gate.syntax.imports import Import, default_export, imports, module_name, names_file
from gate.syntax.languages import is_test_path, is_unread_code, is_vendored, language_of
from gate.syntax.references import Reference, references

_TEMPLATE = re.compile(r"\.(html?|jinja2?|j2|tmpl|gohtml|ejs|hbs|vue|svelte|astro|mdx|jsp|fxml)$")
_SETTINGS = re.compile(
    r"\.(toml|ya?ml|ini|cfg|xml|properties|tf|service|mk)$"
    r"|(^|/)((package|manifest|function|vercel)\.json|Makefile|Procfile|Dockerfile[^/]*)$"
)
_PACKAGE_FRONT = re.compile(r"^((src|lib)/)?index\.[cm]?[jt]s$|(^|/)src/lib\.rs$|^(src/)?\w+/__init__\.py$")
# Code that lists a folder and loads what it finds there.
_SCANS = re.compile(
    r"iter_modules|walk_packages|find_modules|autodiscover|[aA]uto[lL]oad|require\.context|import\.meta\.glob"
    r"|require-?([dD]ir|[aA]ll)|\bconsign\b|config\.scan\("
)
_LISTS_FILES = re.compile(r"\b(readdir|listdir|iterdir|scandir|r?glob|walk)\w*\(")
_LOADS_BY_VALUE = re.compile(
    r"""(import_module|__import__|spec_from_file_location|require|import)\(\s*(?!["'][^"']*["']\s*\))"""
)
_SCANS_DEEP = re.compile(r"walk|[aA]uto[lL]oad|rglob|\*\*/|recursive|autodiscover|\.scan\(")
_NO_MODULE = re.compile(r"self|this|cls|(request\.)?app")
_REQUIRED = re.compile(r"""\(?(?:await )?(?:require|import)\(\s*["'`](.+?)["'`]""")


def may_refer(path: str) -> bool:
    """Whether a file can wire code in: source, a template or settings, but no prose or data."""
    readable = language_of(path) or is_unread_code(path) or _TEMPLATE.search(path) or _SETTINGS.search(path)
    return bool(readable) and not is_vendored(path) and not path.startswith(".gate/")


class Sources:
    """A repository's files. One is parsed only when it holds a name that is asked about."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._paths = sorted(filter(may_refer, texts))
        self._found: dict[Definition, list[Reference]] = {}
        self._defined: dict[str, list[Definition]] = {}
        self._holders: dict[str, list[str]] = {}
        self._computed: dict[str, list[Reference]] = {}

    def __getitem__(self, path: str) -> str:
        return self._texts[path]

    def defined(self, name: str) -> list[Definition]:
        if name not in self._defined:
            found = (d for path in self._holding(name) for d in definitions(path, self[path]))
            self._defined[name] = [d for d in found if d.name == name]
        return self._defined[name]

    def subclasses(self, name: str) -> list[Definition]:
        found = (d for path in self._holding(name) for d in definitions(path, self[path]))
        return [d for d in found if d.kind == "class" and name in d.bases]

    @property
    def collects_subclasses(self) -> bool:
        return any(map(self._holding, ("__subclasses__", "__init_subclass__", "metaclass")))

    def references_to(self, definition: Definition) -> list[Reference]:
        """Those outside the definition itself, under its own name or one that an import gives it."""
        if definition not in self._found:
            found = [*self._by_name(definition), *self._by_alias(definition), *self._by_prefix(definition)]
            self._found[definition] = [
                use for use in found if use.path != definition.path or not definition.spans(use.line)
            ]
        return self._found[definition]

    def meant_by(self, path: str, expression: str) -> list[Definition]:
        """The top-level definitions that `name` or `module.name` stands for in a file, through its imports."""
        owner, _, name = expression.rpartition(".")
        homes = self._modules_called(path, owner) if owner else [path]
        return [found for home in homes for found in self._origins(home, name, frozenset())]

    def references_to_file(self, path: str) -> Iterator[Reference]:
        name = module_name(path)
        # By file name, or as a part of a dotted path such as `shop.jobs:run`.
        word = re.escape(name)
        named = re.compile(
            rf"\b{re.escape(PurePosixPath(path).name)}\b|\w[./]{word}\b|\b{word}:\w|-m {word}\b"
        )
        quoted = re.compile(rf"""["']([\w./]*[./]{word})(\.\w+|:\w+)?["']""")
        for other in self._holding(name):
            if other == path:
                continue
            if language_of(other) is None:
                yield from self._matches(other, name, named)
                continue
            for item in imports(other, self[other]):
                if item.may_load(path):
                    yield Reference(other, name, item.line, "import")
            for link in self._matches(other, name, quoted):
                modules = [found[1] for found in quoted.finditer(self[other].split("\n")[link.line - 1])]
                if any(path in (self._files_named(other, module) or [path]) for module in modules):
                    yield link

    def passed_on_whole(self, path: str) -> Iterator[Reference]:
        """Uses of a module as a value, as in `for part in (users, orders)`, which may reach anything in it."""
        for other in self._holding(module_name(path)):
            for item in imports(other, self[other]):
                if item.local and self._modules_called(other, item.local) == [path]:
                    uses = references(other, self[other], item.local)
                    yield from (u for u in uses if u.is_use and not (u.attribute or u.member or u.test))

    def computed_imports(self, path: str) -> Iterator[Reference]:
        """Code that may load the file without naming it: by a computed name, or by listing its folder."""
        if path not in self._computed:
            found = [*self._by_computed_name(path), *self._by_scanning(path)]
            self._computed[path] = [
                link for link in found if _family(link.path) == _family(path) and not link.test
            ]
        yield from self._computed[path]

    @property
    def scans_for_modules(self) -> bool:
        return bool(self._scanners)

    def publishes(self, reference: Reference) -> bool:
        """A re-export from the front of a library, whose callers live elsewhere."""
        if not _PACKAGE_FRONT.search(reference.path):
            return False
        line = self[reference.path].split("\n")[reference.line - 1]
        return reference.kind == "export" or line.startswith("pub use")

    def is_public(self, definition: Definition) -> bool:
        """A JavaScript export that a library's front passes on with `export *`, or whose file it lists in `exports`."""
        path = definition.path
        if _family(path) != "javascript" or definition.parent:
            return False
        if not self[path].split("\n")[definition.line - 1].startswith("export "):
            return False
        listed = f'"./{module_name(path)}":' in self._texts.get("package.json", "")
        return listed or self._is_passed_to_the_front(path, frozenset())

    def _is_passed_to_the_front(self, path: str, seen: frozenset[str]) -> bool:
        holders = (other for other in self._holding(module_name(path)) if other not in seen)
        return any(
            _PACKAGE_FRONT.search(other) or self._is_passed_to_the_front(other, seen | {path})
            for other in holders
            if any(item.name == "*" and item.may_load(path) for item in imports(other, self[other]))
        )

    def _holding(self, word: str) -> list[str]:
        if word not in self._holders:
            whole = re.compile(rf"{re.escape(word)}(?!\w)(?<!\w{re.escape(word)})")
            self._holders[word] = [
                path for path in self._paths if word in self[path] and whole.search(self[path])
            ]
        return self._holders[word]

    def _by_computed_name(self, path: str) -> Iterator[Reference]:
        """`import_module(f"app.plugins.{name}")` and `include(f"{app}.urls")`."""
        file = PurePosixPath(path)
        loads = r"(require|import\w*|glob|include)\([^)]*"
        patterns = {folder: rf"\b{re.escape(folder)}[./](\$?\{{|\*|.\s*\+)" for folder in file.parts[-3:-1]}
        patterns[file.stem] = rf"""(\}}|\*|%s|\+\s*["'])[./]{re.escape(file.stem)}\b"""
        for word, pattern in patterns.items():
            for other in self._holding(word):
                yield from self._matches(other, word, re.compile(loads + pattern))

    def _by_scanning(self, path: str) -> Iterator[Reference]:
        """A scanner reaches the folder that it lies in or names, and those below if it goes deep."""
        folders = PurePosixPath(path).parents[:-1]
        for other, line in self._scanners.items():
            for folder in folders if _SCANS_DEEP.search(self[other]) else folders[:1]:
                if other != path and (
                    PurePosixPath(other).parent == folder or other in self._holding(folder.name)
                ):
                    yield Reference(other, folder.name, line, "config", True)

    @cached_property
    def _scanners(self) -> dict[str, int]:
        """With the line of the scan."""
        found = {}
        for path in self._paths:
            text = self[path] if language_of(path) and not is_test_path(path) else ""
            scan = _SCANS.search(text) or (_LOADS_BY_VALUE.search(text) and _LISTS_FILES.search(text))
            if scan:
                found[path] = text.count("\n", 0, scan.start()) + 1
        return found

    @cached_property
    def _by_module_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in filter(language_of, self._paths):
            found.setdefault(module_name(path), []).append(path)
        return found

    def _files_named(self, importer: str, module: str) -> list[str]:
        words = {*re.split(r"[./]", module), *module.split("/"), PurePosixPath(module).stem}
        words |= {"index", *PurePosixPath(importer).parts} if module.startswith(".") else set()
        candidates = (path for word in sorted(words) for path in self._by_module_name.get(word, ()))
        return [p for p in candidates if _family(p) == _family(importer) and names_file(importer, module, p)]

    def _modules_called(self, path: str, expression: str) -> list[str]:
        """The files that `users`, `api.users` or `require("./users")` stands for in a file."""
        if required := _REQUIRED.match(expression):
            return self._files_named(path, required[1])
        first, dot, rest = expression.partition(".")
        modules = set()
        for item in imports(path, self[path]):
            if item.local != first:
                continue
            if _family(path) == "python":
                is_plain = not item.name and item.module.partition(".")[0] == first
                modules.add(expression if is_plain else item.dotted + dot + rest)
            elif item.name in ("", "default") and not rest:
                modules.add(item.module)
        return [file for module in sorted(modules) for file in self._files_named(path, module)]

    def _origins(self, path: str, name: str, seen: frozenset[tuple[str, str]]) -> list[Definition]:
        """What a file defines under a name, or else what it imports under it."""
        own = [found for found in definitions(path, self[path]) if found.name == name and not found.parent]
        passed = (item for item in imports(path, self[path]) if item.local == name or item.name == "*")
        if (path, name) in seen:
            return own
        imported = [found for item in passed for found in self._imported(item, name, seen | {(path, name)})]
        # `const users = require("./users")` defines a variable too.
        return [found for found in own if found.made_by != "require"] or imported

    def _imported(
        self, item: Import, name: str, seen: frozenset[tuple[str, str]] = frozenset()
    ) -> list[Definition]:
        found = []
        for home in self._files_named(item.importer, item.module):
            there = {"*": name, "default": default_export(home, self[home])}.get(item.name, item.name)
            found += self._origins(home, there, seen) if there else []
        return found

    def _by_name(self, definition: Definition) -> Iterator[Reference]:
        name, home = definition.name, definition.path
        for path in self._holding(name):
            if language_of(path) is None:
                yield from self._matches(path, name, _as_configured(definition, path))
            elif _family(path) == _family(home):
                found = references(path, self[path], name)
                yield from (use for use in found if self._may_mean(use, definition))

    def _may_mean(self, use: Reference, definition: Definition) -> bool:
        if _family(use.path) not in ("python", "javascript"):
            return True
        at_home = use.path == definition.path
        if definition.kind == "method":
            return use.member or (at_home and use.kind != "call")
        if definition.parent is None and (meant := self._resolved(use)):
            return any(found.path == definition.path for found in meant)
        if at_home:
            return not use.member or use.kind == "registration"
        return definition.parent is None and self._may_come_from(use, definition.path)

    def _resolved(self, use: Reference) -> list[Definition]:
        """Empty where the imports do not tell."""
        if use.kind == "import":
            here = (i for i in imports(use.path, self[use.path]) if (i.name, i.line) == (use.name, use.line))
            return [found for item in here for found in self._imported(item, use.name)]
        if not use.member:
            return self.meant_by(use.path, use.name)
        # A dotted path in a string needs no import.
        homes = self._modules_called(use.path, use.owner) or self._files_named(use.path, use.owner)
        return [found for home in homes for found in self._origins(home, use.name, frozenset())]

    def _may_come_from(self, use: Reference, home: str) -> bool:
        imported = imports(use.path, self[use.path])
        if use.member and use.kind != "import":
            words = {module_name(home), *PurePosixPath(home).parts[:-1]}
            return not _NO_MODULE.fullmatch(use.owner) and any(word in self[use.path] for word in words)
        browser_script = _family(use.path) == "javascript" and not imported
        return browser_script or any(item.name in (use.name, "*") for item in imported)

    def _by_alias(self, definition: Definition) -> Iterator[Reference]:
        name, home = definition.name, definition.path
        if definition.parent is not None:
            return
        is_default = _family(home) == "javascript" and default_export(home, self[home]) == name
        for path in self._holding(module_name(home) if is_default else name):
            for item in imports(path, self[path]):
                as_default = is_default and item.name == "default" and item.may_load(home)
                if as_default and not item.local:
                    yield Reference(path, name, item.line, "registration", test=is_test_path(path))
                elif as_default or (item.name == name != item.local and self._may_import(item, home)):
                    yield from references(path, self[path], item.local)
                    yield from self._passed_on(path, item.local)

    def _may_import(self, item: Import, home: str) -> bool:
        meant = self._imported(item, item.name)
        return not meant or any(found.path == home for found in meant)

    def _passed_on(self, front: str, alias: str) -> Iterator[Reference]:
        """Uses of an alias in the files that import it from the one that gave it."""
        for path in self._holding(alias):
            if any(item.name == alias and item.may_load(front) for item in imports(path, self[path])):
                yield from references(path, self[path], alias)

    def _by_prefix(self, definition: Definition) -> Iterator[Reference]:
        """Lookups such as `getattr(self, f"do_{verb}")`, which may find any name that begins so."""
        word, underscore, _ = definition.name.lstrip("_").partition("_")
        if not underscore or not definition.is_function or _family(definition.path) != "python":
            return
        prefix = definition.name[: definition.name.index(word) + len(word) + 1]
        lookup = re.compile(rf"""(getattr\(|globals\(\)).*["']{re.escape(prefix)}(\{{|%s|["']\s*\+)""")
        for path in self._holding(prefix):
            yield from (use._replace(kind="registration") for use in self._matches(path, prefix, lookup))

    def _matches(self, path: str, name: str, pattern: re.Pattern[str]) -> Iterator[Reference]:
        lines = self[path].split("\n") if pattern.search(self[path]) else []
        for number, line in enumerate(lines, 1):
            if name in line and pattern.search(line) and not line.lstrip().startswith(("#", "//", "<!--")):
                yield Reference(path, name, number, "config", True, is_test_path(path))


def _as_configured(definition: Definition, path: str) -> re.Pattern[str]:
    """Settings name code by a dotted path; templates and other languages by its bare name."""
    name = re.escape(definition.name)
    return re.compile(rf"\w[.:]{name}\b" if _SETTINGS.search(path) else rf"(?<![\w$]){name}\b")


def _family(path: str) -> str | None:
    language = language_of(path)
    return "javascript" if language == "typescript" else language
