"""Hook runners that look only at staged files, of which a clean checkout has none."""

import re
from collections.abc import Iterator

from gate.engine.results import Check, Finding
from gate.guards.context import GuardContext
from gate.project.feature import Feature
from gate.runners.invocations import invocations
from gate.system.errors import Problem

_HOOK = re.compile(r"^\S.*?\.{3}(Passed|\(no files to check\) ?Skipped)$", re.MULTILINE)
_NOTHING_STAGED = re.compile(
    r"No staged files found|could not find any staged files|\(skip\) no (?:matching staged files|files for inspection)"
)
_GIVES_FILES = re.compile(r"-a|--(?:all-files|files|from-ref|source|last-commit)(?:=.*)?")


def judge_staged(context: GuardContext, check: Check, feature: Feature | None) -> Iterator[Finding]:
    """It blocks only where the hooks are all that a feature's command has to show."""
    output = context.session.runner.output_of(check)
    hooks = _HOOK.findall(output) if "(no files to check)" in output else []
    none_ran = bool(_NOTHING_STAGED.search(output)) or (bool(hooks) and "Passed" not in hooks)
    if not none_ran and not (hooks and _asks_for_staged_files(check.command, output)):
        return
    problem = Problem(
        f"`{check.shown}` exited 0, but its hooks had no files to check",
        "Nothing is staged in a clean checkout, so hooks that look at staged files pass on any code.",
        "Give them every file, as `pre-commit run --all-files` does, or run the linters themselves.",
        log=check.log,
    )
    is_all = none_ran and sum(call.program != "cd" for call in invocations(check.command)) == 1
    has_tests = bool(check.tests and check.tests.passed)
    yield Finding(
        "block" if feature and is_all and not has_tests else "warn", problem, feature.id if feature else None
    )


def _asks_for_staged_files(command: str, output: str) -> bool:
    """For where some hooks ran all the same. make prints the lines that it runs."""
    calls = re.findall(r"\b(?:pre[-_]commit|prek) run\b([^\n;&|]*)", f"{command}\n{output}")
    return any(not any(map(_GIVES_FILES.fullmatch, call.split())) for call in calls)
