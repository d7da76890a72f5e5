"""Recognising credentials in text, so that they can be refused and never repeated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_PROVIDERS = {
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,}",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}",
    "a Slack token": r"xox[abeprs]-\d{6,}-[A-Za-z0-9-]{10,}|xapp-\d-[A-Z0-9]+-\d+-[a-z0-9]{16,}",
    "a Slack webhook": r"hooks\.slack\.com/services/T[A-Z0-9]{6,}/B[A-Z0-9]{6,}/[A-Za-z0-9]{20,}",
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{20,}",
    "an Anthropic key": r"sk-ant-[a-z]+\d\d-[\w-]{30,}",
    "an OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{40,}|sk-[A-Za-z0-9]{48,}",
    "an OpenRouter key": r"sk-or-v1-[a-f0-9]{64}",
    "a Groq key": r"gsk_[A-Za-z0-9]{52}",
    "a Google key": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}",
    "an npm token": r"npm_[A-Za-z0-9]{36,}",
    "a PyPI token": r"pypi-AgE[\w-]{50,}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a DigitalOcean token": r"do[por]_v1_[a-f0-9]{64}",
    "a Docker Hub token": r"dckr_pat_[\w-]{27,}",
    "a Shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "a Vault token": r"hv[sb]\.[\w-]{90,}",
    "an age key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
}
_CERTAIN = {kind: f"({pattern})" for kind, pattern in _PROVIDERS.items()} | {
    "an AWS secret key": r"(?i:aws_?secret_?(?:access_?)?key)\W{1,6}([A-Za-z0-9/+]{40})(?![\w/+])",
    "an Azure storage key": r"AccountKey=([A-Za-z0-9/+]{86}==)",
}
_SUSPECT = {
    "a Stripe test key": r"\b([sr]k_test_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9]{24,})",
    "a signed web token": r"(eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}\.[\w-]{20,})",
    "a password in a URL": r"://[^\s:/@]{1,64}:([^\s:/@${}<>%]{8,128})@(?!localhost|127\.|[\w.]*example\.)[\w-]+\.",
    "a hard-coded credential": (
        r"""(?i:secret|token|passw(?:or)?d|api_?key|(?:access|private|signing)_?key)"""
        r"""(?!(?i:i[sz]er|_?(?:ur[li]|path|file|name|hasher|header|endpoint|field|type|algorithm)))"""
        r"""\w{0,20}["']?\s*(?::=|[:=])\s*"""
        r"""(?:["']|(?=[\w/+=-]{12,200}+\r?$))"""
        r"""((?=[^\s"']{0,200}\d)(?=[^\s"']{0,200}[A-Za-z])[\w/+=!@#%^&*.-]{12,200}+)(?:["']|\r?$)"""
    ),
}
_PLACEHOLDER = re.compile(
    r"EXAMPLE|[Ee]xample|SAMPLE|YOUR|[Yy]our[-_A-Z]|(?i:x{6}|placeholder|redacted|change_?-?me|replace)|0{12}"
    # From the documentation of GitHub, Stripe, jwt.io and Azurite.
    r"|16C7e42F292c6912|4eC39HqLyjWDarjt|SflKxwRJSMeKKF2Q|Eby8vdM02xNOcqFl"
)
# After `\n` in a string literal a token follows a letter, and is no part of a longer word all the same.
_INSIDE_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nt])")
# Most text holds no run long enough to be a credential, and is spared the patterns.
_LONG_RUN = re.compile(r"[^\s\"']{12}")
_MADE_UP = re.compile(r"FAKE|[Ff]ake|DUMMY|[Dd]ummy")
_KEY_HEADER = re.compile(r"-----BEGIN (?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?-----")
# What may stand between the header and the key: quotes, escapes, comment marks, armour headers.
_KEY_BODY = re.compile(
    r"""(?:\\[rn]|[\s"'`,+#*\\]|//|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+)*+"""
    r"""((?:[A-Za-z0-9/+=]{16,}+(?:\\[rn]|[\s"'`,+#\\])*+)++)"""
)


@dataclass(frozen=True, slots=True)
class Secret:
    kind: str
    certain: bool
    """A private key or a provider's token, as opposed to something that looks like one."""
    start: int
    end: int
    value: str = field(repr=False)


def find_secrets(text: str) -> list[Secret]:
    if not _LONG_RUN.search(text):
        return []
    found = list(_private_keys(text))
    for patterns in (_CERTAIN, _SUSPECT):
        for kind, pattern in patterns.items():
            for match in re.finditer(pattern, text, re.MULTILINE):
                (start, end), value = match.span(1), match[1]
                if _PLACEHOLDER.search(value) or _INSIDE_WORD.match(text, start):
                    continue
                if any(start < other.end and other.start < end for other in found):
                    continue
                found.append(
                    Secret(kind, patterns is _CERTAIN and not _MADE_UP.search(value), start, end, value)
                )
    return sorted(found, key=lambda secret: secret.start)


def redact(text: str, mask: str = "***") -> str:
    for secret in reversed(find_secrets(text)):
        text = f"{text[: secret.start]}{mask}{text[secret.end :]}"
    return text


def _private_keys(text: str) -> Iterator[Secret]:
    """A header alone is no key: parsers and documentation hold it too."""
    for header in _KEY_HEADER.finditer(text):
        if body := _KEY_BODY.match(text, header.end()):
            value = body[1].rstrip("\"'`,#\\ \t\r\n")
            # A long key holds any short word by chance, so only its start can mark it as a placeholder.
            if not _PLACEHOLDER.search(value[:32]):
                yield Secret("a private key", True, body.start(1), body.start(1) + len(value), value)
