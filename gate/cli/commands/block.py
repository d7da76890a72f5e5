import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import complete_ids, subcommand


@subcommand("block", 'gate block F07 --reason "The payment sandbox is down"')
@click.argument("feature_id", metavar="ID", shell_complete=complete_ids)
@click.option("--reason", required=True, help="What is in the way.")
def command(invocation: GlobalOptions, feature_id: str, reason: str) -> int:
    """Stop work on a feature, and say why."""
    from gate.claims.output.overview import move_json, move_text
    from gate.claims.start_block import block

    invocation.show(block(invocation.project(), feature_id, reason), move_text, move_json)
    return 0
