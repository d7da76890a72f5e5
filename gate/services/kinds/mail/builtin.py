"""The built-in mail server: real SMTP and Mailpit's routes, on threads of the gate's own process."""

import asyncio
import logging
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, Session

from gate.services.kinds.mail.message import Message
from gate.services.kinds.mail.routes import Store
from gate.services.net import LOOPBACK


@contextmanager
def builtin_server() -> Iterator[tuple[int, int]]:
    """Yields the SMTP port and the API's."""
    store = Store()
    with _smtp(store) as smtp, _api(store) as api:
        yield smtp, api


class _Delivery:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def handle_DATA(self, _server: SMTP, session: Session, envelope: Envelope) -> str:
        username = session.auth_data.login.decode(errors="replace") if session.auth_data else ""
        sender = (envelope.mail_from or "").strip("<>")
        self._store.receive(Message(envelope.original_content or b"", sender, envelope.rcpt_tos, username))
        return "250 OK"


class _Session(SMTP):
    # Real servers take the long lines that HTML mail often has.
    line_length_limit = 1 << 20


@contextmanager
def _smtp(store: Store) -> Iterator[int]:
    # The library warns about every login, on what would be the gate's own stderr.
    logging.getLogger("mail.log").disabled = True
    loop = asyncio.new_event_loop()

    def session() -> SMTP:
        return _Session(
            _Delivery(store),
            hostname="localhost",
            enable_SMTPUTF8=True,
            authenticator=lambda *asked: AuthResult(success=True, auth_data=asked[-1]),
            auth_require_tls=False,
            loop=loop,
        )

    async def finish() -> None:
        server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for task in sessions:
            task.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    server = loop.run_until_complete(loop.create_server(session, LOOPBACK, 0))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(finish())
        loop.close()


@contextmanager
def _api(store: Store) -> Iterator[int]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            length = self.headers.get("Content-Length", "")
            response = store.answer(
                self.command, self.path, self.rfile.read(int(length)) if length.isdecimal() else b""
            )
            self.send_response(response.status)
            self.send_header("Content-Type", response.type)
            self.send_header("Content-Length", str(len(response.body)))
            self.end_headers()
            self.wfile.write(response.body)

        do_DELETE = do_POST = do_PUT = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            pass

    # Not http.server's own class, which looks up the host's name and may wait seconds for it.
    class Server(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 128

        def handle_error(self, *_: object) -> None:
            """A client that hangs up is no news."""

    with Server((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
