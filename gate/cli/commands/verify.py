import os
from pathlib import Path

import click

from gate.cli.detach import detachable
from gate.cli.invocation import GlobalOptions
from gate.cli.options import base_option, jobs_option, subcommand
from gate.engine.shards import Shard


def _shard(text: str) -> Shard:
    number, _, total = text.partition("/")
    if not (number.isdecimal() and total.isdecimal() and 1 <= int(number) <= int(total) <= 1000):
        raise ValueError(f"{text} is not I/N, with I from 1 to N")
    return Shard(int(number), int(total))


@subcommand("verify", "gate verify --base origin/main --jobs 4")
@base_option
@jobs_option
@click.option(
    "--strict/--no-strict",
    default=None,
    help="Accept a change only from outside the branch: by a review, or --accept. The default where CI is set.",
)
@click.option("--accept", metavar="DIGEST", multiple=True, help="Accept the change that DIGEST names.")
@click.option("--complete", is_flag=True, help="Fail unless each feature that the branch started is proven.")
@click.option("--shard", metavar="I/N", type=_shard, help="Run the I-th of N parts. Save its --json output.")
@click.option("--combine", is_flag=True, help="Run nothing: check that the shards' FILEs add up to a pass.")
@click.argument("files", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--junit", metavar="FILE", type=click.Path(path_type=Path), help="Also write JUnit XML.")
@click.option("--markdown", metavar="FILE", type=click.Path(path_type=Path), help="Also write Markdown.")
@detachable
def command(
    invocation: GlobalOptions,
    base: str | None,
    jobs: int,
    strict: bool | None,
    accept: tuple[str, ...],
    complete: bool,
    shard: Shard | None,
    combine: bool,
    files: tuple[Path, ...],
    junit: Path | None,
    markdown: Path | None,
) -> int:
    """The merge gate: believe no stamp, run everything again.

    Runs the audit, the check, every feature passing here or on the base, e2e and the guards. In CI, with
    GATE_TOKEN set, an approving review of the pull request accepts its changes of the bar.
    """
    if (files and not combine) or (shard and combine):
        raise click.UsageError("files go with --combine, and --combine goes without --shard")
    from gate.claims.output.run_json import run_json
    from gate.claims.output.run_text import run_text
    from gate.claims.verify import MergeOptions, verify
    from gate.cli.reports import reporting
    from gate.engine.environment import in_ci
    from gate.terminal.stderr_progress import progress_on_stderr

    # Taken out of the environment before anything starts, so that nothing of the branch's inherits it.
    token = os.environ.pop("GATE_TOKEN", "").strip()
    options = MergeOptions(base, in_ci() if strict is None else strict, accept, complete, jobs, shard, token)
    with reporting(invocation, junit, markdown) as publish, progress_on_stderr() as progress:
        project = invocation.project()
        if combine:
            from gate.claims.combine import combine as combine_shards

            run = combine_shards(project, [invocation.folder / file for file in files], complete=complete)
        else:
            run = verify(project, progress, options)
    publish(run)
    invocation.show(run, run_text, run_json)
    return run.exit_code
