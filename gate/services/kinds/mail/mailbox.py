"""One running mail server: emptying it, and counting what it receives."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from gate.services.net import LOOPBACK, request, smtp_greets
from gate.services.relay import Relay, relay_to
from gate.services.shares import Address, Share, counted, died, unobserved
from gate.services.usage import Usage
from gate.system.errors import BrokenEnvironment

SMTP_PORT, API_PORT = 1025, 8025


class _Api(NamedTuple):
    """One mail catcher's routes."""

    listing: str
    key: str | None
    """Of the messages in a listing. None where that is a bare list, with no paging."""
    clear: str
    delete_one: str | None
    """None where messages are deleted by a list of ids."""


# Mailpit, MailHog, maildev 3 and 2, MailCatcher.
_APIS = (
    _Api("api/v1/messages", "messages", "api/v1/messages", None),
    _Api("api/v2/messages", "items", "api/v1/messages", "api/v1/messages"),
    _Api("api/email", None, "api/email/all", "api/email"),
    _Api("email", None, "email/all", "email"),
    _Api("messages", None, "messages", "messages"),
)


def mail_address(host: str, port: int, api: str | None, ports: Mapping[int, int]) -> Address:
    fields, standard = {"host": host, "port": str(port)}, {"SMTP_HOST": host, "SMTP_PORT": str(port)}
    if api:
        fields["url"] = standard["MAIL_API_URL"] = api
    return Address(fields, ports, standard)


class Mailbox:
    """With `spare_existing` it is somebody else's server, and the mail it already holds is left there."""

    def __init__(
        self,
        service: str,
        host: str,
        port: int,
        api: str | None,
        *,
        login: str = "",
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
        self._login = ":".join(quote(part, safe="") for part in login.split(":", 1))
        self.keeps_count = "SMTPAccepted" in self._info().get("RuntimeStats", {})
        self._routes = next((api for api in _APIS if self._page(api, "limit=1") is not None), None)
        self._spared = self._ids() if spare_existing else set()

    @property
    def notes(self) -> list[str]:
        if not self._routes:
            return [
                f"{self.service} has no API that the gate knows or can log in to, so its mailbox is never emptied."
            ]
        if self._spared:
            return [
                f"{self.service} already held mail, which the gate leaves there: its mailbox is not empty."
            ]
        return []

    def empty(self) -> None:
        if not (routes := self._routes):
            return
        if not self._spared:
            self._delete(routes.clear)
        elif routes.delete_one:
            for id in self._ids() - self._spared:
                self._delete(f"{routes.delete_one}/{id}")
        elif ours := self._ids() - self._spared:
            self._delete(routes.clear, json.dumps({"IDs": sorted(ours)}).encode())

    def totals(self) -> tuple[int, int]:
        """Messages ever received, where the server counts them, and messages held now."""
        if not self.keeps_count:
            return 0, len(self._ids())
        if not (info := self._info()):
            raise died(self.service, "its API no longer answers")
        return info["RuntimeStats"]["SMTPAccepted"], info["Messages"]

    def ensure_alive(self) -> None:
        if not smtp_greets(self.host, self.port):
            raise died(self.service, "it no longer answers SMTP")

    def address(self, host: str, port: int) -> Address:
        ports = {**self._published, self.own_ports[0]: port}
        if api_port := re.search(r":(\d+)(/|$)", self.api or ""):
            ports[self.own_ports[1]] = int(api_port[1])
        address = mail_address(host, port, self.api, ports)
        return replace(address, standard={**self._extra, **address.standard})

    def _ids(self) -> set[str]:
        ids: set[str] = set()
        while self._routes:
            page = self._page(self._routes, f"start={len(ids)}&limit=250") or []
            found = {str(item.get("ID", item.get("id"))) for item in page}
            if found <= ids:
                break
            ids |= found
        return ids

    def _page(self, api: _Api, paging: str) -> list[dict[str, Any]] | None:
        """None if the server does not have this API."""
        document = self._get(f"{api.listing}?{paging}" if api.key else api.listing)
        if not api.key:
            return document if isinstance(document, list) else None
        return document[api.key] or [] if isinstance(document, dict) and api.key in document else None

    def _info(self) -> dict[str, Any]:
        return info if isinstance(info := self._get("api/v1/info"), dict) else {}

    def _get(self, route: str) -> Any:
        status, body = self._request("GET", route)
        with suppress(ValueError):
            return json.loads(body) if status == 200 else None
        return None

    def _delete(self, route: str, body: bytes | None = None) -> None:
        if self._request("DELETE", route, body)[0] not in (200, 204):
            raise died(self.service, "its mailbox could not be emptied")

    def _request(self, method: str, route: str, body: bytes | None = None) -> tuple[int, bytes]:
        if not self.api:
            return 0, b""
        api = self.api.replace("://", f"://{self._login}@") if self._login else self.api
        return request(method, f"{api}/{route}", body)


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
        self.box, self.container = box, box.container
        self._relay = relay
        self._blind_spot = blind_spot
        self.start_counting()

    def address_in_stack(self, host: str, ports: Sequence[int]) -> Address:
        api = f"http://{host}:{ports[1]}{urlsplit(self.box.api or '').path}"
        return mail_address(host, ports[0], api, {port: port for port in ports})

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
