"""A loopback port in front of a service that keeps no count of its own."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from gate.services.net import LOOPBACK


@dataclass(eq=False)
class Traffic:
    """What the client of one connection has sent since counting began."""

    in_use: bool = False
    messages: int = 0
    _last: bytes = b""

    def add(self, chunk: bytes) -> None:
        self.in_use = True
        # In SMTP a lone dot ends a message, and a chunk may end anywhere.
        seen = self._last + chunk
        self.messages += seen.count(b"\r\n.\r\n")
        self._last = seen[-4:]


class Relay:
    def __init__(self, listener: socket.socket, target: tuple[str, int] | None) -> None:
        self.target = target
        self.port: int = listener.getsockname()[1]
        self._listener = listener
        self._traffic: list[Traffic] = []
        self._sockets: set[socket.socket] = set()
        self._closed = False

    def reset(self) -> None:
        """A pooled connection counts again only once it speaks."""
        for traffic in list(self._traffic):
            traffic.in_use, traffic.messages = False, 0

    @property
    def connections(self) -> int:
        return sum(traffic.in_use for traffic in list(self._traffic))

    @property
    def messages(self) -> int:
        return sum(traffic.messages for traffic in list(self._traffic))

    def serve(self) -> None:
        with suppress(OSError):
            while not self._closed:
                client, _ = self._listener.accept()
                self._traffic.append(traffic := Traffic(in_use=True))
                threading.Thread(target=self._carry, args=(client, traffic), daemon=True).start()

    def close(self) -> None:
        self._closed, self.target = True, None
        # Closing a listener does not wake the thread that waits on it.
        with suppress(OSError):
            socket.create_connection((LOOPBACK, self.port), timeout=1).close()
        for end in list(self._sockets):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _carry(self, client: socket.socket, traffic: Traffic) -> None:
        with client, suppress(OSError):
            if (target := self.target) is None:
                return
            with socket.create_connection(target) as server:
                self._sockets |= {client, server}
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                answers = threading.Thread(target=_copy, args=(server, client, None), daemon=True)
                answers.start()
                _copy(client, server, traffic.add)
                answers.join()
                self._sockets -= {client, server}


@contextmanager
def relay_to(target: tuple[str, int] | None) -> Iterator[Relay]:
    with socket.create_server((LOOPBACK, 0), backlog=1024) as listener:
        relay = Relay(listener, target)
        threading.Thread(target=relay.serve, daemon=True).start()
        try:
            yield relay
        finally:
            relay.close()


def _copy(source: socket.socket, sink: socket.socket, watch: Callable[[bytes], None] | None) -> None:
    with suppress(OSError):
        while chunk := source.recv(1 << 16):
            if watch:
                watch(chunk)
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
