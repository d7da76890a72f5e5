"""`gate status`, apart from its command, so that the plain call can do without click."""

from gate.claims.output.overview import status_json, status_text
from gate.claims.status import status
from gate.cli.invocation import GlobalOptions


def show_status(invocation: GlobalOptions) -> int:
    invocation.show(status(invocation.project()), status_text, status_json)
    return 0
