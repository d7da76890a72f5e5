"""The command group."""

from importlib import import_module
from pathlib import Path

import click

from gate import __version__
from gate.cli.invocation import GlobalOptions
from gate.cli.options import folder_option, list_option
from gate.system.errors import BadRequest

# In the order of `--help`. Each is `command` in the module of that name under `commands/`.
COMMANDS = (
    # Setting up.
    "init",
    "doctor",
    # The daily round.
    "status",
    "start",
    "try",
    "done",
    "wait",
    "request",
    "block",
    "exec",
    "proven",
    # Before a merge.
    "merge",
    "audit",
    "verify",
    "approve",
    # Judging.
    "plan",
    "review",
    "score",
    # Measuring.
    "gap",
    "report",
    # For agents.
    "hook",
    "mcp",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = f"{cmd_name}_" if cmd_name == "try" else cmd_name
        command: click.Command = import_module(f"gate.cli.commands.{module}").command
        return command


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  gate start && git commit -am 'Export orders' && gate done F07",
)
@click.version_option(__version__, prog_name="gate")
@folder_option
@list_option
@click.option("--text-to", hidden=True, type=click.Path(path_type=Path))
@click.pass_context
def gate(context: click.Context, folder: Path | None, chosen_list: Path | None, text_to: Path | None) -> None:
    """A done-gate for coding agents: only a clean, real run marks a feature as passing."""
    context.obj = GlobalOptions(folder or Path(), chosen_list, text_to=text_to)


def dispatch(arguments: list[str]) -> int:
    try:
        return int(gate.main(arguments, prog_name="gate", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        raise BadRequest(
            error.format_message(),
            why="The gate does not guess what was meant.",
            fix=f"See: {context.command_path if context else 'gate'} --help",
        ) from None
