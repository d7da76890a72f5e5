"""Taking a CI script apart into commands that can each stand on a line of a Makefile."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from gate.detect.workflows import Script

_PIECE = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$?\([^()]*\)|(?!&&|(?<!\S)#)[^;\n])+|#[^\n]*|&&""")
_OPENS = re.compile(r"(?:(?:then|do|else)\s+)?(?:if|for|while|until|case)\b|.*\{$")
_CLOSES = re.compile(r"(?:fi|done|esac)\b|\}")
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?.*?^\s*\1$", re.DOTALL | re.MULTILINE)
_ASSIGNMENT = re.compile(r"(?:export\s+)?(\w+)=('[^']*'|\"[^\"]*\"|\$\([^()]*\)|\S*)")
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)(:?-)?")
_ALWAYS_SET = {"HOME", "PATH", "PWD", "USER", "TMPDIR"}
# Addresses and credentials are CI's own. These change what a check does.
_SHAPES_A_CHECK = re.compile(
    r"(?:PYTHON|MYPY)PATH|PYTHONWARNINGS|DJANGO_SETTINGS_MODULE|NODE_OPTIONS|(?:RUST|RUSTDOC|GO)FLAGS|CGO_ENABLED"
    r"|TZ|TESTING|(?:APP|NODE|RAILS|MIX|FLASK|DJANGO)_ENV"
)
# It exits 0 whatever it finds, so scripts test its output, each in another way.
_GOFMT = re.compile(r"\$\(gofmt(?: -s)? -l[^()$]*\)")
_WORKSPACE = re.compile(r"\$\{\{\s*github\.workspace\s*\}\}|\$\{?GITHUB_WORKSPACE\}?")


class Command(NamedTuple):
    text: str
    folder: str
    variables: dict[str, str]
    portable: bool
    """False where it needs something that only CI has or has started, or is part of a loop or a condition."""


def commands_of(script: Script) -> Iterator[Command]:
    folders, depth, has_server = [_moved(".", script.folder)], 0, False
    known = {name: shlex.quote(str(v)) for name, v in script.env.items() if "$" not in str(v)}
    source = _HEREDOC.sub("<<", re.sub(r"[ \t]*\\\n\s*", " ", script.text))
    for piece in _PIECE.findall(source):
        text = piece.strip()
        depth += bool(_OPENS.match(text)) - bool(_CLOSES.match(text))
        if not text or text.startswith(("#", "&&")):
            continue
        if listing := _GOFMT.search(text):
            yield Command(f'test -z "{listing[0]}"', folders[-1], {}, "$" not in folders[-1])
        elif not depth and (inner := re.fullmatch(r"\((.*)\)", text, re.DOTALL)):
            yield from commands_of(script._replace(text=inner[1], folder=folders[-1]))
        elif text in ("popd", "cd -"):
            folders = folders[:-1] or folders
        elif not depth and (moved := re.fullmatch(r"(?:cd|pushd)\s+(['\"]?)([^'\"]+)\1", text)):
            folders.append(_moved(folders[-1], moved[2]))
        elif assigned := _ASSIGNMENT.fullmatch(text):
            if not set(_needed(assigned[2])) - {assigned[1]} and "${{" not in text:
                known[assigned[1]] = assigned[2]
        else:
            needed = _needed(text)
            variables = {n: v for n, v in known.items() if n in needed or _SHAPES_A_CHECK.fullmatch(n)}
            has_server |= text.endswith("&")
            is_tied = depth or has_server or "$" in folders[-1] or set(needed) - known.keys()
            text = re.sub(r"^(?:then|do|else)\s+", "", text)
            yield Command(text, folders[-1], variables, not is_tied and _stands_alone(text))


def _moved(folder: str, to: str) -> str:
    if top := _WORKSPACE.match(to):
        folder, to = ".", "." + to[top.end() :]
    return posixpath.normpath(posixpath.join(folder, to))


def _needed(text: str) -> list[str]:
    unquoted = re.sub(r"""("(?:\\.|[^"\\])*")|'[^']*'""", lambda found: found[1] or "", text)
    return [name for name, default in _VARIABLE.findall(unquoted) if not default and name not in _ALWAYS_SET]


def _stands_alone(text: str) -> bool:
    return not re.search(r"\$\{\{|<<|\n|\|\|\s*(?:true|:|echo|exit 0)|--exit-zero", text)
