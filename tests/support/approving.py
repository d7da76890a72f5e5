"""`gate approve` as a person runs it: on a terminal."""

import os
import pty

from tests.support.project import Answer


def approve(project, *arguments, typed="", env=None):
    keyboard, terminal = pty.openpty()
    try:
        process = project.spawn("approve", *arguments, stdin=terminal, env=env)
        os.write(keyboard, typed.encode())
        out, err = process.communicate(timeout=120)
    finally:
        os.close(keyboard)
        os.close(terminal)
    return Answer(process.returncode, out.decode(), err.decode())


def blocking(answer):
    """The blocking findings in a run's JSON, by guard."""
    findings = [*answer.json["guards"], *(g for f in answer.json["features"] for g in f["guards"])]
    return {f["guard"]: f for f in findings if f["level"] == "block" and not f["approval"]}
