import click


# Only its help is reached through click: `entry` answers the hooks before anything else is imported.
@click.command(
    "hook", epilog='\b\nExample:\n  echo \'{"cwd": ".", "last_assistant_message": "Done."}\' | gate hook stop'
)
@click.argument("event", metavar="start|pre-tool|stop", required=False)
def command(event: str | None) -> int:
    """Answer a coding agent's hook.

    Reads the host's payload on stdin, prints one JSON object, and always exits 0.
    `gate init --agent HOST` installs the hooks.
    """
    from gate.agents.hooks.main import run_hook

    return run_hook(event)
