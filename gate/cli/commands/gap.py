import math

import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import complete_ids, subcommand


@subcommand(
    "gap", 'gate gap --replay\ngate gap --max 0.2\ngate gap --record F07 --refuted --note "The CSV is empty"'
)
@click.option("--last", metavar="N", type=click.IntRange(1), default=10, help="How many tasks (default 10).")
@click.option(
    "--max", "limit", metavar="SHARE", type=click.FloatRange(0, 1), help="Exit 1 above this, such as 0.2."
)
@click.option("--replay", is_flag=True, help="Take the tasks from git history, and run their checks.")
@click.option("--check", metavar="CMD", help="With --replay: the check to run at every commit.")
@click.option("--record", metavar="ID", shell_complete=complete_ids, help="Enter a task checked by hand.")
@click.option("--confirmed", is_flag=True, help="With --record: it was done.")
@click.option("--refuted", is_flag=True, help="With --record: it was not.")
@click.option("--note", metavar="TEXT", help="With --record: what you saw.")
def command(
    invocation: GlobalOptions,
    last: int,
    limit: float | None,
    replay: bool,
    check: str | None,
    record: str | None,
    confirmed: bool,
    refuted: bool,
    note: str | None,
) -> int:
    """Measure how often "done" was not true.

    The gap is the share of the last tasks whose first claim was refuted.
    """
    misuses = {
        "--max needs a number from 0 to 1": limit is not None and math.isnan(limit),
        "--check needs --replay and a command": check is not None and not (replay and check.strip()),
        "--record and --replay do not go together": record is not None and replay,
        "--record needs either --confirmed or --refuted": record is not None and confirmed == refuted,
        "--confirmed, --refuted and --note need --record ID": record is None
        and (confirmed or refuted or note),
    }
    if misuse := next((message for message, found in misuses.items() if found), None):
        raise click.UsageError(misuse)
    from gate.gap.from_ledger import gap_from_ledger, record_by_hand
    from gate.gap.output import gap_json, gap_text

    project, notes = invocation.project(), []
    if record is not None:
        notes.append(record_by_hand(project, record, "confirmed" if confirmed else "refuted", note or ""))
    if replay:
        from gate.gap.replay.flow import gap_from_history
        from gate.terminal.stderr_progress import progress_on_stderr

        with progress_on_stderr() as progress:
            gap = gap_from_history(project, last, check, progress)
    else:
        gap = gap_from_ledger(project, last)
    gap.limit, gap.notes = limit, notes + gap.notes
    invocation.show(gap, gap_text, gap_json)
    return int(gap.too_wide)
