import sys

import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import complete_ids, subcommand


@subcommand(
    "approve", 'gate approve 3f9a1c07b2d4e5f6a7b8c9d0 --reason "CSV export replaces XML"\ngate approve F07'
)
@click.argument("subject", metavar="[DIGEST|ID]", required=False, shell_complete=complete_ids)
@click.argument("criterion", metavar="[CRITERION]", required=False)
@click.option("--reason", help="Why it is acceptable. Asked for if not given.")
def command(invocation: GlobalOptions, subject: str | None, criterion: str | None, reason: str | None) -> int:
    """Accept a changed bar, or sign off a human criterion.

    For people only: it needs a terminal. Give the digest from a gap report, or a feature's id to go through
    what that feature waits for. With neither, it goes through everything that waits.
    """
    from gate.claims.output.approvals import approvals_json, approvals_text, pending_text
    from gate.claims.request_approve import approve, require_a_person, to_approve
    from gate.terminal.text import Style, one_line

    require_a_person(has_terminal=sys.stdin.isatty())
    project = invocation.project()
    records = []
    for pending in to_approve(project, subject, criterion):
        click.echo(pending_text(pending, Style(sys.stderr)), err=True)
        # A digest, or a criterion's id, already names one exact thing.
        named = criterion is not None or (subject is not None and pending.digest.startswith(subject))
        questions = pending.checklist or (() if named else ("Approve",))
        if all(click.confirm(f"  {one_line(question)}", err=True) for question in questions):
            given = reason or click.prompt("  Reason", default=pending.reason, err=True)
            records.append(approve(project, pending, given))
    invocation.show(records, approvals_text, approvals_json)
    return 0 if records else 1
