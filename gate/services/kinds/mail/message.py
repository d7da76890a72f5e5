"""A received message, in the shapes that Mailpit's API gives it."""

import hashlib
import html
import os
import re
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from email.parser import BytesHeaderParser
from email.utils import getaddresses
from typing import Any

People = list[dict[str, str]]

HEADERS_WITH_PEOPLE = ("From", "To", "Cc", "Bcc", "Reply-To")


class Message:
    def __init__(self, raw: bytes, sender: str, recipients: list[str], username: str = "") -> None:
        self.id = os.urandom(11).hex()
        self.read = False
        self._sender, self._username = sender, username
        self._created = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.raw = self._as_delivered(raw, recipients)
        self._mail = message_from_bytes(self.raw, policy=policy.default)
        self.people = {name: _people(self._mail, name) for name in HEADERS_WITH_PEOPLE}
        self.subject = self._header("Subject")
        self.message_id = self._header("Message-ID").strip("<> ")
        self.html = self._body("html")
        self.text = self._body("plain") or _without_tags(self.html, link=r"\2 ( \1 )")
        leaves = _leaves(self._mail, "")
        self.parts = {number: part for number, part in leaves if part.get_filename() or _is_embedded(part)}
        self.tags = self._tags()

    @property
    def searchable(self) -> str:
        """Where there is an HTML part, Mailpit does not search the plain one."""
        headers = map(self._header, ("From", "Subject", "To", "Cc", "Bcc", "Reply-To", "Return-Path"))
        names = (file["FileName"] for file in self.files(inline=False))
        return " ".join([*headers, _without_tags(self.html, link=r"\2 \1 ") or self.text, *names])

    def summary(self) -> dict[str, Any]:
        snippet = " ".join((_without_tags(self.html) or self.text).split())
        return self._common() | {
            "Read": self.read,
            "Created": self._created,
            "Attachments": len(self.files(inline=False)),
            "Snippet": snippet if len(snippet) <= 200 else snippet[:200] + "...",
        }

    def whole(self) -> dict[str, Any]:
        date = getattr(self._mail["Date"], "datetime", None)
        return self._common() | {
            "ReturnPath": self._sender,
            "ListUnsubscribe": {
                "Header": self._header("List-Unsubscribe"),
                "HeaderPost": self._header("List-Unsubscribe-Post"),
                "Links": re.findall(r"<([^>]*)>", self._header("List-Unsubscribe")),
                "Errors": "",
            },
            "Date": date.isoformat().replace("+00:00", "Z") if date else self._created,
            "Text": self.text,
            "HTML": self.html,
            "Inline": self.files(inline=True),
            "Attachments": self.files(inline=False),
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
            "From": next(iter(self.people["From"]), {"Name": "", "Address": ""}),
            "Username": self._username,
            **{name.replace("-", ""): self.people[name] for name in ("To", "Cc", "Bcc", "Reply-To")},
            "Subject": self.subject,
            "Tags": self.tags,
            "Size": len(self.raw),
        }

    def _header(self, name: str) -> str:
        return str(self._mail[name] or "")

    def _as_delivered(self, raw: bytes, recipients: list[str]) -> bytes:
        """With the headers that the envelope implies."""
        mail = BytesHeaderParser(policy=policy.default).parsebytes(raw)
        named = {person["Address"].lower() for name in ("To", "Cc", "Bcc") for person in _people(mail, name)}
        added = {
            "Bcc": ", ".join(to for to in recipients if to.lower() not in named),
            "Message-ID": "" if mail["Message-ID"] else f"<{self.id}@gate>",
            "Return-Path": f"<{self._sender}>",
        }
        return "".join(f"{name}: {value}\r\n" for name, value in added.items() if value).encode() + raw

    def _tags(self) -> list[str]:
        """From X-Tags, and from what follows a `+` in an address."""
        addresses = [
            person["Address"] for name in ("To", "Cc", "Bcc", "From") for person in self.people[name]
        ]
        written = self._header("X-Tags").split(",")
        written += [tag for address in addresses for tag in address.partition("@")[0].split("+")[1:]]
        tags = (" ".join(re.sub(r"[^\w.@-]", " ", tag, flags=re.ASCII).split()) for tag in reversed(written))
        return sorted({tag.lower(): tag for tag in tags if tag}.values())

    def _body(self, subtype: str) -> str:
        if (part := self._mail.get_body((subtype,))) is None:
            return ""
        try:
            return content_of(part).decode(part.get_content_charset("utf-8"), errors="replace")
        except LookupError:
            return content_of(part).decode(errors="replace")

    def files(self, *, inline: bool) -> list[dict[str, Any]]:
        return [
            {
                "PartID": number,
                "FileName": part.get_filename(str(part["Content-ID"]).strip("<>")),
                "ContentType": part.get_content_type(),
                "ContentID": str(part["Content-ID"] or "").strip("<>"),
                "Size": len(content_of(part)),
                "Checksums": {
                    name: hashlib.new(name.lower(), content_of(part), usedforsecurity=False).hexdigest()
                    for name in ("MD5", "SHA1", "SHA256")
                },
            }
            for number, part in self.parts.items()
            if (part.get_content_disposition() != "attachment") == inline
        ]


def content_of(part: MIMEPart) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _leaves(part: Any, number: str) -> list[tuple[str, MIMEPart]]:
    if part.get_content_maintype() != "multipart":
        return [(number or "0", part)]
    children = enumerate(part.iter_parts(), 1)
    return [leaf for n, child in children for leaf in _leaves(child, f"{number}.{n}".lstrip("."))]


def _people(mail: EmailMessage, header: str) -> People:
    pairs = getaddresses([str(value) for value in mail.get_all(header, [])])
    return [{"Name": name, "Address": address} for name, address in pairs if address]


def _is_embedded(part: MIMEPart) -> bool:
    return bool(part["Content-ID"]) and part.get_content_maintype() != "text"


def _without_tags(page: str, link: str = r"\2") -> str:
    """`link` says what becomes of a link's address (1) and its text (2)."""
    page = re.sub(r"(?is)<(style|script|head|title|noscript)\b.*?</\1>|<!--.*?-->", "", page)
    page = re.sub(r"""(?is)<a\b[^>]*\bhref=["']([^"']*)["'][^>]*>(.*?)</a>""", link, page)
    page = re.sub(r"(?i)</?(a|b|i|u|em|strong|span|code|font|small)\b[^>]*>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
