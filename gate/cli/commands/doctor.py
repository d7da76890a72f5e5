from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand("doctor", "gate doctor\nGATE_BACKEND=native gate doctor --json")
def command(invocation: GlobalOptions) -> int:
    """Show what this machine has, which backend would run, and why."""
    from gate.doctor.examine import doctor
    from gate.doctor.output import doctor_json, doctor_text

    checkup = doctor(invocation.folder.resolve(), invocation.chosen_list)
    invocation.show(checkup, doctor_text, doctor_json)
    return checkup.exit_code
