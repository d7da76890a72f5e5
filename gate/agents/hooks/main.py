"""`gate hook EVENT`: a payload on stdin, exactly one JSON object on stdout, and always exit 0.

Hosts read other exit codes as a refusal, so whatever goes wrong here lets the agent through.
`pre-tool` runs on every tool call: its usual path imports `json` and three small modules, and not
even `typing` or `pathlib`.
"""

import json
import os
import sys

from gate.agents.hooks.guarded import leave_mark
from gate.agents.hooks.payload import OutOfTime, Payload, Reply
from gate.system.decoding import to_text

EVENTS = ("start", "pre-tool", "stop")

# Under the shortest default of any host, which is Copilot's 30 s.
_DEADLINE_SECONDS = 25


def run_hook(event: str | None) -> int:
    try:
        reply = _answer(event)
    except BaseException as error:
        _complain(f"ignored: {error or type(error).__name__}")
        reply = {}
    try:
        print(json.dumps(reply), flush=True)
    except OSError:
        # The host left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return 0


def _answer(event: str | None) -> Reply:
    if event not in EVENTS or sys.stdin.isatty():
        raise ValueError(f"usage: gate hook {'|'.join(EVENTS)} < payload.json")
    fields = json.loads(to_text(sys.stdin.buffer.read()))
    if not fields or not isinstance(fields, dict):
        raise ValueError("the payload is not a JSON object with something in it")
    payload = Payload(fields)
    if event == "pre-tool":
        leave_mark(payload.folders[0], payload.host, event)
        if not payload.ends_autopilot:
            from gate.agents.hooks.pre_tool import pre_tool

            return pre_tool(payload)
    return _within_the_deadline(event, payload)


def _within_the_deadline(event: str, payload: Payload) -> Reply:
    import signal

    from gate.agents.hooks.start import start
    from gate.agents.hooks.stop import stop

    def give_up(*_: object) -> None:
        raise OutOfTime(f"no answer within {_DEADLINE_SECONDS} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_DEADLINE_SECONDS)
    try:
        return start(payload) if event == "start" else stop(payload)
    finally:
        signal.alarm(0)


def _complain(text: str) -> None:
    try:  # noqa: SIM105 (contextlib is not worth its import)
        print(f"gate hook: {text}", file=sys.stderr, flush=True)
    except OSError:
        pass
