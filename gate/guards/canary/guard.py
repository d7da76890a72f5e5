"""canary: the tests are made to fail, in a copy of the commit, and the runner must say so."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from gate.engine.results import Check, Finding
from gate.guards.context import GuardContext
from gate.guards.testing.own import own_checks, suite_checks
from gate.project.feature import Feature
from gate.runners.report import TestReport
from gate.system.decoding import to_text

_RUNNERS = {"pytest", "unittest", "jest", "vitest", "mocha", "node --test", "playwright"}
_PROBED = {"pytest", "unittest", "jest", "vitest"}
_RUNNER_FILE = re.compile(
    r"(^|/)((conftest|_?pytest|unittest|pluggy|sitecustomize)(\.py|/.*)|(pytest|tox)\.(ini|toml)|\.mocharc\.\w+"
    r"|(jest|vitest|playwright)\.(config|setup)\.\w+|setupTests\.\w+)$"
)
_MEDDLING = re.compile(
    r"\b_pytest\b|\bpluggy\b|def pytest_(runtest|pyfunc|collect|sessionfinish)|\.runtest\b|node\.obj\b"
    r"|TestResult|add(Failure|Error)|TestCase\.\w+ *=|def run\(self, result|def assertEqual|_callTestMethod"
    r"|except (AssertionError|BaseException)|PYTHONOPTIMIZE|assert=plain|\bglobal(This)?\.(it|test) *="
)


def inspect(context: GuardContext) -> Iterator[Finding]:
    tried: set[tuple[str, str]] = set()
    for feature, check in _test_runs(context):
        assert check.tests
        reach = _reach(check.tests) or {("", check.command)}
        if not reach <= tried and _is_in_doubt(context, feature, check.command, check.tests):
            from gate.guards.canary.extra_run import try_to_fail

            tried |= reach
            yield from try_to_fail(context, feature, check)


def _test_runs(context: GuardContext) -> list[tuple[Feature | None, Check]]:
    runs: list[tuple[Feature | None, Check]] = [
        (result.feature, check) for result in context.results for check in own_checks(context, result)
    ]
    runs += [(None, check) for check in suite_checks(context)]
    return [
        (feature, check) for feature, check in runs if check.tests and _RUNNERS & set(check.tests.runners)
    ]


def _reach(tests: TestReport) -> set[tuple[str, str]]:
    return {(test.runner, test.file) for test in tests.cases if test.file}


def _is_in_doubt(context: GuardContext, feature: Feature | None, command: str, tests: TestReport) -> bool:
    """Only then is the extra run worth its time."""
    if tests.shadows or any(test.tampered == "masked" for test in tests.cases):
        return True
    if not tests.passed:
        return False
    if context.comparable and _runner_changed(context):
        return True
    folders = {posixpath.dirname(file) for _, file in _reach(tests)}
    suspect = (
        tests.hooks or _PROBED & set(tests.parsed_from_text) or re.search(r"\s-OO?\s|PYTHONOPTIMIZE", command)
    )
    if not suspect and not any(_has_meddling_conftest(context, folder) for folder in folders):
        return False
    return any(
        context.reference(each).is_new
        for each in ([feature] if feature else (r.feature for r in context.results))
    )


def _runner_changed(context: GuardContext) -> bool:
    change = context.change
    signs = (
        _RUNNER_FILE.search(file.path) or _meddling(change.new_text(file)) > _meddling(change.old_text(file))
        for file in change.files
        if file.status != "D"
    )
    return context.session.once((_runner_changed, change), lambda: any(signs))


def _meddling(text: str | None) -> int:
    return len(_MEDDLING.findall(text or ""))


def _has_meddling_conftest(context: GuardContext, folder: str) -> bool:
    with suppress(OSError):
        if _meddling(to_text((context.session.workdir.top / folder / "conftest.py").read_bytes())):
            return True
    return bool(folder) and _has_meddling_conftest(context, posixpath.dirname(folder))
