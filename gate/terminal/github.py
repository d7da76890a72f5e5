"""GitHub Actions reads commands from whatever a step prints. Only our own annotations may be one."""

import io
import re
from collections.abc import Callable, Sequence

from gate.system.errors import Problem
from gate.terminal.text import printable

# What the runner shows of each level, per step.
_MOST_ANNOTATIONS = 10
_COMMAND_START = re.compile(r"(?:^|(?<=\r))([^\S\r\n]*):(?=:)", re.MULTILINE)


def defused(text: str) -> str:
    """A command is `::` at the start of a line, or `##[` anywhere. JSON keeps its value through this."""
    return _COMMAND_START.sub(r"\1\\u003a", text).replace("##[", r"#\u0023[")


class DefusedStream(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(defused(text))
        return len(text)

    def issue(self, command: str) -> None:
        super().write(f"{command}\n")
        self.flush()


def annotations(
    level: str, problems: Sequence[tuple[Problem, str]], path_in_repo: Callable[[str], str]
) -> list[str]:
    """Each problem comes with the guard that found it, if one did."""
    commands = []
    for problem, guard in problems[:_MOST_ANNOTATIONS]:
        properties = {
            "file": problem.file and path_in_repo(problem.file),
            "line": problem.file and problem.line,
            "title": f"gate verify ({guard})" if guard else "gate verify",
        }
        listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items() if value)
        message = f"{problem.error}\nWHY {problem.why}\nFIX {problem.fix}"
        commands.append(f"::{level} {listed}::{_data(message)}")
    return commands


def _data(text: str) -> str:
    return defused(printable(text)).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
