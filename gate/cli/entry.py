"""Where the `gate` command starts. It imports next to nothing, since hooks run it on every tool call."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    from gate.cli.boundary import guarded

    sys.exit(guarded(arguments, lambda: _dispatch(arguments)))


def _dispatch(arguments: list[str]) -> int:
    if arguments in (["status"], ["status", "--json"]):
        # Importing click would take as long as all the rest.
        from gate.cli.invocation import Invocation
        from gate.cli.show_status import show_status

        return show_status(Invocation(as_json="--json" in arguments))
    from gate.cli.app import dispatch

    return dispatch(arguments)
