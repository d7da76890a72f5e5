"""Telling a call of `gate approve` from a mention of it.

This is a courtesy that saves the agent a turn, not a defence: a script can hide any call.
"""

import re
import shlex

_HEREDOC = re.compile(r"(<<-?[ \t]*['\"]?(\w+)['\"]?[^\n]*\n).*?^[ \t]*\2[ \t]*$", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*) | (?P<end>[;&|()`\n]) | (?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s;&|()`'"\\])+)""",
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\w+=")
_KEYWORDS = frozenset("if then else elif do while until ! {".split())
_WRAPPERS = frozenset(
    "env sudo exec command time timeout nohup nice setsid xargs unbuffer uv uvx pipx poetry pdm hatch".split()
)
_SHELLS = frozenset("sh bash zsh dash script eval pwsh powershell".split())
_GATE_OPTIONS_WITH_VALUE = ("-C", "--list")


def calls_approve(script: str) -> bool:
    return any(map(_is_approval, _simple_commands(script)))


def _simple_commands(script: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for token in _TOKEN.finditer(_HEREDOC.sub(r"\1", script).replace("\\\n", " ")):
        if token["end"]:
            commands.append([])
        elif token["word"]:
            commands[-1] += shlex.split(token["word"])
    return commands


def _is_approval(words: list[str]) -> bool:
    while words and (words[0] in _KEYWORDS or _ASSIGNMENT.match(words[0])):
        words = words[1:]
    if not words:
        return False
    program, rest = _program(words[0]), words[1:]
    if program == "gate":
        return _gate_approves(rest)
    if program.startswith("python"):
        return "-m" in rest[:3] and _is_approval(rest[rest.index("-m") + 1 :])
    if program in _SHELLS and any(calls_approve(word) for word in rest if "approve" in word):
        return True
    if program in _WRAPPERS or program in _SHELLS:
        inner = (n for n, word in enumerate(rest) if _program(word) in ("gate", *_SHELLS))
        return any(_is_approval(rest[n:]) for n in inner)
    return False


def _gate_approves(arguments: list[str]) -> bool:
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in _GATE_OPTIONS_WITH_VALUE else 1 :]
    if arguments[:1] == ["exec"]:
        return _is_approval([word for word in arguments[1:] if word != "--"])
    return arguments[:1] == ["approve"] and not {"-h", "--help"}.intersection(arguments)


def _program(word: str) -> str:
    return word.rpartition("/")[2]
