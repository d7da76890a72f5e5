from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand("audit", "gate audit")
def command(invocation: GlobalOptions) -> int:
    """Check that the states match the ledger. Runs nothing."""
    from gate.claims.audit import audit
    from gate.claims.output.overview import audit_json, audit_text

    result = audit(invocation.project())
    invocation.show(result, audit_text, audit_json)
    return 1 if result.problems else 0
