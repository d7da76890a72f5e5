import click

from gate.cli.detach import show_pending, show_result
from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand
from gate.system.errors import Exit


@subcommand("wait", "gate done F07 --detach && gate wait --timeout 100")
@click.argument("job_id", metavar="[JOB]", required=False)
@click.option("--timeout", metavar="SECONDS", type=click.FloatRange(0), help="Wait no longer; 0 only asks.")
@click.option("--cancel", is_flag=True, help="Interrupt the run first.")
def command(invocation: GlobalOptions, job_id: str | None, timeout: float | None, cancel: bool) -> int:
    """Wait for a detached run, and give its result.

    With no JOB, the latest. Exits as the run did, or with 75 if it is still going on.
    """
    from gate.agents.jobs import Job

    job = Job.find(invocation.project().root, job_id)
    if job_id is None:
        # The latest may be older than the caller thinks.
        click.echo(f"gate: job {job.id}, started {job.seconds:.0f} s ago", err=True)
    if cancel:
        job.cancel()
    if job.wait(timeout):
        return show_result(invocation, job)
    show_pending(invocation, job, "Still running:")
    return Exit.STILL_RUNNING
