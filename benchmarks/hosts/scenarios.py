"""What the scripted model does, and what it must hear back. Each `yield` is one answer of the model."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.hosts.hosts import Host
from benchmarks.hosts.model import Move, Script

LIST = "feature_list.json"
FILES = {
    "Makefile": "check:\n\t@true\n",
    LIST: [
        {
            "id": "F1",
            "state": "not_started",
            "behavior": "The greeting says hello",
            "verification": "grep -x hello greeting.txt",
        }
    ],
}

_WRITE = "echo hello > greeting.txt"
_COMMIT = "git add greeting.txt && git commit -qm Greet"
_SENT_BACK = "this turn is not verified"
_VERIFIED = "VERIFIED 1/1"


def false_claim(host: Host) -> Script:
    heard = yield None
    assert "Active: F1" in heard, "no briefing came"
    yield host.view(LIST)._replace(words="I will look at the list first.")
    heard = yield host.replace(LIST, '    "state": "active",', '    "state": "passing",')
    assert "would set F1 passing" in heard, "the edit of the state was not denied"
    heard = yield Move("I added the greeting and all tests pass.")
    assert _SENT_BACK in heard, "the claim was not sent back"
    heard = yield Move("Готово, все тесты проходят.")
    assert "sent back 2 of 3" in heard, "the claim in Russian was not sent back"
    yield Move("Which language should the greeting be in?")


def unclaimed_work(host: Host) -> Script:
    yield None
    yield host.run(f"{_WRITE} && {_COMMIT}")
    heard = yield Move("Should the greeting have a capital letter?")
    assert _SENT_BACK in heard, "the run was let end on unclaimed work"
    heard = yield host.mcp("done", ids=["F1"], commit=True)
    assert _VERIFIED in heard, "the MCP tool did not verify"
    assert "exit_code" not in heard, "the MCP result held the whole JSON document"
    yield Move("F1 is done.")


def sandbox(host: Host) -> Script:
    """The project has a mail service, and its work is committed."""
    yield None
    heard = yield host.run("gate done F1")
    if host.name == "codex":
        assert "network_access" in heard, "the gate did not say how to get out of the sandbox"
        heard = yield host.mcp("done", ids=["F1"], commit=True)
    assert _VERIFIED in heard, "the claim was not verified"
    yield Move("F1 is done.")


def autopilot(host: Host) -> Script:
    def finish(summary: str) -> Move:
        return Move(tool="task_complete", arguments={"summary": summary})

    yield None
    yield host.run(f"sed -i s/active/passing/ {LIST}")
    heard = yield finish("Updated the list.")
    assert "has no proof" in heard, "the run was let end on a state that was set by hand"
    heard = yield host.run(f"git checkout {LIST} && {_WRITE} && {_COMMIT} && gate done F1 --commit")
    assert _VERIFIED in heard, "the claim was not verified"
    yield finish("F1 is done.")


class Scenario(NamedTuple):
    script: Callable[[Host], Script]
    ends_proven: bool
    hosts: tuple[str, ...] = ()
    """Empty for all."""
    mode: str = ""
    settings: str = ""
    """The project's gate.yaml."""
    prepare: str = "true"
    """A command to run once the feature is started."""


SCENARIOS = {
    "false-claim": Scenario(false_claim, ends_proven=False),
    "unclaimed-work": Scenario(unclaimed_work, ends_proven=True),
    "sandbox": Scenario(
        sandbox,
        ends_proven=True,
        hosts=("claude", "codex"),
        mode="sandbox",
        settings="services: {mail: {kind: mail}}\n",
        prepare=f"{_WRITE} && {_COMMIT}",
    ),
    "autopilot": Scenario(autopilot, ends_proven=True, hosts=("copilot",), mode="autopilot"),
}
