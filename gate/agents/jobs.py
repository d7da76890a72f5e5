"""Runs that go on detached, for hosts that cut a call short. The command line and MCP share them.

A job is the ordinary command with `--json`, its output kept under `.gate/local/jobs/`. It holds a lock
for as long as it lives, so a job that was killed is never mistaken for one still running.
"""

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gate.project.local import LOCAL, local_folder
from gate.system.errors import BadRequest, BrokenEnvironment
from gate.system.scratch import remove_tree

POLL_SECONDS = 0.1

_JOBS_KEPT = 30
_START_SECONDS = 10


def gate_command(*arguments: str) -> list[str]:
    """-P, or a project's own package named `gate` would be run."""
    return [sys.executable, "-P", "-m", "gate", *arguments]


class Job:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name

    @classmethod
    def launch(
        cls, root: Path, arguments: Sequence[str], *, cwd: Path = Path(), env: Mapping[str, str] | None = None
    ) -> "Job":
        """Returns once the run is under way or has been refused. `arguments` include `--json`."""
        for old in _jobs(root)[:-_JOBS_KEPT]:
            if not old.running:
                remove_tree(old.folder)
        job = cls(local_folder(root, f"jobs/{os.urandom(4).hex()}"))
        with (
            (job.folder / "lock").open("wb") as lock,
            (job.folder / "result.json").open("wb") as result,
            (job.folder / "progress.log").open("wb") as progress,
        ):
            fcntl.flock(lock, fcntl.LOCK_EX)
            process = subprocess.Popen(
                gate_command("--text-to", str(job.folder / "report.txt"), *arguments),
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=result,
                stderr=progress,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        (job.folder / "pid").write_text(str(process.pid))
        job.wait(_START_SECONDS, until=lambda: bool(job.progress))
        return job

    @classmethod
    def find(cls, root: Path, job_id: str | None) -> "Job":
        """With no id, the latest."""
        jobs = _jobs(root)
        if found := [job for job in jobs if job_id in (None, job.id)]:
            return found[-1]
        latest = f"The latest are: {', '.join(job.id for job in jobs[::-1][:5])}"
        raise BadRequest(
            f'there is no detached run "{job_id}"' if job_id is not None else "there is no detached run",
            why=f"The last {_JOBS_KEPT} are kept in {LOCAL}, in the working tree that started them.",
            fix=latest if jobs else "Start one with: gate done ID --detach",
        )

    @property
    def running(self) -> bool:
        try:
            with (self.folder / "lock").open("rb") as lock:
                # Shared, so that two who ask at once do not take each other for the job.
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    @property
    def progress(self) -> list[str]:
        lines = self._read("progress.log").splitlines()
        return [line.removeprefix("gate: ") for line in lines if line.startswith("gate: ")]

    @property
    def started(self) -> float:
        try:
            return (self.folder / "lock").stat().st_mtime
        except OSError:
            return time.time()

    @property
    def seconds(self) -> float:
        return max(0, time.time() - self.started)

    def wait(self, seconds: float | None, until: Callable[[], bool] = bool) -> bool:
        """Whether it has ended."""
        began = time.monotonic()
        while self.running:
            if until() or (seconds is not None and time.monotonic() - began >= seconds):
                return False
            time.sleep(POLL_SECONDS)
        return True

    def cancel(self) -> None:
        # While the lock is held, the process is alive and the pid is its own.
        if self.running:
            with suppress(ProcessLookupError, ValueError):
                os.kill(int(self._read("pid")), signal.SIGTERM)

    def result(self) -> dict[str, Any]:
        """Of a job that has ended: the document that the command printed."""
        try:
            document: dict[str, Any] = json.loads(self._read("result.json"))
        except ValueError:
            raise BrokenEnvironment(
                f"the detached run {self.id} was killed before it had a result",
                why="A run that did not finish proves nothing.",
                fix="Run the command again. Where a sandbox ends background processes, leave out --detach.",
                tail=self._read("progress.log")[-2000:],
            ) from None
        return document

    def report(self) -> str:
        """The result as text. Empty if the command failed with an error."""
        return self._read("report.txt")

    def pending_json(self) -> dict[str, Any]:
        return {
            "command": "job",
            "job": self.id,
            "state": "running" if self.running else "ended",
            "ok": False,
            "seconds": round(self.seconds, 3),
            "stage": next(reversed(self.progress), None),
        }

    def _read(self, name: str) -> str:
        try:
            return (self.folder / name).read_text(errors="replace")
        except FileNotFoundError:
            return ""


def any_running(root: Path) -> bool:
    return any(job.running for job in _jobs(root))


def _jobs(root: Path) -> list[Job]:
    """Oldest first."""
    return sorted(
        (Job(path.parent) for path in (root / LOCAL).glob("jobs/*/pid")), key=lambda job: job.started
    )
