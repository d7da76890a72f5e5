from pathlib import Path

import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import base_option, complete_ids, subcommand

_PATH = click.Path(path_type=Path)


@subcommand("score", "gate score F07\ngate score F07 --pipeline .pipeline/export")
@click.argument("id", shell_complete=complete_ids)
@click.option(
    "--pipeline", metavar="DIR", type=_PATH, help="Serve the pipeline whose pipeline.json is in DIR."
)
@click.option("--plan", metavar="FILE", type=_PATH, help="The plan that names the files to change.")
@click.option("--coverage", metavar="FILE", type=_PATH, help="A Cobertura or LCOV report.")
@click.option("--out", metavar="DIR", type=_PATH, help="Where SCORE.md and report.json go.")
@base_option
def command(invocation: GlobalOptions, id: str, base: str | None, **paths: Path | None) -> int:
    """Score the working tree from 0 to 100. Not a claim.

    Weighs functionality, tests, visuals, code quality and keeping to the plan.
    """
    from gate.score.flow import score
    from gate.score.inputs import ScoreOptions
    from gate.score.output import score_json, score_markdown, score_report, score_text
    from gate.terminal.stderr_progress import progress_on_stderr

    given = {name: (invocation.folder / path).resolve() for name, path in paths.items() if path}
    with progress_on_stderr() as progress:
        request = ScoreOptions(base, **given)
        card = score(
            invocation.project(), id, request, progress, markdown=score_markdown, report=score_report
        )
    invocation.show(card, score_text, score_json)
    return card.exit_code
