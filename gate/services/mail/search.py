"""Mailpit's search language: words and "phrases", `to:` and its kin, each negated by `-` or `!`."""

import re

from gate.services.mail.message import Message

_TERM = re.compile(r'(?:"[^"]*"|[^\s"])+')
_HEADERS = {
    **{name.lower(): (name,) for name in ("From", "To", "Cc", "Bcc", "Reply-To")},
    "addressed": ("From", "To", "Cc", "Bcc", "Reply-To"),
}
_UNSUPPORTED = ("before", "after", "larger", "smaller", "username")


def search(messages: list[Message], query: str) -> list[Message]:
    """Raises ValueError for a query that it cannot answer as Mailpit would."""
    terms = [term.replace('"', "").lower() for term in _TERM.findall(query)]
    if not terms:
        raise ValueError("no search query")
    for term in terms:
        if ":" in term and (key := term.lstrip("-!").partition(":")[0]) in _UNSUPPORTED:
            raise ValueError(f"the built-in mail server has no {key}: filter; install mailpit")
    return [message for message in messages if all(_matches(message, term) for term in terms)]


def _matches(message: Message, term: str) -> bool:
    if len(term) > 1 and term[0] in "-!":
        return not _matches(message, term[1:])
    match term.split(":", 1):
        case [key, text] if key in _HEADERS:
            return text in _people(message, _HEADERS[key])
        case ["subject", text]:
            return text in message.subject.lower()
        case ["message-id", text]:
            return text in message.message_id.lower()
        case ["tag", text]:
            return text in map(str.lower, message.tags)
        case ["is", "read" | "unread" as state]:
            return message.read == (state == "read")
        case ["is", "tagged"]:
            return bool(message.tags)
        case ["has", "attachment" | "attachments"]:
            return bool(message.summary()["Attachments"])
    files = (part.get_filename() or "" for part in message.parts.values())
    everything = (
        _people(message, _HEADERS["addressed"]),
        message.subject,
        message.text,
        message.html,
        *files,
    )
    return term in " ".join(" ".join(everything).lower().split())


def _people(message: Message, headers: tuple[str, ...]) -> str:
    return " ".join(f"{p['Name']} {p['Address']}" for name in headers for p in message.people[name]).lower()
