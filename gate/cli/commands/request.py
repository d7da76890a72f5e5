from functools import partial

import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand("request", 'gate request 3f9a1c07b2d4e5f6a7b8c9d0 --reason "A taken name now answers 409"')
@click.argument("digests", metavar="DIGEST...", nargs=-1, required=True)
@click.option("--reason", required=True, help="Why the bar had to change. The reviewer reads this.")
def command(invocation: GlobalOptions, digests: tuple[str, ...], reason: str) -> int:
    """Ask for review of a changed bar, and go on.

    Give the digests from a gap report, then claim again. The feature is stamped as in review, and the merge
    waits until a person accepts each change. A failing check, a secret and a human criterion cannot be requested.
    """
    from gate.claims.output.approvals import requests_json, requests_text
    from gate.claims.request_approve import refused_for, request

    project = invocation.project()
    records = request(project, digests, reason)
    invocation.show(records, partial(requests_text, refused_for(project, records)), requests_json)
    return 0
