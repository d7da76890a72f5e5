"""A received message, in the shapes that Mailpit's API gives it."""

import html
import os
import re
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import MIMEPart
from email.utils import getaddresses
from typing import Any

People = list[dict[str, str]]


class Message:
    def __init__(self, raw: bytes, sender: str, recipients: list[str]) -> None:
        self.id = os.urandom(11).hex()
        self.raw = raw
        self.read = False
        self._sender = sender
        self._created = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self._mail = message_from_bytes(raw, policy=policy.default)
        self.people = {name: self._people(name) for name in ("From", "To", "Cc", "Bcc", "Reply-To")}
        named = {person["Address"].lower() for name in ("To", "Cc", "Bcc") for person in self.people[name]}
        self.people["Bcc"] += [{"Name": "", "Address": to} for to in recipients if to.lower() not in named]
        self.subject = str(self._mail["Subject"] or "")
        self.message_id = str(self._mail["Message-ID"] or f"{self.id}@gate").strip("<> ")
        self.html = self._body("html")
        self.text = self._body("plain") or _without_tags(self.html)
        self.parts = {number: part for number, part in _leaves(self._mail, "") if part.get_filename()}
        self.tags = sorted(filter(None, map(str.strip, str(self._mail["X-Tags"] or "").split(","))))

    def summary(self) -> dict[str, Any]:
        snippet = " ".join((_without_tags(self.html) or self.text).split())
        return self._common() | {
            "Read": self.read,
            "Created": self._created,
            "Attachments": len(self._files(inline=False)),
            "Snippet": snippet if len(snippet) <= 200 else snippet[:200] + "...",
        }

    def whole(self) -> dict[str, Any]:
        date = getattr(self._mail["Date"], "datetime", None)
        return self._common() | {
            "ReturnPath": self._sender,
            "Date": date.isoformat().replace("+00:00", "Z") if date else self._created,
            "Text": self.text,
            "HTML": self.html,
            "Inline": self._files(inline=True),
            "Attachments": self._files(inline=False),
        }

    def headers(self) -> dict[str, list[str]]:
        headers: dict[str, list[str]] = {}
        for name, value in self._mail.raw_items():
            headers.setdefault(name.title(), []).append(" ".join(value.split()))
        return headers

    def _common(self) -> dict[str, Any]:
        return {
            "ID": self.id,
            "MessageID": self.message_id,
            "From": next(iter(self.people["From"]), {"Name": "", "Address": self._sender}),
            **{name.replace("-", ""): self.people[name] for name in ("To", "Cc", "Bcc", "Reply-To")},
            "Subject": self.subject,
            "Tags": self.tags,
            "Size": len(self.raw),
        }

    def _people(self, header: str) -> People:
        pairs = getaddresses([str(value) for value in self._mail.get_all(header, [])])
        return [{"Name": name, "Address": address} for name, address in pairs if address]

    def _body(self, subtype: str) -> str:
        if (part := self._mail.get_body((subtype,))) is None:
            return ""
        try:
            return content_of(part).decode(part.get_content_charset("utf-8"), errors="replace")
        except LookupError:
            return content_of(part).decode(errors="replace")

    def _files(self, inline: bool) -> list[dict[str, Any]]:
        return [
            {
                "PartID": number,
                "FileName": part.get_filename(),
                "ContentType": part.get_content_type(),
                "ContentID": str(part["Content-ID"] or "").strip("<>"),
                "Size": len(content_of(part)),
            }
            for number, part in self.parts.items()
            if (part.get_content_disposition() == "inline") == inline
        ]


def content_of(part: MIMEPart) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _leaves(part: Any, number: str) -> list[tuple[str, MIMEPart]]:
    if part.get_content_maintype() != "multipart":
        return [(number or "0", part)]
    children = enumerate(part.iter_parts(), 1)
    return [leaf for n, child in children for leaf in _leaves(child, f"{number}.{n}".lstrip("."))]


def _without_tags(page: str) -> str:
    """A link keeps its address: that is what a test looks for."""
    page = re.sub(r"(?is)<(style|script|head)\b.*?</\1>", "", page)
    page = re.sub(r"""(?is)<a\b[^>]*\bhref=["']([^"']*)["'][^>]*>(.*?)</a>""", r"\2 ( \1 )", page)
    return html.unescape(" ".join(re.sub(r"<[^>]*>", " ", page).split()))
