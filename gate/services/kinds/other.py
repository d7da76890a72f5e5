"""Any other service. The worlds share it, but each reaches it through ports of its own, which count."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from gate.services.net import LOOPBACK
from gate.services.relay import Relay, relay_to
from gate.services.shares import Address, Share, counted, unobserved
from gate.services.usage import Usage


class Relayed:
    """`targets` has the service's own ports, its main one first, and where each is reached, if it is up."""

    def __init__(
        self, service: str, targets: Mapping[int, tuple[str, int] | None], blind_spot: str = ""
    ) -> None:
        self._service = service
        self._targets = targets
        self._blind_spot = blind_spot if targets else "its `env` names no port"

    @contextmanager
    def share(self, kept: str | None) -> Iterator[Share]:
        with ExitStack() as opened:
            relays = {port: opened.enter_context(relay_to(target)) for port, target in self._targets.items()}
            yield Ports(self._service, relays, self._blind_spot)

    def ensure_alive(self) -> None:
        pass


class Ports(Share):
    def __init__(self, service: str, relays: Mapping[int, Relay], blind_spot: str) -> None:
        ports = {own: relay.port for own, relay in relays.items()}
        fields = {"host": LOOPBACK}
        if main := next(iter(ports.values()), None):
            fields |= {"port": str(main), "url": f"http://{LOOPBACK}:{main}"}
        super().__init__(service, Address(fields, ports))
        self.relays = relays
        self._blind_spot = blind_spot
        self._connections: int | None = None

    def start_counting(self) -> None:
        self._connections = None
        for relay in self.relays.values():
            relay.reset()

    def stop_counting(self) -> None:
        if self._connections is None:
            self._connections = sum(relay.connections for relay in self.relays.values())

    def usage(self) -> Usage:
        if not self._connections and self._blind_spot:
            return unobserved(self.service, self._blind_spot)
        return counted(self.service, "connections", self._connections or 0)
