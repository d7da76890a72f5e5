"""What the hooks remember of one conversation, under `.gate/local/`."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gate.agents.hooks import transcript
from gate.agents.hooks.guarded import leave_mark
from gate.agents.hooks.payload import Payload
from gate.project.local import local_folder
from gate.system.digest import digest_of
from gate.system.locks import locked

_ECHO_SECONDS = 10
_UNSEEN_SECONDS = 3600
"""How long a conversation is taken to have gone on, where the start hook did not run."""
_KEPT_SECONDS = 30 * 24 * 3600


@dataclass
class Conversation:
    began: float = 0
    blocks: int = 0
    """Since the work was last proven."""
    held: list[str] = field(default_factory=list)
    """The features that it was sent back for."""
    settled: str = ""
    """The last ledger record that it accounted for, by ending a turn with a fresh proof."""
    content: str = ""
    """The working tree's fingerprint when the turn began. Empty where no hook saw that."""
    asked: list[str] = field(default_factory=list)
    """The fingerprints at which it was asked whether the work is done, since the work was last proven."""
    response: str = ""
    """Cursor sends the agent's words in an event of their own."""
    doubled: bool = False
    """The stop hook is installed twice."""
    last_stop: str = ""
    last_event: str = ""
    last_stamp: str = ""
    last_answered: float = 0
    last_echoed: bool = False

    def note_stop(self, payload: Payload, message: str) -> bool:
        """Whether this is the last stop again, through a second installation of the hook."""
        fingerprint = _fingerprint(payload, message)
        # A host waits for its hooks, so two calls that overlap are about one stop.
        is_echo = payload.received < self.last_answered <= time.time() or self._repeats(payload, fingerprint)
        self.doubled, self.last_echoed = self.doubled or is_echo, is_echo
        self.last_stop, self.last_event = fingerprint, payload.event
        self.last_stamp, self.last_answered = _stamp(payload), time.time()
        return is_echo

    def _repeats(self, payload: Payload, fingerprint: str) -> bool:
        """Never twice in a row, so that the count goes up whatever a host sends."""
        if (
            self.last_echoed
            or self.last_stop != fingerprint
            or time.time() - self.last_answered > _ECHO_SECONDS
        ):
            return False
        if self.last_event != payload.event:
            return True
        if stamp := _stamp(payload):
            return stamp == self.last_stamp
        # A retry in the same words looks like an echo. A turn's first stop cannot be a retry, so it shows
        # whether the hook is doubled.
        return self.doubled or not payload.fields.get("stop_hook_active")


@contextmanager
def remembered(root: Path, payload: Payload, *, starting: bool = False) -> Iterator[Conversation]:
    """Holds off other hooks, and saves what was changed."""
    folder = local_folder(root, "conversations")
    path = folder / f"{digest_of(payload.conversation or payload.host)[:24]}.json"
    with locked(folder):
        try:
            conversation = Conversation(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            conversation = Conversation(began=payload.received - (0 if starting else _UNSEEN_SECONDS))
            _forget_old(folder)
        leave_mark(str(root), payload.host, "start" if starting else "stop")
        yield conversation
        path.write_text(json.dumps(asdict(conversation)))


def _fingerprint(payload: Payload, message: str) -> str:
    keys = ("prompt_id", "turn_id", "generation_id", "loop_count", "stop_hook_active")
    size = transcript.size_of(payload.text("transcript_path", "transcriptPath"))
    return digest_of([message, size, *map(payload.fields.get, keys)])


def _stamp(payload: Payload) -> str:
    """What tells one stop from the next, where the host sends such a thing."""
    return str(payload.fields.get("timestamp", payload.fields.get("loop_count", "")))


def _forget_old(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
