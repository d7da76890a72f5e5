"""Keeping secrets and this machine's paths out of records and reports."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import quote, quote_plus

from gate.system.errors import Problem
from gate.system.secrets import redact

MASK = "***"

_SECRET_NAME = re.compile(
    r"PASSW|PASS$|PWD$|SECRET|TOKEN|CREDENTIAL|PRIVATE|(?:^|_)KEY$|API_?KEY", re.IGNORECASE
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@]*:)([^\s@/]+)(?=@)")
_INLINE_SECRET = re.compile(r"(\b\w*(?:PASSWORD|SECRET|TOKEN|API_KEY)=)(?:'[^']*'|\"[^\"$]*\"|[^\s$'\"]+)")
_DOTENV_LINE = re.compile(r"""^\s*(?:export\s+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*))""", re.M)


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
    """Every value but those too short to be secret, such as `true` or `8000`."""
    found: set[str] = set()
    for name, double, single, bare in _DOTENV_LINE.findall(text):
        value = double or single or bare.partition(" #")[0].strip()
        shortest = 3 if _SECRET_NAME.search(name) else 6
        found.update(line for line in value.splitlines() if len(line) >= shortest)
        found.update(password for _, password in _URL_PASSWORD.findall(value))
    return found


def secrets_in_environment(env: Mapping[str, str]) -> set[str]:
    named = (value for name, value in env.items() if _SECRET_NAME.search(name))
    return {value for value in named if len(value) >= 6 and not value.startswith("/")}
