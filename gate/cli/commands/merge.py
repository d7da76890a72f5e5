from pathlib import Path

import click

from gate.cli.invocation import GlobalOptions
from gate.cli.options import subcommand


@subcommand("merge", "git merge topic || { gate merge && git commit --no-edit; }")
@click.option(
    "--driver",
    "versions",
    nargs=3,
    metavar="BASE OURS THEIRS",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Merge these files, as git's merge driver. `gate init` sets that up.",
)
def command(invocation: GlobalOptions, versions: tuple[Path, Path, Path] | None) -> int:
    """Resolve a merge conflict in the list, entry by entry, and stage it.

    Exits 1 where both sides changed the same value, and leaves conflict markers only there.
    """
    from gate.claims.merging import merge_for_git, resolve_conflict
    from gate.claims.output.overview import merge_json, merge_text

    project = invocation.project()
    resolution = merge_for_git(project, *versions) if versions else resolve_conflict(project)
    invocation.show(resolution, merge_text, merge_json)
    return 1 if resolution.conflicts else 0
