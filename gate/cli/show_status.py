from gate.cli.invocation import Invocation
from gate.flows.status import status
from gate.render.overview import status_json, status_text


def show_status(invocation: Invocation) -> int:
    invocation.show(status(invocation.project()), status_text, status_json)
    return 0
