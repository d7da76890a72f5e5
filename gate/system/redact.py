"""Keeping secrets and this machine's paths out of records and reports."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import quote, quote_plus

from gate.system.env_files import assignments
from gate.system.errors import Problem
from gate.system.secrets import redact

MASK = "***"

_SECRET_NAME = re.compile(
    r"PASSW|PASS$|PASSPHRASE|PWD$|SECRET|TOKEN|CREDENTIAL|PRIVATE|(?:^|_)(?:KEY|PW|PIN|SALT|AUTH)$|API_?KEY",
    re.IGNORECASE,
)
# `TOKEN_URL` and `PASSWORD_HASHER` are about a secret, and are none.
_ABOUT_A_SECRET = re.compile(
    r"_(?:UR[LI]|HOST|PATH|FILE|DIR|TYPE|NAME|HEADER|HASHER|ALGORITHM|BACKEND|PROVIDER|TTL|LENGTH|ENABLED)$",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,6}|.{0,3}")
_ADDRESS = re.compile(r"\w[\w+]*://\S*|[.~]*/\S*|[\w.@-]+\.[a-z]+(?::\d+)?")
_LONGEST_PLAIN = 20
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)([^\s@/]+)(?=@)")
_INLINE_SECRET = re.compile(r"(\b\w*(?:PASSWORD|SECRET|TOKEN|API_KEY)=)(?:'[^']*'|\"[^\"$]*\"|[^\s$'\"]+)")


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), paths: Mapping[str, str] | None = None) -> None:
        spellings = {form for s in secrets if s for form in (s, quote(s, safe=""), quote_plus(s))}
        # A short value is masked only as a whole word, or "test" would eat into "pytest".
        patterns = [
            re.escape(form) if len(form) >= 10 else rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])"
            for form in sorted(spellings, key=len, reverse=True)
        ]
        self._secrets = re.compile("|".join(patterns)) if patterns else None
        self._paths = [
            (re.compile(rf"(?<![\w.-]){re.escape(path)}(?!\.?[\w-])"), name)
            for path, name in sorted((paths or {}).items(), key=lambda pair: -len(pair[0]))
            if len(path) > 1
        ]

    def text(self, text: str) -> str:
        if not text:
            return text
        text = redact(text, MASK)
        for path, name in self._paths:
            text = path.sub(name, text)
        if self._secrets:
            text = self._secrets.sub(MASK, text)
        return _INLINE_SECRET.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}", text))

    def problem(self, problem: Problem) -> Problem:
        error, fix, tail = map(self.text, (problem.error, problem.fix, problem.tail))
        return replace(problem, error=error, fix=fix, tail=tail)


def secrets_in_dotenv(text: str) -> set[str]:
    return secrets_among(assignments(text.encode(errors="replace")))


def secrets_among(variables: Iterable[tuple[str, str]]) -> set[str]:
    """Of an env file's names and values: all but the plain words and addresses under ordinary names."""
    found: set[str] = set()
    for name, value in variables:
        # Node's dotenv also takes backticks for quotes, and any `#` for the start of a comment.
        lines = {*value.splitlines(), *value.strip("`").partition("#")[0].splitlines()}
        if is_secret_name(name):
            found.update(line for line in lines if len(line) >= 3 and line.lower() not in ("true", "false"))
        else:
            found.update(line for line in lines if len(line) >= 6 and not is_plain(line))
        found.update(password for _, password in _URL_PASSWORD.findall(value))
    return found


def secrets_in_environment(env: Mapping[str, str]) -> set[str]:
    named = (value for name, value in env.items() if is_secret_name(name))
    return {value for value in named if len(value) >= 6 and not value.startswith("/")}


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def is_plain(value: str) -> bool:
    """A few words, such as `development` or `us-east-1`, or an address that is made of words."""
    if _URL_PASSWORD.search(value) or not all(map(_WORD.fullmatch, re.split(r"[-_./:@,=?&+~ ]", value))):
        return False
    return len(value) <= _LONGEST_PLAIN or all(_ADDRESS.fullmatch(part.strip()) for part in value.split(","))
