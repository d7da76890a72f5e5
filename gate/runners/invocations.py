"""What a command's text shows: which programs it calls, and which of them are test runners."""

import re
from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

from gate.syntax.shell import parse_shell, walk

# These start nothing else, so whatever they print or write is no test report.
_PLAIN = re.compile(
    r":|\[\[?|cat|cd|cmp|cp|curl|cut|date|diff|echo|exit|false|git|grep|head|jq|ls|mkdir|mv|printf|psql|pwd"
    r"|rg|rm|seq|set|sleep|sort|stat|tail|tee|test|touch|tr|true|uniq|wc|wget|which|yes"
)
_PRELUDE = re.compile(r"time|exec|env|\w+=.*", re.DOTALL)
_LAUNCHER = re.compile(r"bunx|gate|hatch|npx|pdm|pipenv|pnpm|poetry|timeout|uvx?|xvfb-run|yarn")
_BY_NAME = {"pytest": "pytest", "py.test": "pytest", "jest": "jest", "vitest": "vitest", "mocha": "mocha"}
_BY_WORD = {
    ("go", "test"): "go test",
    ("cargo", "test"): "cargo test",
    ("node", "--test"): "node --test",
    ("playwright", "test"): "playwright",
}
_PYTHON = re.compile(r"(python|pypy)[\d.]*$")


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
    calls = (tuple(dropwhile(_PRELUDE.fullmatch, call.words)) for call in parse_shell(command).commands)
    return tuple(Invocation(words) for words in calls if words)


def is_plain(command: str) -> bool:
    """Whether it is certain to start no test runner."""
    if "$(" in command or "`" in command:
        return False
    programs = (call.words[0] for call in invocations(command))
    return parse_shell(command).is_understood and all(map(_PLAIN.fullmatch, programs))


def named_runners(command: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (call.runner for call in invocations(command)))))


def hides_output(command: str) -> bool:
    """Whether any output goes to a file, a variable or a pipe other than `tee`, and not to the log."""
    for pipeline in walk(parse_shell(command).pipelines):
        if any(stage.words[:1] != ("tee",) for stage in pipeline.stages[1:]):
            return True
        for stage in pipeline.stages:
            if stage.substitutions or any(r.operator.endswith((">", ">|")) for r in stage.redirects):
                return True
    return False
