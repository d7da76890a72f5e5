from pathlib import Path

import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import complete_ids, packet_options, subcommand


@subcommand("plan", "gate plan docs/export.md\ngate plan F07 --write")
@click.argument("requirement", metavar="FILE|ID", shell_complete=complete_ids)
@click.option("--write", is_flag=True, help="Add the draft to the list.")
@packet_options
def command(
    invocation: GlobalOptions, requirement: str, write: bool, export: Path | None, answer: Path | None
) -> int:
    """Have the model draft features and atomic criteria.

    The requirement is a file (- for stdin), a feature, or a sentence. `gate start` freezes what is written.
    """
    if export and (answer or write):
        raise click.UsageError("--export only writes the prompt, so it goes without --import and --write")
    from gate.review.plan.flow import draft, project_to_plan
    from gate.review.plan.output import draft_json, draft_text
    from gate.terminal.stderr_progress import progress_on_stderr

    project = project_to_plan(invocation.folder.resolve(), invocation.chosen_list)
    export, answer = invocation.file(export), invocation.file(answer)
    with progress_on_stderr() as progress:
        found = draft(
            project, requirement, invocation.folder, progress, write=write, export=export, answer=answer
        )
    invocation.show(found, draft_text, draft_json)
    return 0
