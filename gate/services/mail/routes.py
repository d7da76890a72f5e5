"""The part of Mailpit's HTTP API that tests use: list, search, read and delete."""

import json
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from gate.services.mail.message import Message, content_of
from gate.services.mail.search import search


class Response(NamedTuple):
    status: int
    body: bytes
    type: str = "text/plain; charset=utf-8"


_OK = Response(200, b"ok")
_NOT_FOUND = Response(404, b"404 page not found")


class Store:
    def __init__(self) -> None:
        self._messages: list[Message] = []
        self._accepted = 0
        self._lock = threading.Lock()

    def receive(self, message: Message) -> None:
        with self._lock:
            self._messages.insert(0, message)
            self._accepted += 1

    def answer(self, method: str, target: str, body: bytes) -> Response:
        url = urlsplit(target)
        try:
            with self._lock:
                return self._route(method, url.path.strip("/").split("/"), dict(parse_qsl(url.query)), body)
        except ValueError as error:
            return Response(400, f"Error: {error}".encode())

    def _route(self, method: str, path: list[str], query: Mapping[str, str], body: bytes) -> Response:
        match method, path:
            case "GET", ["readyz" | "livez" | ""]:
                return _OK
            case "GET", ["api", "v1", "info"]:
                return _json(
                    {"Messages": len(self._messages), "RuntimeStats": {"SMTPAccepted": self._accepted}}
                )
            case "GET", ["api", "v1", "messages"]:
                return self._page(self._messages, query)
            case "GET", ["api", "v1", "search"]:
                return self._page(search(self._messages, query.get("query", "")), query)
            case "DELETE", ["api", "v1", "messages"]:
                ids = _ids(body)
                return self._delete([message for message in self._messages if not ids or message.id in ids])
            case "DELETE", ["api", "v1", "search"]:
                return self._delete(search(self._messages, query.get("query", "")))
            case "GET", ["api", "v1", "message", id, *rest]:
                return self._read(id, rest)
            case "GET", ["view", name]:
                id, dot, suffix = name.partition(".")
                return self._read(id, [dot + suffix])
        return _NOT_FOUND

    def _page(self, found: list[Message], query: Mapping[str, str]) -> Response:
        start, limit = int(query.get("start", 0)), int(query.get("limit", 50))
        page = found[start : start + limit] if limit else found[start:]
        return _json(
            {
                "total": len(self._messages),
                "unread": sum(not message.read for message in self._messages),
                "count": len(page),
                "messages_count": len(found),
                "messages_unread": sum(not message.read for message in found),
                "start": start,
                "tags": sorted({tag for message in self._messages for tag in message.tags}),
                "messages": [message.summary() for message in page],
            }
        )

    def _delete(self, doomed: list[Message]) -> Response:
        ids = {message.id for message in doomed}
        self._messages = [message for message in self._messages if message.id not in ids]
        return _OK

    def _read(self, id: str, view: list[str]) -> Response:
        if not (message := next((found for found in self._messages if id in (found.id, "latest")), None)):
            return _NOT_FOUND
        match view:
            case []:
                message.read = True
                return _json(message.whole())
            case ["headers"]:
                return _json(message.headers())
            case ["raw"]:
                return Response(200, message.raw)
            case ["part", number] if part := message.parts.get(number):
                return Response(200, content_of(part), part.get_content_type())
            case [".txt"]:
                return Response(200, message.text.encode())
            case [".html"] if message.html:
                return Response(200, message.html.encode(), "text/html; charset=utf-8")
        return _NOT_FOUND


def _ids(body: bytes) -> list[str]:
    """As in Mailpit, the key's case does not matter, and a request that names nothing means all."""
    try:
        return next(list(ids) for key, ids in json.loads(body).items() if key.lower() == "ids")
    except (ValueError, AttributeError, TypeError, StopIteration):
        return []


def _json(document: Any) -> Response:
    return Response(200, json.dumps(document, separators=(",", ":")).encode(), "application/json")
