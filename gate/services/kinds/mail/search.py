"""Mailpit's search language: words and "phrases", `to:` and its kin, each negated by `-` or `!`."""

import json
import re

from gate.services.kinds.mail.message import HEADERS_WITH_PEOPLE, Message

_TERM = re.compile(r'(?:"[^"]*"?|[^ "])+')
_HEADERS = {**{name.lower(): (name,) for name in HEADERS_WITH_PEOPLE}, "addressed": HEADERS_WITH_PEOPLE}
_FILTERS = (*_HEADERS, "subject", "message-id", "tag")
_UNSUPPORTED = ("before", "after", "larger", "smaller", "username")


def search(messages: list[Message], query: str) -> list[Message]:
    """Raises NotImplementedError for a query that it cannot answer as Mailpit would."""
    for term in (term.replace('"', "").strip() for term in _TERM.findall(query)):
        wanted = not (len(term) > 1 and term[0] in "-!")
        key, colon, text = (term if wanted else term[1:]).partition(":")
        if colon and key.lower() in _UNSUPPORTED:
            raise NotImplementedError(f"the search filter {key}:")
        if not colon or key.lower() not in (*_FILTERS, "is", "has"):
            key, text = "", key + colon + text
        if _plain(text):
            messages = [message for message in messages if _matches(message, key.lower(), text) == wanted]
    return messages


def _matches(message: Message, key: str, text: str) -> bool:
    match key, _plain(text):
        case header, plain if header in _HEADERS:
            people = (message.people[name] for name in _HEADERS[header] if message.people[name])
            return any(_like(plain, json.dumps(each, ensure_ascii=False)) for each in people)
        case "subject", _:
            return _like(text, message.subject)
        case "message-id", plain:
            return _like(plain, message.message_id)
        case "tag", plain:
            return plain in map(str.lower, message.tags)
        case "is", "read" | "unread" as state:
            return message.read == (state == "read")
        case "is", "tagged":
            return bool(message.tags)
        case "has", "attachment" | "attachments" | "inline" | "inlines" as kind:
            return bool(message.files(inline=kind.startswith("inline")))
    return _like(_plain(f"{key}:{text}" if key else text), _plain(message.searchable))


def _like(pattern: str, text: str) -> bool:
    """As SQLite's LIKE, which Mailpit searches with: `_` and `%` are wildcards, and only ASCII has case."""
    expression = re.sub("%+", ".*", re.escape(pattern)).replace("_", ".")
    return re.search(expression, text, re.IGNORECASE | re.ASCII | re.DOTALL) is not None


def _plain(text: str) -> str:
    return " ".join(re.sub(r'[<>",;()\ufeff]', " ", text).split()).lower()
