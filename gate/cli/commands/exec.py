import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand(
    "exec",
    "gate exec -- pytest tests/e2e -x",
    reports=False,
    context_settings={"allow_interspersed_args": False},
)
@click.argument("argv", metavar="-- CMD [ARG...]", nargs=-1, required=True)
def command(invocation: GlobalOptions, argv: tuple[str, ...]) -> int:
    """Run any command with the services up and migrated.

    Exits with the command's own code.
    """
    from gate.claims.execute import execute
    from gate.terminal.stderr_progress import PipedProgress

    return execute(invocation.project(), list(argv), invocation.folder, PipedProgress())
