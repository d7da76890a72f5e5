from gate.cli.invocation import Invocation
from gate.cli.options import subcommand


@subcommand("audit", "gate audit")
def command(invocation: Invocation) -> int:
    """Check that the states match the ledger. Runs nothing."""
    from gate.flows.audit import audit
    from gate.render.overview import audit_json, audit_text

    result = audit(invocation.project())
    invocation.show(result, audit_text, audit_json)
    return 1 if result.problems else 0
