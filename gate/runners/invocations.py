"""What a command's text shows: which programs it calls, and which of them are test runners."""

import re
import shlex
from functools import lru_cache
from typing import NamedTuple

# These start nothing else, so whatever they print or write is no test report.
_PLAIN = re.compile(
    r":|\[\[?|cat|cd|cmp|cp|curl|cut|date|diff|echo|exit|false|git|grep|head|jq|ls|mkdir|mv|printf|psql|pwd"
    r"|rg|rm|seq|set|sleep|sort|stat|tail|tee|test|touch|tr|true|uniq|wc|wget|which|yes"
)
_KEYWORD = re.compile(r"[!{}]|if|then|elif|else|fi|while|until|do|done|time|exec|env")
_LAUNCHER = re.compile(r"bunx|gate|hatch|npx|pdm|pipenv|pnpm|poetry|timeout|uvx?|xvfb-run|yarn")
_BY_NAME = {"pytest": "pytest", "py.test": "pytest", "jest": "jest", "vitest": "vitest", "mocha": "mocha"}
_BY_WORD = {
    ("go", "test"): "go test",
    ("cargo", "test"): "cargo test",
    ("node", "--test"): "node --test",
    ("playwright", "test"): "playwright",
}
_PYTHON = re.compile(r"(python|pypy)[\d.]*$")
_ASSIGNMENT = re.compile(r"\w+=")
_SHELL_SYNTAX = re.compile(r"""[\\'"`;&|()<>\n#]""")
_HIDES_OUTPUT = re.compile(r">(?!&)|(?<!\|)\|(?!\||&?\s*tee\b)")


class Invocation(NamedTuple):
    words: tuple[str, ...]
    """The program and its arguments, without leading assignments."""

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]

    @property
    def is_python(self) -> bool:
        return bool(_PYTHON.match(self.program))

    @property
    def runner(self) -> str | None:
        program, arguments = self.program, self.words[1:]
        if self.is_python or program == "coverage":
            module = next(iter(arguments[arguments.index("-m") + 1 :]), "") if "-m" in arguments[:6] else ""
            return module if module in ("pytest", "unittest") else None
        if _LAUNCHER.fullmatch(program):
            if {"add", "install", "pip", "show", "why"} & set(arguments[:2]):
                return None
            inner = (Invocation(arguments[n:]).runner for n in range(min(len(arguments), 6)))
            return next(filter(None, inner), None)
        words = arguments if program == "node" else [word for word in arguments if word[:1] != "+"][:1]
        return _BY_NAME.get(program) or next(filter(None, (_BY_WORD.get((program, w)) for w in words)), None)


@lru_cache(maxsize=256)
def invocations(command: str) -> tuple[Invocation, ...]:
    found = []
    for words in _simple_commands(command):
        while words and (_KEYWORD.fullmatch(words[0]) or _ASSIGNMENT.match(words[0])):
            del words[0]
        if words:
            found.append(Invocation(tuple(words)))
    return tuple(found)


def is_plain(command: str) -> bool:
    """Whether it is certain to start no test runner."""
    if "$(" in command or "`" in command:
        return False
    return all(_PLAIN.fullmatch(call.words[0]) for call in invocations(command))


def named_runners(command: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (call.runner for call in invocations(command)))))


def hides_output(command: str) -> bool:
    return bool(_HIDES_OUTPUT.search(re.sub(r"""'[^']*'|"[^"]*\"""", "", command)))


def _simple_commands(command: str) -> list[list[str]]:
    if not _SHELL_SYNTAX.search(command):
        return [command.split()]
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    redirected = False
    try:
        for token in lexer:
            operator = bool(token) and not token.strip(";&|()<>\n")
            if operator and "(" not in token and ("<" in token or ">" in token):
                redirected = True
                if commands[-1][-1:] in (["1"], ["2"]):
                    commands[-1].pop()
            elif operator:
                commands.append([])
            elif redirected:
                redirected = False
            else:
                commands[-1].append(token)
    except ValueError:
        return [["bash", "-c", command]]
    return commands
