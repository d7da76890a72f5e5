"""The part of Mailpit's HTTP API that tests use: list, search, read and delete."""

import json
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from gate.services.kinds.mail.message import Message, content_of
from gate.services.kinds.mail.search import search


class Response(NamedTuple):
    status: int
    body: bytes
    type: str = "text/plain; charset=utf-8"


_OK = Response(200, b"ok")
_NOT_FOUND = Response(404, b"Message not found")
_UNSUPPORTED_PARAMETERS = ("before", "embed")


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
        query = dict(reversed(parse_qsl(url.query)))
        try:
            if unsupported := next((name for name in _UNSUPPORTED_PARAMETERS if name in query), None):
                raise NotImplementedError(f"the parameter {unsupported}")
            with self._lock:
                return self._route(method, url.path.strip("/").split("/"), query, body)
        except NotImplementedError as error:
            # Not 404, which a test would take for "no such mail".
            what = str(error) or f"{method} {url.path}"
            return Response(501, f"The gate's built-in mail server lacks {what}. Install mailpit.".encode())

    def _route(self, method: str, path: list[str], query: Mapping[str, str], body: bytes) -> Response:
        terms = query.get("query", "").strip()
        match method, path:
            case "GET", ["readyz" | "livez" | ""]:
                return _OK
            case "GET", ["api", "v1", "info"]:
                return _json(
                    {"Messages": len(self._messages), "RuntimeStats": {"SMTPAccepted": self._accepted}}
                )
            case "GET", ["api", "v1", "messages"]:
                return self._page(self._messages, query)
            case "GET" | "DELETE", ["api", "v1", "search"]:
                if not terms:
                    return Response(400, b"Error: no search query")
                found = search(self._messages, terms)
                return self._page(found, query) if method == "GET" else self._delete(found)
            case "DELETE", ["api", "v1", "messages"]:
                ids = _ids(body)
                return self._delete([message for message in self._messages if not ids or message.id in ids])
            case "GET", ["api", "v1", "message", id, *rest]:
                return self._read(id, terms, rest)
            case "GET", ["view", name]:
                id, dot, suffix = name.partition(".")
                return self._read(id, terms, [dot + suffix])
        raise NotImplementedError

    def _page(self, found: list[Message], query: Mapping[str, str]) -> Response:
        start, limit = _number(query.get("start"), 0), _number(query.get("limit"), 50)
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

    def _read(self, id: str, terms: str, view: list[str]) -> Response:
        show = _view(view)
        found = search(self._messages, terms) if id == "latest" else [m for m in self._messages if m.id == id]
        if not found:
            return _NOT_FOUND
        found[0].read |= view in ([], [".txt"], [".html"])
        return show(found[0])


def _view(route: list[str]) -> Callable[[Message], Response]:
    match route:
        case []:
            return lambda message: _json(message.whole())
        case ["headers"]:
            return lambda message: _json(message.headers())
        case ["raw"]:
            return lambda message: Response(200, message.raw)
        case ["part", number]:
            return partial(_part, number)
        case [".txt"]:
            return lambda message: Response(200, message.text.encode())
        case [".html"]:
            return _page_of
    raise NotImplementedError


def _part(number: str, message: Message) -> Response:
    part = message.parts.get(number)
    return _NOT_FOUND if part is None else Response(200, content_of(part), part.get_content_type())


def _page_of(message: Message) -> Response:
    page = message.html
    for file in (*message.files(inline=True), *message.files(inline=False)):
        if file["ContentID"]:
            page = page.replace(
                f"cid:{file['ContentID']}", f"/api/v1/message/{message.id}/part/{file['PartID']}"
            )
    return Response(200, page.encode(), "text/html; charset=utf-8") if page else _NOT_FOUND


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() else default


def _ids(body: bytes) -> list[str]:
    """As in Mailpit, the key's case does not matter, and a request that names nothing means all."""
    try:
        return next(list(ids) for key, ids in json.loads(body).items() if key.lower() == "ids")
    except (ValueError, AttributeError, TypeError, StopIteration):
        return []


def _json(document: Any) -> Response:
    return Response(200, json.dumps(document, separators=(",", ":")).encode(), "application/json")
