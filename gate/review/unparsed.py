"""Comments and functions in languages that we cannot parse, as far as their lines give them away."""

import re
from collections.abc import Iterator, Sequence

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
_HEADER = re.compile(
    r"\s*(?:\w+\s+)*?(?:defp?|function|fun|func|fn|sub|proc)\s+(?:\w+[.:])?(\w+)"
    r"|\s*(\w+)\s*\(\)\s*(?:\{|$)"
    r"|\s*(?!(?:return|else|new|await|throw|case|if|while|for|puts|echo|print)\b)"
    r"(?:[\w:<>\[\],]+[\s*&]+)+(\w+)\s*\([^;]*\)\s*(?:const\s*)?\{"
)
_CLOSER = re.compile(r"\s*(end|\})\W*$")
_FILLER = re.compile(r"""\b(end|do|return|nil|null|NULL|true|false|0)\b|""|''|[\s{}\[\]();:]""")
_GIVES_UP = re.compile(r"not[\s_]*implemented|\bTODO\b", re.IGNORECASE)


def without_comments(path: str, text: str) -> str:
    style = next((style for suffixes, style in _COMMENT_STYLES if re.search(suffixes, path)), None)
    if style is None:
        return text
    strings = _STRING if style != _MARKUP else "(?!)"
    return re.sub(f"({strings})|{style}", lambda found: found[1] or re.sub(".", " ", found[0]), text)


def functions(path: str, code: Sequence[str]) -> Iterator[Definition]:
    for number, line in enumerate(code, 1):
        brace = " {" * ("".join(code[number : number + 1]).strip() == "{")
        header = _HEADER.match(line + brace) if len(line) < 300 else None
        if header is None:
            continue
        end = _last_line(code, number)
        opening = re.sub(r"^[^{;=]*", "", re.sub(r"\(.*?\)", "", line, count=1))
        steps = [step for step in (opening, *code[number:end]) if _FILLER.sub("", step)]
        parameters = re.findall(r"\$?\w+", line.partition("(")[2].partition(")")[0])
        if len(steps) == 1 and _FILLER.sub("", steps[0]) in parameters:
            steps = []
        unfinished = len(steps) == 1 and _GIVES_UP.search(steps[0])
        yield Definition(
            path=path,
            name=next(filter(None, header.groups())),
            kind="function",
            line=number,
            start_line=number,
            end_line=end,
            parent=None,
            decorators=(),
            bases=(),
            body="not_implemented" if unfinished else "real" if steps else "empty",
            abstract=False,
            test=False,
            made_by="",
            shape=hash("".join("".join(code[number - 1 : end]).split())),
        )


def is_prototype(line: str, name: str) -> bool:
    """It declares the function, as a C header does, and does not call it."""
    declares = rf"(?!(return|echo|print|puts|say|new|await)\b)([\w:<>]+[\s*&]+)+{re.escape(name)}\s*\(.*\);"
    return re.fullmatch(declares, line) is not None


def _last_line(code: Sequence[str], header: int) -> int:
    """By indentation: the body stands deeper than its header."""
    if re.search(r"(\}|\bend)\W*$", code[header - 1]):
        return header
    depth, last = _indent(code[header - 1]), header
    for number in range(header + 1, len(code) + 1):
        line = code[number - 1]
        if not line.strip():
            continue
        if _indent(line) <= depth and line.strip()[0] not in "{)":
            return number if _CLOSER.match(line) else last
        last = number
    return last


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
