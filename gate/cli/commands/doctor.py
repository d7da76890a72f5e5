from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand("doctor", "gate doctor\nGATE_BACKEND=native gate doctor --json")
def command(invocation: GlobalOptions) -> int:
    """Show what this machine has, which backend would run, and whether the agents' hooks have fired."""
    from contextlib import suppress

    from gate.agents.installed import hook_checks
    from gate.doctor.examine import doctor
    from gate.doctor.output import doctor_json, doctor_text
    from gate.system.errors import GateError

    checkup = doctor(invocation.folder.resolve(), invocation.chosen_list)
    # Why there is no project is in the checkup already.
    with suppress(GateError):
        checkup.tools += hook_checks(invocation.project())
    invocation.show(checkup, doctor_text, doctor_json)
    return checkup.exit_code
