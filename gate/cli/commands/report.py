from pathlib import Path

import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand("report", "gate report --output report.html")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(allow_dash=True, dir_okay=False, path_type=Path),
    help="Where to write it (- for stdout). The default is .gate/local/report.html.",
)
def command(invocation: GlobalOptions, output: Path | None) -> int:
    """Write one self-contained HTML page.

    Features by standing, each proof with its evidence and attempts, and the gap over time. It runs no check.
    """
    if str(output) == "-" and invocation.as_json:
        raise click.UsageError("with --json, the page needs a file")
    from gate.report.gather import report, write_page
    from gate.report.output import report_json, report_text
    from gate.report.page import page

    project = invocation.project()
    found = report(project)
    if str(output) == "-":
        click.echo(page(found).encode(errors="replace"))
    else:
        invocation.show(
            (found, write_page(project, page(found), invocation.file(output))), report_text, report_json
        )
    return 0
