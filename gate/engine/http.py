"""The `http` checker."""

import json
from collections.abc import Mapping
from string import Template
from typing import Any

import httpx

_MAX_BODY = 16 << 20


def ask(options: Mapping[str, Any], env: Mapping[str, str], timeout: float) -> tuple[bool, str, str]:
    """Whether the last reply was as expected, what happened, and the start of its body."""
    url = Template(options["url"]).safe_substitute(env)
    if "://" not in url.partition("?")[0]:
        if "APP_URL" not in env:
            return False, f"cannot ask for {url}: gate.yaml configures no app", ""
        url = f"{env['APP_URL'].rstrip('/')}/{url.lstrip('/')}"
    try:
        status, body = _last_reply(url, options, timeout)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return False, f"got no reply: {error or type(error).__name__}", ""
    expected = options.get("status")
    if status != expected if expected else status >= 400:
        return False, f"expected {expected or 'a status below 400'}, got {status}", body[:600]
    contains = options.get("contains", [])
    for text in [contains] if isinstance(contains, str) else contains:
        if text not in body:
            return False, f"got {status}, but the reply lacks {text!r}", body[:600]
    times = f" x{options['repeat']}" if options.get("repeat", 1) > 1 else ""
    return True, f"{options.get('method', 'GET').upper()} {options['url']}{times} gave {status}", ""


def _last_reply(url: str, options: Mapping[str, Any], timeout: float) -> tuple[int, str]:
    headers, body = httpx.Headers(options.get("headers", {})), options.get("body")
    if body is not None and not isinstance(body, str):
        headers.setdefault("Content-Type", "application/json")
        is_form = "x-www-form-urlencoded" in headers["Content-Type"] and isinstance(body, dict)
        body = str(httpx.QueryParams(body)) if is_form else json.dumps(body)
    # No proxy from the environment, and no redirect: the reply judged is this server's own.
    with httpx.Client(trust_env=False, timeout=timeout) as client:
        for _ in range(options.get("repeat", 1)):
            with client.stream(
                options.get("method", "GET").upper(), url, headers=headers, content=body
            ) as reply:
                text = ""
                for chunk in reply.iter_text():
                    text += chunk
                    if len(text) > _MAX_BODY:
                        break
    return reply.status_code, text
