"""What went wrong, in the one shape every failure is told in, and the exit code it earns."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

APP_LOG_HEADING = "--- the app's log ---"
"""In a problem's tail, between the command's last lines and the app's."""


class Exit(IntEnum):
    OK = 0
    NOT_PROVEN = 1
    BAD_REQUEST = 2
    BROKEN_ENVIRONMENT = 3
    BUG = 70
    STILL_RUNNING = 75
    INTERRUPTED = 130


class Violation(NamedTuple):
    """What is wrong at one place of a document, before its line is known."""

    path: tuple[str | int, ...]
    error: str
    fix: str


@dataclass(frozen=True, slots=True)
class Problem:
    """What happened, why the rule exists, and the next step."""

    error: str
    why: str
    fix: str
    file: str | None = None
    line: int | None = None
    tail: str = ""
    log: str | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""

    @property
    def headline(self) -> str:
        return f"{self.place}: {self.error}" if self.place else self.error


class GateError(Exception):
    """An expected failure: reported without a traceback."""

    exit_code = Exit.NOT_PROVEN

    def __init__(
        self,
        error: str,
        *,
        why: str,
        fix: str,
        file: str | None = None,
        line: int | None = None,
        tail: str = "",
        log: str | None = None,
    ) -> None:
        self.problem = Problem(error, why, fix, file, line, tail, log)
        super().__init__(self.problem.headline)

    @classmethod
    def of(cls, problem: Problem) -> Self:
        error = cls(problem.headline, why=problem.why, fix=problem.fix)
        error.problem = problem
        return error


class BadRequest(GateError):
    """Bad usage or a bad file. Nothing is recorded."""

    exit_code = Exit.BAD_REQUEST


class BrokenEnvironment(GateError):
    """The machine failed, so there is no verdict on the work."""

    exit_code = Exit.BROKEN_ENVIRONMENT


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Not an Exception, so that no handler on the way up swallows it."""
