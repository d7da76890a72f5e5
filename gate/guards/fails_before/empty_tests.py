"""A feature's tests that no behaviour could make fail, known by their text."""

from collections.abc import Iterator

from gate.engine.results import Check, Finding
from gate.guards.context import GuardContext
from gate.guards.fails_before.bypassed_assertions import judge_unrun
from gate.guards.fails_before.feature_tests import FeatureTests
from gate.guards.testing.asserts_nothing import asserts_nothing, returns_its_verdict
from gate.guards.testing.located import Located
from gate.guards.testing.own import cases_of, listed


def judge_empty_tests(context: GuardContext, tests: FeatureTests, failure: Check | None) -> Iterator[Finding]:
    """`failure` is their run on the old source, if that did not pass."""
    name, fresh = tests.feature.id, tests.fresh if tests.were_written else []
    judged = fresh or tests.ran
    if unreached := [e for e in fresh if any(each.unreachable for each in e.test.assertions)]:
        fix = "Take away the early `return` or `if False`. An async test needs a class that awaits it."
        yield tests.refusal(
            f"a test of {name} has assertions that never run: {_names(unreached)}", fix, unreached
        )
    elif fresh and (unrun := list(judge_unrun(context, tests))):
        yield from unrun
    elif judged and all(asserts_nothing(each.test) for each in judged) and not _proves_anyway(failure, fresh):
        error = f"the tests of {name} assert only constants: {_names(judged)}"
        finding = tests.refusal(error, "Assert on what the code under test returns or does.", judged)
        yield finding if fresh else Finding("warn", finding.problem, name)
    elif all(c.tests for c in tests.checks) and (
        unheard := [e for e in fresh if returns_its_verdict(e.test)]
    ):
        fix = "Assert it, since the runner ignores what a test returns."
        yield tests.refusal(f"a test of {name} returns its verdict: {_names(unheard)}", fix, unheard)


def _names(tests: list[Located]) -> str:
    return listed(each.test.name for each in tests)


def _proves_anyway(failure: Check | None, fresh: list[Located]) -> bool:
    """An older test failed on the baseline, whatever was added beside it; or a Go test panicked or raced there."""
    red = [test for test in cases_of([failure] if failure and fresh else []) if test.red]
    if any(test.title and test.runner == "go test" for test in red):
        return True
    titles, paths = {each.test.name for each in fresh}, {None, *(each.path for each in fresh)}
    return any(test.title not in titles if test.title else test.file not in paths for test in red)
