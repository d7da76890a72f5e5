"""Which references, across a repository, may mean one definition or one file."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from gate.syntax.definitions import Definition, definitions
from gate.syntax.imports import default_export, imports, module_name
from gate.syntax.languages import is_test_path, is_unread_code, is_vendored, language_of
from gate.syntax.references import Reference, references

_TEMPLATE = re.compile(r"\.(html?|jinja2?|j2|tmpl|gohtml|ejs|hbs|vue|svelte|astro|mdx|jsp|fxml)$")
_SETTINGS = re.compile(
    r"\.(toml|ya?ml|ini|cfg|xml|properties|tf|service|mk)$"
    r"|(^|/)((package|manifest|function|vercel)\.json|Makefile|Procfile|Dockerfile[^/]*)$"
)
_PACKAGE_FRONT = re.compile(r"^((src|lib)/)?index\.[cm]?[jt]s$|(^|/)src/lib\.rs$|^(src/)?\w+/__init__\.py$")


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

    def references_to_file(self, path: str) -> Iterator[Reference]:
        name = module_name(path)
        # By file name, or as a part of a dotted path such as `shop.jobs:run`.
        word = re.escape(name)
        named = re.compile(
            rf"\b{re.escape(PurePosixPath(path).name)}\b|\w[./]{word}\b|\b{word}:\w|-m {word}\b"
        )
        for other in self._holding(name):
            if other == path:
                continue
            if language_of(other) is None:
                yield from self._matches(other, name, named)
                continue
            for item in imports(other, self[other]):
                if item.may_load(path):
                    yield Reference(other, name, item.line, "import")
            quoted = re.compile(rf"""["'][\w./]*[./]{word}(\.\w+|:\w+)?["']""")
            yield from self._matches(other, name, quoted)

    def computed_imports(self, path: str) -> Iterator[Reference]:
        """Imports such as `import_module(f"app.plugins.{name}")`, which may load any file of its folder."""
        folder = PurePosixPath(path).parent.name
        computed = re.compile(rf"(require|import\w*|glob)\([^)]*\b{re.escape(folder)}[./](\$?\{{|\*|.\s*\+)")
        for other in self._holding(folder) if folder else ():
            if _family(other) == _family(path):
                yield from (link for link in self._matches(other, folder, computed) if not link.test)

    def publishes(self, reference: Reference) -> bool:
        """A re-export from the front of a library, whose callers live elsewhere."""
        if not _PACKAGE_FRONT.search(reference.path):
            return False
        line = self[reference.path].split("\n")[reference.line - 1]
        return reference.kind == "export" or line.startswith("pub use")

    def _holding(self, word: str) -> list[str]:
        if word not in self._holders:
            whole = re.compile(rf"{re.escape(word)}(?!\w)(?<!\w{re.escape(word)})")
            self._holders[word] = [
                path for path in self._paths if word in self[path] and whole.search(self[path])
            ]
        return self._holders[word]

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
        if at_home:
            return not use.member or use.kind == "registration"
        if definition.parent is not None:
            return False
        imported = imports(use.path, self[use.path])
        if use.member and use.kind != "import":
            homes = {module_name(definition.path), *PurePosixPath(definition.path).parts[:-1]}
            return any(word in self[use.path] for word in homes)
        named = [item for item in imported if item.name == use.name]
        if named:
            # Where two files define the name, the import says which one is meant.
            rivals = [d.path for d in self.defined(use.name) if d.path != definition.path and not d.parent]
            from_rival = any(_from(item.module, rival) for item in named for rival in rivals)
            return not from_rival or any(_from(item.module, definition.path) for item in named)
        if any(d.name == use.name and not d.parent for d in definitions(use.path, self[use.path])):
            return False
        browser_script = _family(use.path) == "javascript" and not imported
        return browser_script or any(item.name == "*" for item in imported)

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
                elif as_default or (item.name == name and item.local != name):
                    yield from references(path, self[path], item.local)
                    yield from self._passed_on(path, item.local)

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


def _from(module: str, path: str) -> bool:
    return module_name(path) in re.split(r"[./]", module)


def _family(path: str) -> str | None:
    language = language_of(path)
    return "javascript" if language == "typescript" else language
