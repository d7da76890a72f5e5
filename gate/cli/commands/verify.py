import os

import click

from gate.cli.invocation import Invocation
from gate.cli.options import base_option, jobs_option, subcommand


@subcommand("verify", "gate verify --base origin/main --jobs 4")
@base_option
@jobs_option
@click.option(
    "--strict/--no-strict",
    default=None,
    help="Honour only approvals that are on the base or given with --accept. The default where CI is set.",
)
@click.option("--accept", metavar="DIGEST", multiple=True, help="Accept the change that DIGEST names.")
def command(
    invocation: Invocation, base: str | None, jobs: int, strict: bool | None, accept: tuple[str, ...]
) -> int:
    """The merge gate: believe no stamp, run everything again.

    Runs the audit, the check, every feature passing here or on the base, e2e and the guards.
    """
    from gate.flows.verify import verify
    from gate.render.progress import progress_on_stderr
    from gate.render.run_json import run_json
    from gate.render.run_text import run_text

    if strict is None:
        strict = os.environ.get("CI", "").lower() not in ("", "0", "false")
    with progress_on_stderr() as progress:
        run = verify(invocation.project(), progress, base=base, strict=strict, accepted=accept, jobs=jobs)
    invocation.show(run, run_text, run_json)
    return run.exit_code
