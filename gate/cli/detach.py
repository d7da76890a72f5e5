"""`--detach`, and showing what became of a detached run."""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from gate.cli.invocation import GlobalOptions, print_json
from gate.system.errors import Exit, Problem
from gate.terminal.text import Style, problem_lines

if TYPE_CHECKING:
    from gate.agents.jobs import Job


def detachable(function: Callable[..., int]) -> Callable[..., int]:
    @functools.wraps(function)
    def callback(invocation: GlobalOptions, detach: bool, **options: Any) -> int:
        return _detach(invocation) if detach else function(invocation, **options)

    help = "Go on in the background; `gate wait` gives the result."
    return click.option("--detach", is_flag=True, help=help)(callback)


def show_pending(invocation: GlobalOptions, job: "Job", opening: str) -> None:
    document = job.pending_json()
    stage = f" (at: {document['stage']})" if document["stage"] else ""
    text = (
        f"{opening} {job.id}{stage}. Nothing is proven yet.\nFor the result: gate wait {job.id} --timeout 100"
    )
    invocation.show(document, lambda *_: text, dict)


def show_result(invocation: GlobalOptions, job: "Job") -> int:
    """Exactly what the command would have given in the foreground."""
    document = job.result()
    if "error" in document:
        print("\n".join(problem_lines(Problem(**document["error"]), Style(sys.stderr))), file=sys.stderr)
    elif not invocation.as_json:
        print(job.report(), flush=True)
    if invocation.as_json:
        print_json(document)
    return int(document["exit_code"])


def _detach(invocation: GlobalOptions) -> int:
    from gate.agents.jobs import Job

    words = sys.argv[1:]
    options = words.index("--") if "--" in words else len(words)
    arguments = ["--json" if word == "--detach" else word for word in words[:options]] + words[options:]
    job = Job.launch(invocation.project().root, arguments)
    if not job.running and job.result()["exit_code"] != Exit.OK:
        return show_result(invocation, job)
    show_pending(invocation, job, "Detached as")
    return Exit.OK
