"""A judge behind any OpenAI-compatible server."""

import json
import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from gate.review.judges.command import LONGEST_REPLY, unreachable
from gate.review.judges.settings import Settings
from gate.system.redact import Redactor

if TYPE_CHECKING:
    import httpx

KEY_VARIABLE = "GATE_REVIEW_API_KEY"

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 30.0
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Reply(NamedTuple):
    status: int
    """0 when none came."""
    body: str
    retry_after: str = ""


def ask(settings: Settings, prompt: str, schema: Mapping[str, object] | None) -> str:
    plain = {"model": settings.model, "messages": [{"role": "user", "content": prompt}]}
    options: dict[str, Any] = {"temperature": 0, "max_tokens": settings.max_tokens}
    if schema:
        format_ = {"name": "answer", "strict": True, "schema": schema}
        options["response_format"] = {"type": "json_schema", "json_schema": format_}
    reply = _post(settings, plain | options)
    if reply.status in (400, 422):
        # Servers and models differ in which options they take, and all take none.
        options = {}
        reply = _post(settings, plain)
    text, cut_off = _message(settings, reply)
    if cut_off and options:
        again = _post(settings, plain | options | {"max_tokens": 2 * settings.max_tokens})
        text, cut_off = _message(settings, again) if again.status not in (400, 422) else (text, cut_off)
    # Whatever a cut-off reply holds may be a draft that its end would have taken back.
    return "it stopped at the token limit; raise review.max_tokens" if cut_off else text


def endpoint(url: str) -> str:
    parts = urlsplit(url)
    path = parts.path.rstrip("/") or "/v1"
    return parts._replace(path=path.removesuffix("/chat/completions") + "/chat/completions").geturl()


def _key(settings: Settings) -> str:
    """OpenAI's own variable goes to OpenAI alone, unless the settings name it."""
    if settings.api_key_env:
        return os.environ.get(settings.api_key_env, "").strip()
    is_openai = urlsplit(str(settings.url)).hostname == "api.openai.com"
    return (os.environ.get(KEY_VARIABLE) or os.environ.get("OPENAI_API_KEY", "") * is_openai).strip()


def _post(settings: Settings, request: dict[str, Any]) -> _Reply:
    import httpx

    url, key = endpoint(str(settings.url)), _key(settings)
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    for attempt in range(settings.retries + 1):
        try:
            proxied = urlsplit(url).hostname not in _LOOPBACK
            with httpx.Client(timeout=settings.timeout, trust_env=proxied, headers=headers) as client:
                reply = _exchange(client, url, json.dumps(request), settings.timeout)
        except httpx.TimeoutException:
            reply = _Reply(0, f"timed out after {settings.timeout:g} s")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            reply = _Reply(0, str(error) or type(error).__name__)
        if attempt == settings.retries or (0 < reply.status < 500 and reply.status not in (408, 429)):
            break
        asked = float(reply.retry_after) if reply.retry_after.isdecimal() else 0
        time.sleep(min(max(asked, _FIRST_WAIT * 2**attempt), _LONGEST_WAIT))
    return reply


def _exchange(client: "httpx.Client", url: str, body: str, timeout: float) -> _Reply:
    # The client's own timeout starts again with every byte.
    deadline, content = time.monotonic() + timeout, b""
    with client.stream("POST", url, content=body) as response:
        for chunk in response.iter_bytes():
            content += chunk
            if time.monotonic() > deadline or len(content) > LONGEST_REPLY:
                return _Reply(0, f"the reply did not end within {timeout:g} s and 4 MB")
    return _Reply(
        response.status_code, content.decode(errors="replace"), response.headers.get("retry-after", "")
    )


def _message(settings: Settings, reply: _Reply) -> tuple[str, bool]:
    where = f"the judge at {urlsplit(str(settings.url)).netloc}"
    tail = Redactor([_key(settings)]).text(reply.body)[:600]
    fix = "Start the server, try again later, or correct `review:` in gate.yaml."
    if not reply.status:
        raise unreachable(f"{where} could not be reached: {tail}", fix)
    if reply.status in (401, 403):
        fix = f"Put its key in the environment variable {settings.api_key_env or KEY_VARIABLE}."
    if reply.status != 200:
        raise unreachable(f"{where} answered {reply.status}", fix, tail)
    try:
        choice = json.loads(reply.body)["choices"][0]
        content = choice["message"]["content"] or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        return text, choice.get("finish_reason") == "length"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise unreachable(f"{where} did not answer with a chat completion", fix, tail) from None
