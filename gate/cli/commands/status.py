from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand("status", "gate status --json")
def command(invocation: GlobalOptions) -> int:
    """Show every feature, its state and its proof, and what waits for a person."""
    from gate.cli.show_status import show_status

    return show_status(invocation)
