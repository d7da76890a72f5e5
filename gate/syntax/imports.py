"""What a Python or JavaScript file imports, and under which local names."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from ast_grep_py import SgNode

from gate.syntax.references import is_require
from gate.syntax.tree import Tree, arguments, callee, field_text, first_line, parse, parts, string_value, walk


class Import(NamedTuple):
    module: str
    """As written."""
    name: str
    """What is taken from it: a name, `*`, `default`, or nothing for the module itself."""
    local: str
    """The name that it goes by in the importing file, if any."""
    line: int
    importer: str = ""

    def may_load(self, path: str) -> bool:
        """As the module, or as what Python takes from a package."""
        as_submodule = self.importer.endswith(".py") and names_file(self.importer, self.dotted, path)
        return as_submodule or names_file(self.importer, self.module, path)

    @property
    def dotted(self) -> str:
        """In Python, the module and what is taken from it."""
        joint = "." if self.name and not self.module.endswith(".") else ""
        return self.module + joint + self.name


def names_file(importer: str, module: str, path: str) -> bool:
    """A relative name is exact. Search paths and aliases hide how any other begins, so its end decides."""
    if importer.endswith(".py"):
        dots = len(module) - len(module.lstrip("."))
        module = ("./" if dots else "") + "../" * (dots - 1) + module[dots:].replace(".", "/")
    elif not module.startswith("."):
        module = module.partition("/")[2] or module.lstrip("@#~$")
    file = _without_suffix(path)
    if module.startswith("."):
        return (
            _without_suffix(posixpath.normpath(posixpath.join(posixpath.dirname(importer), module))) == file
        )
    module = _without_suffix(module)
    return f"/{file}".endswith(f"/{module}") or ("/" in file and module.endswith(f"/{file}"))


def _without_suffix(path: str) -> str:
    """A folder stands for its front file."""
    return re.sub(r"(^|/)(__init__|index|mod)$", "", re.sub(r"\.(pyi?|rs|[cm]?[jt]sx?)$", "", path)) or "."


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index", "mod") and file.parent.name else file.stem


@lru_cache(maxsize=1024)
def imports(path: str, text: str) -> tuple[Import, ...]:
    tree = parse(path, text)
    if tree is None:
        return ()
    readers = {"python": _python, "js": _javascript, "rust": _rust}
    found = readers[tree.family](tree) if tree.family in readers else ()
    return tuple(item._replace(importer=path) for item in found)


def default_export(path: str, text: str) -> str | None:
    """The name of what a JavaScript module exports as itself."""
    tree = parse(path, text)
    for node in tree.all("export_statement", "assignment_expression") if tree else ():
        if field_text(node, "left") == "module.exports" or any(
            c.kind() == "default" for c in node.children()
        ):
            value = parts(node)[-1]
            return field_text(value, "name") or value.text()
    return None


def _python(tree: Tree) -> Iterator[Import]:
    for node in tree.all("import_statement", "import_from_statement"):
        source = field_text(node, "module_name")
        for item in parts(node)[1:] if source else parts(node):
            name, alias = field_text(item, "name") or item.text(), field_text(item, "alias")
            if source:
                yield Import(source, name, alias or name, first_line(item))
            else:
                yield Import(name, "", alias or name.partition(".")[0], first_line(item))


def _javascript(tree: Tree) -> Iterator[Import]:
    for node in tree.all("import_statement", "export_statement"):
        if (source := string_value(node.field("source"))) is None:
            continue
        bound = [found for part in walk(node) if (found := _specifier(source, part))]
        yield from bound or [Import(source, "*" if "*" in node.text() else "", "", first_line(node))]
    for call in tree.all("call_expression"):
        if callee(call) in ("require", "import") and arguments(call):
            yield from _required(string_value(arguments(call)[0]) or "", call)


def _specifier(source: str, node: SgNode) -> Import | None:
    if node.kind() in ("import_specifier", "export_specifier"):
        name = field_text(node, "name")
        return Import(source, name, field_text(node, "alias") or name, first_line(node))
    name = {"import_clause": "default", "namespace_import": ""}.get(node.kind(), "?")
    local = next((part.text() for part in parts(node) if part.kind() == "identifier"), None)
    return Import(source, name, local, first_line(node)) if local and name != "?" else None


def _required(source: str, call: SgNode) -> Iterator[Import]:
    binding = next((outer for outer in call.ancestors()[:3] if is_require(outer.field("value"))), None)
    target = binding.field("name") if binding else None
    if binding is None or target is None:
        yield Import(source, "default", "", first_line(call))
    elif target.kind() == "identifier":
        name = field_text(binding.field("value"), "property") or "default"
        yield Import(source, name, target.text(), first_line(call))
    else:
        for item in parts(target):
            name = field_text(item, "key") or item.text()
            yield Import(source, name, field_text(item, "value") or name, first_line(item))


def _rust(tree: Tree) -> Iterator[Import]:
    for node in tree.all("use_as_clause"):
        module, _, name = field_text(node, "path").rpartition("::")
        yield Import(module.rpartition("::")[2], name, field_text(node, "alias"), first_line(node))
