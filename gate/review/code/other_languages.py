"""Comments and functions in the languages that the guards do not read."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from ast_grep_py import SgNode, SgRoot

from gate.syntax.definitions import Definition

_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_HASH = r"(?<!\S)#(?![!{\[]).*"
_SLASHES = r"(?<![:\w])//.*|(?<![\w/*.])/\*[\s\S]*?\*/"
_MARKUP = r"<!--[\s\S]*?-->"
_COMMENT_STYLES = (
    (r"\.rb$", rf"{_HASH}|(?ms:^=begin\b.*?^=end\b)"),
    (r"\.(sh|bash|zsh|ps1|p[lm]|[rR]|jl|nim|exs?|ya?ml|toml|ini|cfg|conf|tf|mk|properties)$", _HASH),
    (r"(^|/)(Makefile|Dockerfile[^/]*|Procfile)$", _HASH),
    (r"\.php$", f"{_HASH}|{_SLASHES}"),
    (r"\.(c|h|cc|cpp|cxx|hpp|cs|kts?|scala|groovy|swift|mm?|dart|zig|sol|s?css|less|proto)$", _SLASHES),
    (r"\.(sql|lua|hs)$", r"(?<!\S)--.*"),
    (r"\.(vue|svelte|astro)$", f"{_MARKUP}|{_SLASHES}"),
    (r"\.(html?|xml|svg|md|mdx|jinja2?|j2)$", _MARKUP),
)
_GRAMMARS = {
    "bash": "sh bash zsh",
    "c": "c",
    "cpp": "h cc cpp cxx hpp",
    "csharp": "cs",
    "dart": "dart",
    "elixir": "ex exs",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php",
    "ruby": "rb",
    "scala": "scala",
    "solidity": "sol",
    "swift": "swift",
}
_FUNCTIONS = {
    "function_definition",
    "function_declaration",
    "method_declaration",
    "method",
    "singleton_method",
}
_BODIES = {"function_body", "do_block"}
_FILLER = re.compile(r"""\b(end|do|return|nil|null|NULL|true|false|0)\b|""|''|[\s{}\[\]();:]""")
_GIVES_UP = re.compile(r"not[\s_]*implemented|\bTODO\b", re.IGNORECASE)


def without_comments(path: str, text: str) -> str:
    style = next((style for suffixes, style in _COMMENT_STYLES if re.search(suffixes, path)), None)
    if style is None:
        return text
    strings = _STRING if style != _MARKUP else "(?!)"
    return re.sub(f"({strings})|{style}", lambda found: found[1] or re.sub(".", " ", found[0]), text)


def functions(path: str, code: Sequence[str]) -> Iterator[Definition]:
    """`code` is the file's lines without comments. Yields nothing where ast-grep has no grammar."""
    suffix = path.rpartition(".")[2]
    grammar = next((name for name, suffixes in _GRAMMARS.items() if suffix in suffixes.split()), None)
    if grammar is None:
        return
    for node in SgRoot("\n".join(code), grammar).root().find_all(regex=r"\w"):
        if _is_function(node) and (definition := _definition(path, node)):
            yield definition


def _is_function(node: SgNode) -> bool:
    target = node.field("target") if node.kind() == "call" else None
    return node.kind() in _FUNCTIONS or (target is not None and target.text() in ("def", "defp"))


def _definition(path: str, node: SgNode) -> Definition | None:
    block = node.field("body") or next((each for each in node.children() if each.kind() in _BODIES), None)
    text, named = node.text(), node.field("name")
    if block is None and not text.endswith("end"):
        return None  # Only declared.
    header = text[: block.range().start.index - node.range().start.index] if block else text
    name = (
        re.search(r"(\w+)\W*$", named.text())
        if named
        else re.search(r"(?<![@\w])(\w+)[?!]?\s*(\(|$)", header)
    )
    if name is None:
        return None
    line = (named or node.field("declarator") or node).range().start.line + 1
    return Definition(
        path=path,
        name=name[1],
        kind="function",
        line=line,
        start_line=line,
        end_line=node.range().end.line + 1,
        parent=None,
        decorators=(),
        bases=(),
        body=_body(header, block.text() if block else ""),
        abstract=False,
        test=False,
        made_by="",
        shape=hash("".join(text.split())),
    )


def _body(header: str, text: str) -> Literal["not_implemented", "real", "empty"]:
    steps = [step for step in text.split("\n") if _FILLER.sub("", step)]
    if len(steps) != 1:
        return "real" if steps else "empty"
    if _FILLER.sub("", steps[0]) in re.findall(r"\$?\w+", header.partition("(")[2].partition(")")[0]):
        return "empty"
    return "not_implemented" if _GIVES_UP.search(steps[0]) else "real"


def is_prototype(line: str, name: str) -> bool:
    """It declares the function, as a C header does, and does not call it."""
    declares = rf"(?!(return|echo|print|puts|say|new|await)\b)([\w:<>]+[\s*&]+)+{re.escape(name)}\s*\(.*\);"
    return re.fullmatch(declares, line) is not None
