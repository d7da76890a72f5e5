"""The app under test as a process, and what it shares with an app in a container."""

import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gate.project.config import App
from gate.services.interface import AppFailed
from gate.services.net import LOOPBACK, free_port, listening, request, url_host, wait_until
from gate.syntax.pipefail import forgive_sigpipe
from gate.system import process
from gate.system.errors import BrokenEnvironment
from gate.system.log import tail_of
from gate.system.workdir import Workdir


class Readiness:
    """Asks an app whether it is ready, and remembers its last answer for the message."""

    def __init__(self, path: str | None, port: int, hosts: tuple[str, ...], *, proxied: bool = False) -> None:
        # A whole URL is taken for its path: the gate knows the host and the port.
        if path and "://" in path:
            path = path.partition("://")[2].partition("/")[2] or "/"
        self._path = "/" + path.lstrip("/") if path else None
        self._port = port
        self._hosts = hosts
        self._proxied = proxied
        self.host: str | None = None
        self._last = "nothing listens on its port"

    def wait(self, running: Callable[[], bool], seconds: float) -> str | None:
        """Returns what went wrong, if anything did."""
        if not wait_until(lambda: self._ask() or not running(), seconds):
            return f"was not ready after {seconds:g} s: {self._last}"
        return None if self.host else "exited before it was ready"

    def _ask(self) -> bool:
        self.host = next((host for host in self._hosts if self._answers(host)), None)
        return self.host is not None

    def _answers(self, host: str) -> bool:
        if self._path is None:
            return listening(host, self._port, proxied=self._proxied)
        status, _ = request("GET", f"http://{url_host(host)}:{self._port}{self._path}", timeout=10)
        if status:
            self._last = f"{self._path} answers {status}"
        return 200 <= status < 400


@contextmanager
def run_app(app: App, workdir: Workdir, log: Path) -> Iterator[Mapping[str, str]]:
    port = free_port()
    env = {**workdir.env, "PORT": str(port), "APP_URL": f"http://{LOOPBACK}:{port}"}
    # Node binds `localhost` to ::1 alone.
    readiness = Readiness(app.ready, port, (LOOPBACK, "::1") if socket.has_ipv6 else (LOOPBACK,))
    with process.background(
        forgive_sigpipe(app.run.replace("{port}", str(port))), cwd=workdir.project, env=env, log=log
    ) as child:
        failure = readiness.wait(lambda: child.running, app.timeout)
        if readiness.host:
            yield {"APP_URL": f"http://{url_host(readiness.host)}:{port}"}
    if failure and child.process.returncode == 127 and "command not found" in tail_of(log):
        raise BrokenEnvironment(
            "the app needs a program that is not installed",
            why="A missing tool says nothing about the work, so there is no verdict.",
            fix="Install it, have `setup` in gate.yaml install it, or correct `app.run`.",
            tail=tail_of(log),
        )
    if failure:
        raise app_failed(
            f"the app {failure}",
            log,
            "Make `app.run` in gate.yaml serve on {port} in the foreground, and `app.ready` answer.",
        )


def app_failed(error: str, log: Path, fix: str) -> AppFailed:
    return AppFailed(
        error,
        why="A feature is verified against the running app, so an app that does not come up proves nothing.",
        fix=fix,
        tail=tail_of(log),
    )
