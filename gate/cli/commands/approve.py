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
    """Accept a lowered bar, or sign off a human criterion.

    For people only: it needs a terminal. Give the digest from a gap report, or a feature's id to go through
    what that feature waits for. With neither, it goes through everything that waits.
    """
    from gate.claims import approve
    from gate.claims.output.approvals import approvals_json, approvals_text, request_text
    from gate.terminal.text import one_line

    approve.require_a_person(has_terminal=sys.stdin.isatty())
    project = invocation.project()
    records = []
    for request in approve.open_requests(project, subject, criterion):
        click.echo(request_text(request), err=True)
        # A digest, or a criterion's id, already names one exact thing.
        named = criterion is not None or (subject is not None and request.digest.startswith(subject))
        questions = [*request.checklist, *([] if named or request.checklist else ["Approve"])]
        if all(click.confirm(f"  {one_line(question)}", err=True) for question in questions):
            records.append(approve.record(project, request, reason or click.prompt("  Reason", err=True)))
    invocation.show(records, approvals_text, approvals_json)
    return 0 if records else 1
