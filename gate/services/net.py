"""Ports, URLs, probes and waiting."""

import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from urllib.parse import unquote, urlsplit

from gate.system import interrupts
from gate.system.errors import BrokenEnvironment

LOOPBACK = "127.0.0.1"
CLOSED_PORT = "1"
"""Where a withheld address leads."""
WITHHELD = "withheld_by_gate"
"""The user, password and database of such an address."""
START_SECONDS = 60.0

_handed_out: deque[int] = deque(maxlen=256)
_choosing = threading.Lock()


def require_loopback() -> None:
    """Some agents' sandboxes forbid sockets. A server started there would never answer, and might never stop."""
    try:
        with socket.create_server((LOOPBACK, 0)) as server:
            socket.create_connection(server.getsockname(), timeout=5).close()
    except OSError as error:
        raise BrokenEnvironment(
            f"this process may not use the network, even on {LOOPBACK}: {error.strerror or error}",
            why="Services and the app are reached through local ports. An agent's sandbox may forbid those.",
            fix="Give the sandbox network access (Codex: network_access = true under [sandbox_workspace_write]),"
            " or call the gate through MCP, which runs outside the sandbox: gate mcp",
        ) from None


def free_port() -> int:
    """Never one that another thread was just given and has yet to listen on."""
    with _choosing:
        while True:
            with socket.create_server((LOOPBACK, 0)) as probe:
                port: int = probe.getsockname()[1]
            if port not in _handed_out:
                _handed_out.append(port)
                return port


def wait_until(ready: Callable[[], object], seconds: float, *, interruptible: bool = True) -> bool:
    """Asks often at first and then less, so that a quick start is noticed quickly."""
    started = time.monotonic()
    while not ready():
        if interruptible:
            interrupts.raise_if_received()
        waited = time.monotonic() - started
        if waited > seconds:
            return False
        time.sleep(min(0.1, 0.002 + waited / 25))
    return True


def listening(host: str, port: int, *, proxied: bool = False) -> bool:
    """Docker's proxy accepts for a container that is not listening yet, and then hangs up."""
    try:
        with socket.create_connection((host, port), timeout=2) as connection:
            if not proxied:
                return True
            connection.settimeout(0.25)
            try:
                return connection.recv(1) != b""
            except TimeoutError:
                return True
    except OSError:
        return False


def smtp_greets(host: str, port: int) -> bool:
    try:
        with socket.create_connection((host, port), timeout=10) as connection:
            greeted = connection.recv(512).startswith(b"220")
            if greeted:
                connection.sendall(b"QUIT\r\n")
            return greeted
    except OSError:
        return False


def request(method: str, url: str, body: bytes | None = None, timeout: float = 30) -> tuple[int, bytes]:
    """Status 0 means no answer. Never through a proxy, whatever HTTP_PROXY says."""
    import http.client

    parts = urlsplit(url)
    headers = {"Content-Type": "application/json"} if body else {}
    if parts.username:
        from base64 import b64encode

        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers["Authorization"] = "Basic " + b64encode(login.encode()).decode()
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        connection = kind(parts.netloc.rpartition("@")[2], timeout=timeout)
        try:
            connection.request(method, parts._replace(scheme="", netloc="").geturl() or "/", body, headers)
            response = connection.getresponse()
            # A stream that never ends has still answered.
            endless = "event-stream" in response.getheader("Content-Type", "")
            return response.status, b"" if endless else response.read()
        finally:
            connection.close()
    except (OSError, ValueError, http.client.HTTPException):
        return 0, b""


def passwords_in(urls: Iterable[str]) -> set[str]:
    """As written and unescaped."""
    written = {password for url in urls for password in re.findall(r"://[^/:@\s]*:([^/\s]+)@", url)}
    return written | {unquote(password) for password in written}


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host
