import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand
from gate.init.host_names import CI_SYSTEMS, HOSTS


@subcommand(
    "init",
    "gate init --try\ngate init --dry-run\ngate init --agent claude --ci github\n"
    "gate init && git add -A && git commit -m 'Adopt the gate'",
)
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
@click.option(
    "--try", "try_steps", is_flag=True, help="Run each step in a clean checkout, and keep those that work."
)
@click.option(
    "--agent",
    "agents",
    type=click.Choice([*HOSTS, "none"]),
    multiple=True,
    help="Install this host's hooks. By default, those that the repository shows signs of.",
)
@click.option(
    "--ci", type=click.Choice(CI_SYSTEMS), multiple=True, help="Write the merge check for this CI system."
)
@click.option("--shards", metavar="N", type=click.IntRange(1, 200), help="With --ci: split it over N jobs.")
@click.option("--source", metavar="URL", help="With --ci: where the job installs the gate from.")
@click.option("--pre-push", is_flag=True, help="Run `gate verify` from git's pre-push hook.")
@click.option("--remove", is_flag=True, help="Take out what --agent, --ci or --pre-push put in.")
def command(
    invocation: GlobalOptions,
    dry_run: bool,
    try_steps: bool,
    agents: tuple[str, ...],
    ci: tuple[str, ...],
    shards: int | None,
    source: str | None,
    pre_push: bool,
    remove: bool,
) -> int:
    """Set up or adopt a repository.

    Adds Makefile targets, gate.yaml and a Definition of Done, and records what is already marked done as
    legacy. It overwrites nothing, never edits the list, and is safe to run twice.
    """
    if (shards or source is not None) and (remove or not ci):
        raise click.UsageError("--shards and --source go with --ci, and without --remove")
    if try_steps and remove:
        raise click.UsageError("--try does not go with --remove")
    from contextlib import nullcontext

    from gate.init.flow import init
    from gate.init.integrations import planners
    from gate.init.output import setup_json, setup_text
    from gate.terminal.stderr_progress import progress_on_stderr

    more = planners(agents, ci, source=source, shards=shards, pre_push=pre_push, remove=remove)
    folder, chosen_list = invocation.folder.resolve(), invocation.chosen_list
    with progress_on_stderr() if try_steps else nullcontext() as trial:
        setup = init(folder, chosen_list, dry_run=dry_run, more=more, basics=not remove, trial=trial)
    invocation.show(setup, setup_text, setup_json)
    return setup.exit_code
