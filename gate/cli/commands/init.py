import click

from gate.cli.invocation import Invocation
from gate.cli.options import subcommand


@subcommand("init", "gate init --dry-run\ngate init && git add -A && git commit -m 'Adopt the gate'")
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
def command(invocation: Invocation, dry_run: bool) -> int:
    """Set up or adopt a repository.

    Adds Makefile targets, gate.yaml and a Definition of Done, and records what is already marked done as
    legacy. It overwrites nothing, never edits the list, and is safe to run twice.
    """
    from gate.flows.init.flow import init
    from gate.render.setup import setup_json, setup_text

    setup = init(invocation.folder.resolve(), invocation.chosen_list, dry_run=dry_run)
    invocation.show(setup, setup_text, setup_json)
    return 0
