"""A judge that is a command: the prompt on stdin, the answer on stdout."""

import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

from gate.syntax.pipefail import forgive_sigpipe
from gate.system import process
from gate.system.errors import BrokenEnvironment
from gate.system.log import last_lines, tail_of
from gate.system.redact import Redactor, secrets_in_environment

LONGEST_REPLY = 4 << 20


def ask(name: str, command: str, prompt: str, cwd: Path, env: Mapping[str, str], timeout: float) -> str:
    with tempfile.TemporaryDirectory(prefix="gate-judge-") as folder:
        question, answer, log = (Path(folder, part) for part in ("prompt", "answer", "log"))
        question.write_text(prompt, encoding="utf-8", errors="replace")
        answer.touch()
        redirected = (
            f"exec <{shlex.quote(str(question))} >{shlex.quote(str(answer))}\n{forgive_sigpipe(command)}"
        )
        finished = process.run(redirected, cwd=cwd, env=env, log=log, timeout=timeout)
        with answer.open("rb") as file:
            reply = file.read(LONGEST_REPLY).decode(errors="replace")
        if not finished.timed_out and not finished.exit_code:
            return reply
        tail = Redactor(secrets_in_environment(env)).text(tail_of(log, 10) or last_lines(reply, 10))
    if finished.timed_out:
        raise unreachable(
            f"the judge {name} timed out after {timeout:g} s", "Raise review.timeout in gate.yaml.", tail
        )
    fix = "Run it by hand to see what it needs, such as a login, or correct `review:` in gate.yaml."
    raise unreachable(f"the judge {name} exited {finished.exit_code}", fix, tail)


def unreachable(error: str, fix: str, tail: str = "") -> BrokenEnvironment:
    return BrokenEnvironment(
        error, why="A judge that did not answer says nothing about the work.", fix=fix, tail=tail
    )
