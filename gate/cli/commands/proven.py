import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import complete_ids, subcommand


@subcommand("proven", 'claude -p "Build the next feature" && gate proven')
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_ids)
def command(invocation: GlobalOptions, ids: tuple[str, ...]) -> int:
    """Exit 0 if the active work is proven, and 1 if not. Runs nothing.

    With no ID, that is the active features, or else the one last worked on. Each needs a proof of exactly
    what the working tree holds, and the audit must pass.
    """
    from gate.claims.output.overview import proven_json, proven_text
    from gate.claims.proven import proven

    work = proven(invocation.project(), ids)
    invocation.show(work, proven_text, proven_json)
    return 1 if work.problems else 0
