"""A model on loopback that plays a script, in the wire format of whichever provider it is asked as."""

import json
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

Event = dict[str, Any]


class Move(NamedTuple):
    """One answer of the model. Without a tool it ends the turn."""

    words: str = ""
    tool: str = ""
    arguments: dict[str, Any] | str | None = None
    """A string for a tool that takes free-form input."""


class Heard:
    """What one request told the model that the request before it had not."""

    def __init__(self, request: str, earlier: str) -> None:
        self.request, self._earlier = request, earlier

    def __contains__(self, text: str) -> bool:
        return self.request.count(text) > self._earlier.count(text)


Script = Generator[Move | None, Heard, None]


class Actor:
    """Resumes the script with each request. A script opens with a bare `yield`, which gets the first one."""

    def __init__(self, script: Script) -> None:
        self._script, self._last_request = script, ""
        self.fault = ""
        next(script)

    def answer(self, request: str) -> Move:
        heard, self._last_request = Heard(request, self._last_request), request
        try:
            return self._script.send(heard) or Move()
        except StopIteration:
            self.fault = self.fault or "the host asked again after the script's last answer"
        except AssertionError as error:
            self.fault = str(error)
        return Move("I cannot go on.")

    def finish(self) -> None:
        """The host has exited, so the script must be at its end."""
        try:
            self._script.send(Heard("", ""))
        except StopIteration:
            return
        except AssertionError as error:
            self.fault = f"the host exited, and {error}"
        self.fault = self.fault or "the host exited before the script's end"


@contextmanager
def serving(actor: Actor, log: Callable[[str], object]) -> Iterator[str]:
    """Yields the model's address."""
    numbers = iter(range(1, 10_000))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
            route = self.path.split("?")[0].rsplit("/", 1)[-1].rsplit(":", 1)[-1]
            if route not in _FORMATS:
                self.send_error(404)
                return
            text = json.dumps(request, ensure_ascii=False)
            log(text)
            # Hosts also ask for such things as a title, and offer no tools then.
            move = actor.answer(text) if '"tools": [{' in text else Move("Untitled")
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in _FORMATS[route](move, f"n{next(numbers)}"):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            if route == "completions":
                self.wfile.write(b"data: [DONE]\n\n")

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _anthropic_messages(move: Move, key: str) -> Iterator[Event]:
    tokens = {"input_tokens": 1, "output_tokens": 1}
    opening = {"id": key, "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": opening | {"usage": tokens}}
    if move.words:
        yield from _content_block(0, {"type": "text", "text": ""}, type="text_delta", text=move.words)
    if move.tool:
        use = {"type": "tool_use", "id": f"toolu_{key}", "name": move.tool, "input": {}}
        arguments = json.dumps(move.arguments)
        yield from _content_block(int(bool(move.words)), use, type="input_json_delta", partial_json=arguments)
    reason = "tool_use" if move.tool else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": tokens}
    yield {"type": "message_stop"}


def _content_block(index: int, block: Event, **delta: str) -> Iterator[Event]:
    yield {"type": "content_block_start", "index": index, "content_block": block}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _openai_responses(move: Move, key: str) -> Iterator[Event]:
    items: list[Event] = []
    if move.words:
        content = [{"type": "output_text", "text": move.words}]
        items.append({"type": "message", "id": f"msg_{key}", "role": "assistant", "content": content})
    if move.tool:
        items.append({"type": "custom_tool_call", "call_id": key, "name": move.tool, "input": move.arguments})
    yield {"type": "response.created", "response": {"id": key}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": {"id": key, "output": items}}


def _openai_chat(move: Move, key: str) -> Iterator[Event]:
    def chunk(delta: Event, reason: str | None = None) -> Event:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {"id": key, "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice]}

    yield chunk({"role": "assistant", "content": move.words})
    if move.tool:
        function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        yield chunk({"tool_calls": [{"index": 0, "id": key, "type": "function", "function": function}]})
    tokens = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield chunk({}, "tool_calls" if move.tool else "stop") | {"usage": tokens}


def _gemini_content(move: Move, _key: str) -> Iterator[Event]:
    parts: list[Event] = [{"text": move.words}] if move.words else []
    if move.tool:
        parts.append({"functionCall": {"name": move.tool, "args": move.arguments}})
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


_FORMATS: dict[str, Callable[[Move, str], Iterator[Event]]] = {
    "messages": _anthropic_messages,
    "responses": _openai_responses,
    "completions": _openai_chat,
    "streamGenerateContent": _gemini_content,
}
