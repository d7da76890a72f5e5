"""The judge that the settings name."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gate.review.judges.settings import Settings
from gate.system.workdir import Workdir

IMPORTED = "an imported answer"


class Judge(NamedTuple):
    name: str
    identity: object
    """Kept verdicts are one judge's."""
    ask: Callable[[str, Mapping[str, object] | None], str]
    """Raises BrokenEnvironment when it cannot be reached."""


def judge_for(settings: Settings, workdir: Workdir) -> Judge | None:
    """`workdir` is where a `command` runs."""
    from gate.review.judges import agents, command, server

    if settings.url:
        return Judge(str(settings.model), settings.judge, lambda p, schema: server.ask(settings, p, schema))
    if settings.agent:
        name = " ".join(filter(None, (settings.agent, settings.model)))
        return Judge(name, settings.judge, lambda prompt, _: agents.ask(settings, prompt))
    if line := settings.command:
        # Not named by its text, which would bring this machine's paths into the ledger.
        return Judge(
            "the judge command",
            settings.judge,
            lambda p, _: command.ask("command", line, p, workdir.project, workdir.env, settings.timeout),
        )
    return None


def imported(reply: str) -> Judge:
    return Judge(IMPORTED, IMPORTED, lambda _prompt, _schema: reply)
