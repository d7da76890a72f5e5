"""What a command's failure means, and what to do about it."""

import re
from collections.abc import Iterable

from gate.runners.report import TestReport

_FAILURES_NAMED = 3
_NOT_FOUND = re.compile(
    r"^(?:\S*sh(?:: line \d+|: \d+)?|\S+: (?:line )?\d+): ([\w.+-]+): (?:command )?not found$"
    r"|^g?make(?:\[\d+\])?: ([\w.+-]+): (?:No such file or directory|[Cc]ommand not found)$"
    r"|^(?:/usr/bin/)?env: \W?([\w.+-]+)\W?: No such file or directory$"
    r"|^pyenv: ([\w.+-]+): command not found$"
    # An interpreter that is called by its full path, or through a `#!` line.
    r"|^\S+: (?:line \d+: )?(/\S*/(?:python[\d.]*|node|ruby|perl|java|\w*sh)): No such file or directory$"
    r"|(\S+): bad interpreter|(\S+): cannot execute: required file not found",
    re.MULTILINE,
)
_NO_TOOL_MODULE = re.compile(
    r"^\S*python[\d.]*: No module named (pytest|ruff|mypy|flake8|tox|nox|pip)$", re.M
)
_MODULE_SUFFIX = re.compile(r"(?<=\w)(?:\.py|\.[cm]?[jt]s|(?:\.[\w-]+)?\.so)$")
_NOISE = re.compile(
    r"(?:^|/)(?:__pycache__|\.\w+_cache|\.gate|\.DS_Store|\.idea|\.vscode|\.hypothesis)(?:/|$)"
)


def missing_program(exit_code: int, tail: str) -> str | None:
    """A program that is not installed. A missing script of the project's has a slash, and is not one."""
    if exit_code in (126, 127) or re.search(r"\] Error 12[67]", tail):
        found = list(_NOT_FOUND.finditer(tail))
        if found and "required file" in found[-1][0]:
            return f"the interpreter of {found[-1][found[-1].lastindex or 0]}"
        return next(filter(None, found[-1].groups())) if found else None
    module = _NO_TOOL_MODULE.search(tail)
    return module[1] if module else None


def unseen_failures(tests: TestReport | None, tail: str) -> str:
    """Some runners end with totals or a stack trace, and have said why a test failed further up."""
    red = [test for test in tests.cases if test.red] if tests else []
    reasons = [test.message.strip().partition("\n")[0] for test in red]
    if any(reason and reason.rpartition("Error: ")[2][:40] in tail for reason in reasons):
        return ""
    places = (f"{test.file}:{test.line}: " if test.file and test.line else "" for test in red)
    lines = zip(places, red[:_FAILURES_NAMED], reasons, strict=False)
    return "".join(
        f"\n{place}{test.name} failed: {reason}".removesuffix(": ") for place, test, reason in lines
    )


def likely_missing(ignored: Iterable[str], command: str, output: str) -> list[str]:
    """Of the ignored paths that the checkout lacks, those the failure mentions, and any `.env`."""
    text = f"{command}\n{output[-20_000:]}"
    likely = []
    for path in ignored:
        name = path.rstrip("/").rpartition("/")[2]
        # An import names a module without its suffix, and perhaps after its package.
        stem = _MODULE_SUFFIX.sub("", name)
        before = r"[\w.-]" if stem == name else r"[\w-]"
        mentioned = re.search(rf"(?<!{before}){re.escape(stem)}(?![\w-])", text) if stem in text else None
        if not _NOISE.search(path) and (mentioned or name.startswith(".env")):
            likely.append(path.rstrip("/"))
    return likely[:5]
