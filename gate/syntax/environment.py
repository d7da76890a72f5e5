"""The environment variables that a file reads by name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from gate.syntax.definitions import is_inline_test
from gate.syntax.imports import imports
from gate.syntax.tree import (
    CALLS,
    Tree,
    arguments,
    callee,
    contains,
    field_text,
    first_line,
    parse,
    parts,
    string_value,
)

_TABLE = r"(os\.)?environb?|process\.env|import\.meta\.env|Bun\.env|Deno\.env|System\.getenv\(\)"
_READER = (
    r"(\w+\.)?getenv|os\.(Getenv|LookupEnv)|((std::)?env|dotenvy?)::var(_os)?|(option_)?env!"
    # A project's own wrapper: `require_env`, `mustGetEnv`, `envOr`.
    r"|(\w+\.)?_?(?i:(get|read|require|required|must|mustget|optional)_?env\w*|env_?(or\w*|var|int|bool|str))"
)
_SETTINGS_LIBRARIES = {"decouple": r"config", "environ": r"env(\.\w+)?", "environs": r"env(\.\w+)?"}
_IN_MACRO = re.compile(r"""\benv(?:::var(?:_os)?|!)\(\s*"(\w+)"\s*[,)]""")
_NAME = re.compile(r"[A-Za-z_]\w*")
_BINDINGS = ("assignment", "variable_declarator", "const_spec", "const_item")
_WRITES = ("assignment", "assignment_expression")


class EnvRead(NamedTuple):
    name: str
    line: int


def env_reads(path: str, text: str) -> list[EnvRead]:
    """Setting a variable is not reading it, and a name computed at run time cannot be seen."""
    tree = parse(path, text) if re.search(r"(?i)env|decouple|BaseSettings", text) else None
    if tree is None:
        return []
    table, reader = _spellings(tree, path, text)
    found = [
        *_calls(tree, table, reader),
        *_lookups(tree, table),
        *_destructured(tree, table),
        *_declared(tree),
    ]
    reads = {
        EnvRead(name, first_line(node))
        for name, node in found
        if name and _NAME.fullmatch(name) and not (tree.family == "rust" and is_inline_test(node))
    }
    return sorted(reads, key=lambda read: (read.line, read.name))


def _spellings(tree: Tree, path: str, text: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What this file calls the table of variables, and the functions that read one."""
    tables, readers = [_TABLE], [_READER]
    for item in imports(path, text):
        local, source = re.escape(item.local), (item.module.removeprefix("node:"), item.name)
        if source in (("os", "environ"), ("process", "env")):
            tables.append(local)
        elif source == ("os", ""):
            tables.append(rf"{local}\.environ")
        elif source == ("os", "getenv"):
            readers.append(local)
        elif item.module in _SETTINGS_LIBRARIES:
            readers.append(_SETTINGS_LIBRARIES[item.module])
    tables += [re.escape(name) for name, value in _bindings(tree) if re.fullmatch(_TABLE, value.text())]
    return re.compile("|".join(tables)), re.compile("|".join(readers))


def _bindings(tree: Tree) -> Iterator[tuple[str, SgNode]]:
    for node in tree.all(*_BINDINGS):
        value = node.field("right") or node.field("value")
        if value:
            value = parts(value)[0] if value.kind() == "expression_list" else value
            yield field_text(node, "left") or field_text(node, "name"), value


def _key(tree: Tree, node: SgNode | None) -> str | None:
    """A string, or a name that stands for one."""
    if node and node.kind() == "keyword_argument":
        node = node.field("value")
    if node and node.kind() == "identifier":
        values = [value for name, value in _bindings(tree) if name == node.text()]
        node = values[0] if len(values) == 1 else None
    return string_value(node)


def _calls(
    tree: Tree, table: re.Pattern[str], reader: re.Pattern[str]
) -> Iterator[tuple[str | None, SgNode]]:
    for call in tree.all(*CALLS):
        name = callee(call)
        owner, _, method = name.rpartition(".")
        is_lookup = method in ("get", "pop", "getOrDefault") and table.fullmatch(owner.removesuffix("?"))
        if (is_lookup or reader.fullmatch(name)) and arguments(call):
            key = _key(tree, arguments(call)[0])
            # `get_environment("staging")` only looks like a wrapper.
            if key and (is_lookup or key.isupper() or name.lower().endswith(("getenv", "::var"))):
                yield key, call
        elif call.kind() == "macro_invocation":
            yield from ((key, call) for key in _IN_MACRO.findall(parts(call)[-1].text()))


def _lookups(tree: Tree, table: re.Pattern[str]) -> Iterator[tuple[str | None, SgNode]]:
    for node in tree.all("subscript", "subscript_expression", "member_expression"):
        owner, key, parent = parts(node)[0], parts(node)[-1], node.ancestors()[0]
        if not table.fullmatch(owner.text()) or re.match(r"del(ete)?\s", parent.text()):
            continue
        if parent.kind() in _WRITES and contains(parent.field("left"), node):
            continue
        if node.kind() != "member_expression":
            yield _key(tree, key), node
        elif not contains(parent.field("function"), node):
            yield key.text(), node
    for node in tree.all("comparison_operator"):
        if table.fullmatch(parts(node)[-1].text()):
            yield _key(tree, parts(node)[0]), node


def _destructured(tree: Tree, table: re.Pattern[str]) -> Iterator[tuple[str | None, SgNode]]:
    for pattern in tree.all("object_pattern"):
        if table.fullmatch(field_text(pattern.parent(), "value")):
            for item in parts(pattern):
                yield field_text(item, "key") or field_text(item, "left") or item.text(), item


def _declared(tree: Tree) -> Iterator[tuple[str | None, SgNode]]:
    """Go's `env:"NAME"` field tags, and the fields of pydantic's settings classes."""
    for field in tree.all("field_declaration"):
        if tag := re.search(r'\benv(?:config)?:"(\w+)', field_text(field, "tag")):
            yield tag[1], field
    for settings in tree.all("class_definition"):
        if "BaseSettings" not in field_text(settings, "superclasses"):
            continue
        prefix = re.search(r"""env_prefix\W+?["'](\w*)""", settings.text())
        for statement in parts(settings.field("body")):
            if declared := re.match(r"(?!model_config|_)(\w+)\s*:(?!\s*ClassVar)", statement.text()):
                alias = re.search(r"""(?:alias|env)=["'](\w+)""", statement.text())
                yield alias[1] if alias else ((prefix[1] if prefix else "") + declared[1]).upper(), statement
