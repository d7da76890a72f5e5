import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import complete_ids, subcommand


@subcommand("start", "gate start F07")
@click.argument("feature_id", metavar="[ID]", required=False, shell_complete=complete_ids)
def command(invocation: GlobalOptions, feature_id: str | None) -> int:
    """Activate a feature and freeze its contract.

    With no ID, takes the next one by priority whose dependencies are passing, and that no other worktree has.
    """
    from gate.claims.output.overview import move_json, move_text
    from gate.claims.start_block import start

    invocation.show(start(invocation.project(), feature_id), move_text, move_json)
    return 0
