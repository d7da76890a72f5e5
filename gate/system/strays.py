"""Ending the processes of commands that have left their process group, or whose gate was killed."""

import atexit
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

GRACE_SECONDS = 5.0
MARK = "GATE_STARTED_BY"

# It waits in bash, which starts in a millisecond. Only a gate that was killed closes the pipe without a word.
_WAIT_FOR_THE_GATE = """
groups=" "
while read -r word group; do
    case $word in
        started) groups="$groups$group " ;;
        ended) groups=${groups/ $group / } ;;
        *) exit ;;
    esac
done
exec "$@" $groups
"""


class Watchdog:
    """A process that outlives a `kill -9` of the gate, to end the commands that nobody times any more."""

    def __init__(self) -> None:
        self.mark = os.urandom(6).hex()
        """The value of MARK in every command's environment."""
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def start(self, bash: str) -> None:
        with self._starting:
            if self._process is None:
                self._process = subprocess.Popen(
                    [bash, "-pc", _WAIT_FOR_THE_GATE, "watchdog", sys.executable, "-m", __name__, self.mark],
                    cwd="/",
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                    bufsize=0,
                )
                atexit.register(self._tell, "leaving")

    def watch(self, group: int) -> None:
        self._tell(f"started {group}")

    def forget(self, group: int) -> None:
        self._tell(f"ended {group}")

    def _tell(self, line: str) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(f"{line}\n".encode())


def processes_with(name: str, value: str) -> list[int]:
    """Those that were started with this variable, apart from ourselves."""
    variable = f"{name}={value}".encode()
    found = _marked_in_proc(variable) if os.path.isdir("/proc/self") else marked_in_ps(variable)  # noqa: PTH112
    return [pid for pid in found if pid != os.getpid()]


def send(number: int, pids: Iterable[int]) -> bool:
    """A negative id is a process group. Returns whether any was still there."""
    reached = False
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)
            reached = True
    return reached


def marked_in_ps(variable: bytes) -> Iterator[int]:
    """For systems without /proc."""
    with_environment = "-axEww" if sys.platform == "darwin" else "axeww"
    with suppress(OSError):
        listing = subprocess.run(["ps", with_environment, "-o", "pid=,command="], capture_output=True)
        for words in map(bytes.split, listing.stdout.splitlines()):
            if variable in words and words[0].isdigit():
                yield int(words[0])


def _marked_in_proc(variable: bytes) -> Iterator[int]:
    for entry in os.scandir("/proc"):
        if entry.name.isdigit():
            with suppress(OSError), open(f"{entry.path}/environ", "rb", buffering=0) as file:  # noqa: PTH123
                if variable in file.read().split(b"\0"):
                    yield int(entry.name)


def _end_commands(mark: str, groups: list[int]) -> None:
    def remaining() -> list[int]:
        return [*(-group for group in groups), *processes_with(MARK, mark)]

    deadline = time.monotonic() + GRACE_SECONDS
    send(signal.SIGTERM, remaining())
    while send(0, remaining()) and time.monotonic() < deadline:
        time.sleep(0.1)
    send(signal.SIGKILL, remaining())


if __name__ == "__main__":
    _end_commands(sys.argv[1], list(map(int, sys.argv[2:])))
