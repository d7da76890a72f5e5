"""The one error boundary: whatever goes wrong leaves as ERROR / WHY / FIX and the right exit code."""

import errno
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from gate.cli.invocation import print_json
from gate.system import interrupts
from gate.system.errors import Exit, GateError, Interrupted, Problem
from gate.terminal.text import Style, problem_lines, say_aside

_MACHINE_FAULTS = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EROFS,
    errno.EACCES,
    errno.EPERM,
    errno.ENOTDIR,
    errno.ENAMETOOLONG,
    errno.E2BIG,
    errno.EEXIST,
    errno.ELOOP,
    errno.EIO,
    errno.EMFILE,
    errno.ENOMEM,
    errno.ENFILE,
    errno.EAGAIN,
    errno.EISDIR,
    errno.EBUSY,
    errno.ESTALE,
)


def guarded(arguments: list[str], command: str | None, action: Callable[[], int]) -> int:
    _fill_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _defuse_output()
    interrupts.install()
    try:
        return action()
    except GateError as error:
        code, problem = error.exit_code, error.problem
    except (Interrupted, KeyboardInterrupt):
        code = Exit.INTERRUPTED
        problem = Problem(
            "interrupted", "A run that did not finish proves nothing.", "Run the command again."
        )
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        code, problem = _unexpected(error)
    _report(arguments, command, code, problem)
    return code


def _fill_closed_streams() -> None:
    """As after `2>&-`. Otherwise the next file to be opened would get the stream's number, and its text."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115


def _defuse_output() -> None:
    from gate.terminal.github import DefusedStream

    sys.stdout, sys.stderr = (
        DefusedStream(stream.buffer, stream.encoding, stream.errors, line_buffering=True)
        for stream in (sys.stdout, sys.stderr)
    )


def _unexpected(error: Exception) -> tuple[Exit, Problem]:
    if isinstance(error, OSError) and error.errno in _MACHINE_FAULTS:
        return Exit.BROKEN_ENVIRONMENT, Problem(
            f"{error.strerror}: {error.filename}" if error.filename else str(error.strerror),
            "The gate could not do its own work, so there is no verdict.",
            "Free some space, or mend the path or its permissions, then run the command again.",
        )
    if isinstance(error, MemoryError):
        return Exit.BROKEN_ENVIRONMENT, Problem(
            "the gate ran out of memory",
            "The gate could not do its own work, so there is no verdict.",
            "Raise the limit (ulimit, or the container's), or free some memory, then run the command again.",
        )
    import tempfile
    import traceback

    log = None
    with (
        suppress(OSError),
        tempfile.NamedTemporaryFile("w", prefix="gate-bug-", suffix=".log", delete=False) as file,
    ):
        traceback.print_exception(error, file=file)
        log = file.name
    return Exit.BUG, Problem(
        f"the gate crashed: {type(error).__name__}: {error}",
        "This is a bug in the gate, and says nothing about your work.",
        "Please report it, with the traceback from the log.",
        log=log,
    )


def _report(arguments: list[str], command: str | None, code: Exit, problem: Problem) -> None:
    say_aside("\n".join(problem_lines(problem, Style(sys.stderr))))
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--json" in own:
        from gate.cli.app import COMMANDS

        document = {"command": command if command in COMMANDS else None, "ok": False, "exit_code": int(code)}
        with suppress(OSError):
            print_json({**document, "error": asdict(problem)})
