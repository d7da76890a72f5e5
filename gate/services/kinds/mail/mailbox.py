"""One running mail server: emptying it, and counting what it receives."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from gate.services.net import request, smtp_greets
from gate.services.relay import Relay, relay_to
from gate.services.shares import Share, counted, died, unobserved
from gate.services.usage import Usage
from gate.services.variables import LOOPBACK, Address
from gate.system.errors import BrokenEnvironment

SMTP_PORT, API_PORT = 1025, 8025


class Mailbox:
    """With `spare_existing` it is somebody else's server, and the mail it already holds is left there."""

    def __init__(
        self,
        service: str,
        host: str,
        port: int,
        api: str | None,
        *,
        own_ports: tuple[int, int] = (SMTP_PORT, API_PORT),
        extra: Mapping[str, str] | None = None,
        spare_existing: bool = False,
        container: str | None = None,
        published: Mapping[int, int] | None = None,
    ) -> None:
        self.service, self.host, self.port, self.own_ports = service, host, port, own_ports
        self.api = api.rstrip("/") if api else None
        self.container = container
        self._published = published or {}
        self._extra = extra or {}
        self.keeps_count = "SMTPAccepted" in self._get("v1/info").get("RuntimeStats", {})
        self._mailhog = not self.keeps_count and "items" in self._get("v2/messages?limit=1")
        self._clearable = self.keeps_count or self._mailhog or "total" in self._get("v1/messages?limit=1")
        self._spared = self._ids() if spare_existing else set()

    @property
    def notes(self) -> list[str]:
        if not self._clearable:
            return [
                f"{self.service} has neither Mailpit's nor MailHog's API, so its mailbox is never emptied."
            ]
        if self._spared:
            return [
                f"{self.service} already held mail, which the gate leaves there: its mailbox is not empty."
            ]
        return []

    def empty(self) -> None:
        if not self._spared:
            if self._clearable:
                self._delete("v1/messages")
        elif self._mailhog:
            for id in self._ids() - self._spared:
                self._delete(f"v1/messages/{id}")
        elif ours := self._ids() - self._spared:
            self._delete("v1/messages", json.dumps({"IDs": sorted(ours)}).encode())

    def totals(self) -> tuple[int, int]:
        """Messages ever received, where the server counts them, and messages held now."""
        if not self.keeps_count:
            return 0, self._get("v2/messages?limit=1" if self._mailhog else "v1/messages?limit=1").get(
                "total", 0
            )
        if not (info := self._get("v1/info")):
            raise died(self.service, "its API no longer answers")
        return info["RuntimeStats"]["SMTPAccepted"], info["Messages"]

    def ensure_alive(self) -> None:
        if not smtp_greets(self.host, self.port):
            raise died(self.service, "it no longer answers SMTP")

    def address(self, host: str, port: int) -> Address:
        fields = {"host": host, "port": str(port)}
        ports = {**self._published, self.own_ports[0]: port}
        standard = {**self._extra, "SMTP_HOST": host, "SMTP_PORT": str(port)}
        if self.api:
            fields["url"] = standard["MAIL_API_URL"] = self.api
            if (api_port := self.api.rpartition(":")[2]).isdecimal():
                ports[self.own_ports[1]] = int(api_port)
        return Address(fields, ports, standard)

    def _ids(self) -> set[str]:
        route, key = ("v2/messages", "items") if self._mailhog else ("v1/messages", "messages")
        ids: set[str] = set()
        while True:
            page = {item["ID"] for item in self._get(f"{route}?start={len(ids)}&limit=250").get(key) or []}
            if page <= ids:
                return ids
            ids |= page

    def _get(self, route: str) -> dict[str, Any]:
        status, body = request("GET", f"{self.api}/api/{route}") if self.api else (0, b"")
        try:
            document = json.loads(body) if status == 200 else {}
        except ValueError:
            return {}
        return document if isinstance(document, dict) else {}

    def _delete(self, route: str, body: bytes | None = None) -> None:
        if request("DELETE", f"{self.api}/api/{route}", body)[0] != 200:
            raise died(self.service, "its mailbox could not be emptied")


class MailServer:
    """Gives each world a whole mailbox, so that parallel features never read each other's mail."""

    def __init__(
        self,
        borrow: Callable[[], AbstractContextManager[Mailbox]],
        boxes: Callable[[], Iterable[Mailbox]],
        blind_spot: str = "",
    ) -> None:
        self._blind_spot = blind_spot
        self._borrow = borrow
        self._boxes = boxes

    @contextmanager
    def share(self, kept: str | None) -> Iterator[Share]:
        with (
            self._borrow() as box,
            nullcontext() if box.keeps_count else relay_to((box.host, box.port)) as relay,
        ):
            box.empty()
            try:
                yield Inbox(box, relay, self._blind_spot)
            finally:
                with suppress(BrokenEnvironment):
                    box.empty()

    def ensure_alive(self) -> None:
        for box in self._boxes():
            box.ensure_alive()


class Inbox(Share):
    """Counts messages received, not those still held: a test may delete what it has read."""

    def __init__(self, box: Mailbox, relay: Relay | None, blind_spot: str) -> None:
        super().__init__(
            box.service, box.address(LOOPBACK, relay.port) if relay else box.address(box.host, box.port)
        )
        self.box = box
        self._relay = relay
        self._blind_spot = blind_spot
        self.start_counting()

    def start_counting(self) -> None:
        self._before = self.box.totals()
        if self._relay:
            self._relay.reset()

    def usage(self) -> Usage:
        growth = [now - before for now, before in zip(self.box.totals(), self._before, strict=True)]
        messages = max(*growth, self._relay.messages if self._relay else 0)
        if not messages and self._relay and self._blind_spot:
            return unobserved(self.service, self._blind_spot)
        return counted(self.service, "messages", messages)
