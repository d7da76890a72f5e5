import click

from gate.cli.detach import detachable
from gate.cli.invocation import GlobalOptions
from gate.cli.options import base_option, complete_ids, jobs_option, subcommand


@subcommand("done", "git commit -am 'Export orders' && gate done F07 --commit")
@click.argument("ids", metavar="ID...", nargs=-1, shell_complete=complete_ids)
@click.option("--all", "everything", is_flag=True, help="Claim every feature that is not blocked.")
@click.option("--commit", is_flag=True, help="Commit the stamp and its record.")
@base_option
@jobs_option
@detachable
def command(
    invocation: GlobalOptions,
    ids: tuple[str, ...],
    everything: bool,
    commit: bool,
    base: str | None,
    jobs: int,
) -> int:
    """Claim that features are done: the only way to passing.

    Runs the check and each feature's verification on a clean checkout of HEAD, and records the outcome.
    """
    if bool(ids) == everything:
        raise click.UsageError("name the features to claim, or give --all, but not both")
    from gate.claims.done import claim
    from gate.claims.output.run_json import run_json
    from gate.claims.output.run_text import run_text
    from gate.terminal.stderr_progress import progress_on_stderr

    with progress_on_stderr() as progress:
        run = claim(invocation.project(), ids or None, progress, base=base, jobs=jobs, commit=commit)
    invocation.show(run, run_text, run_json)
    return run.exit_code
