"""What the commands have in common."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gate.cli.invocation import GlobalOptions
from gate.system.errors import GateError

folder_option = click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Run as if started in DIR.",
)
list_option = click.option(
    "--list", "chosen_list", metavar="PATH", type=click.Path(path_type=Path), help="The feature list to use."
)
base_option = click.option("--base", metavar="REV", help="The commit that guards compare with.")
jobs_option = click.option(
    "-j", "--jobs", metavar="N", type=click.IntRange(1, 256), default=1, help="Run N features at once."
)


def packet_options(function: Callable[..., int]) -> Callable[..., int]:
    file = click.Path(allow_dash=True, dir_okay=False, path_type=Path)
    export = click.option(
        "--export",
        metavar="[FILE]",
        type=file,
        is_flag=False,
        flag_value="-",
        help="Write the prompt for any chat.",
    )
    answer = click.option(
        "--import", "answer", metavar="FILE", type=file, help="Read that chat's answer (- for stdin)."
    )
    return export(answer(function))


def subcommand(
    name: str, example: str, *, reports: bool = True, **settings: Any
) -> Callable[[Callable[..., int]], click.Command]:
    """The function takes the Invocation first, and returns the exit code.

    The global options are accepted after the command's name too. A command that `reports` takes --json.
    """

    def decorate(function: Callable[..., int]) -> click.Command:
        @functools.wraps(function)
        def callback(
            folder: Path | None, chosen_list: Path | None, as_json: bool = False, **options: Any
        ) -> int:
            outer: GlobalOptions = click.get_current_context().obj
            return function(
                GlobalOptions(
                    outer.folder / (folder or ""), chosen_list or outer.chosen_list, as_json, outer.text_to
                ),
                **options,
            )

        lines = "".join(f"\n  {line}" for line in example.splitlines())
        command: click.Command = click.command(name, epilog=f"\b\nExample:{lines}", **settings)(callback)
        if reports:
            click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")(command)
        list_option(folder_option(command))
        return command

    return decorate


def complete_ids(context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    outer, own = context.find_root().params, context.params
    folder = Path(outer.get("folder") or "", own.get("folder") or "")
    invocation = GlobalOptions(folder, own.get("chosen_list") or outer.get("chosen_list"))
    try:
        return [key for key in invocation.project().features.by_id if key.startswith(begun)]
    except GateError:
        return []
