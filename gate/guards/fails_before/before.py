"""A feature's tests, read for what they assert and run on the baseline's source."""

from collections.abc import Iterator

from gate.engine.results import Check, Finding
from gate.guards.context import GuardContext, note
from gate.guards.fails_before.bypassed_assertions import judge_unrun
from gate.guards.testing.asserts_nothing import asserts_nothing, returns_its_verdict
from gate.guards.testing.failures import cause_of
from gate.guards.testing.located import Located, Results
from gate.guards.testing.own import cases_of, listed, named_tests
from gate.guards.testing.work import Work, tests_at, work_since
from gate.project.feature import Feature
from gate.syntax.testcases import script_as_test
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "A test that passes without the work cannot show that the work was done."


def judge_before(context: GuardContext, feature: Feature, checks: list[Check]) -> Iterator[Finding]:
    work = work_since(context, context.base) if context.comparable else None
    named = {path for check in checks for path in named_tests(context, feature, check.command)}
    ran = _tests_that_passed(context, checks, named, work)
    fresh = [each for each in ran if work and each in work.fresh_tests]
    if not ran:
        ran = _scripts_of_asserts(context, named)
        fresh = [each for each in ran if work and any(each.path == c.path for c in work.test_changes)]
    failure = _failure_on_baseline(context, feature, checks, work) if work else None
    if failure:
        yield note(f"on the baseline's source, the tests of {feature.id} {_how(failure)}", feature.id)
    judged = fresh or ran
    if unreached := [e for e in fresh if any(each.unreachable for each in e.test.assertions)]:
        error = (
            f"a test of {feature.id} has assertions that never run: {listed(e.test.name for e in unreached)}"
        )
        fix = "Take away the early `return` or `if False`. An async test needs a class that awaits it."
        yield _block(feature, error, fix, unreached)
    elif unrun := list(judge_unrun(context, feature, checks, fresh) if fresh else ()):
        yield from unrun
    elif judged and all(asserts_nothing(each.test) for each in judged) and not _proves_anyway(failure, fresh):
        error = f"the tests of {feature.id} assert only constants: {listed(e.test.name for e in judged)}"
        finding = _block(feature, error, "Assert on what the code under test returns or does.", judged)
        yield finding if fresh else Finding("warn", finding.problem, feature.id)
    elif all(c.tests for c in checks) and (unheard := [e for e in fresh if returns_its_verdict(e.test)]):
        error = f"a test of {feature.id} returns its verdict: {listed(e.test.name for e in unheard)}"
        yield _block(feature, error, "Assert it, since the runner ignores what a test returns.", unheard)
    elif work and not failure:
        yield _already_passing(context, feature, work, fresh, named)


def _already_passing(
    context: GuardContext, feature: Feature, work: Work, fresh: list[Located], named: set[str]
) -> Finding:
    error = f"the tests of {feature.id} are already passing on the baseline's source"
    scripts = {c.path for c in work.test_changes} & named - {each.path for each in work.new_tests}
    tests = scripts | {each.path for each in fresh}
    if tests and work.source_changes and not _brought_only(tests, context, feature):
        error += f", without the change to {listed(change.path for change in work.source_changes)}"
        fix = (
            "Add a test that fails without that change. Work that changes no behaviour has `kind: refactor`, "
            "and work that adds tests to existing code has `kind: test`."
        )
        return _block(feature, error, fix, fresh)
    fix = "Nothing, if the code landed earlier. Otherwise add a test that fails without the work."
    return Finding("warn", Problem(error, _WHY, fix), feature.id)


def _brought_only(tests: set[str], context: GuardContext, feature: Feature) -> bool:
    """On a branch, the source may have changed for other features: before its start, or after its proof."""
    works = [Work(context, *span) for span in context.spans_of(feature)]
    brought = any(tests & {change.path for change in work.test_changes} for work in works)
    return brought and not any(work.source_changes for work in works)


def _block(feature: Feature, error: str, fix: str, tests: list[Located]) -> Finding:
    place = (tests[0].path, tests[0].test.line) if tests else (None, None)
    digest = digest_of(["fails-before", feature.id, feature.contract.digest, [e.test.code for e in tests]])
    return Finding("block", Problem(error, _WHY, fix, *place), feature.id, digest)


def _tests_that_passed(
    context: GuardContext, checks: list[Check], named: set[str], work: Work | None
) -> list[Located]:
    passed = [test for test in cases_of(checks) if test.status == "passed"]
    changed = {each.path for each in work.fresh_tests} if work else set()
    if not passed:
        return tests_at(
            context, context.head, named or (changed if any(check.tests for check in checks) else ())
        )
    paths = {test.file for test in passed if test.file}
    if titles := {test.title for test in passed if test.title and not test.file}:
        paths |= named or changed | _files_mentioning(context, titles)
    results = Results(passed)
    return [each for each in tests_at(context, context.head, paths) if results.of(each)]


def _scripts_of_asserts(context: GuardContext, named: set[str]) -> list[Located]:
    """None, unless every file that the commands name is one."""
    contents = context.git.read_many(context.head, sorted(named))
    tests = {path: script_as_test(path, text.decode(errors="replace")) for path, text in contents.items()}
    scripts = [Located(path, test) for path, test in tests.items() if test and test.assertions]
    return scripts if len(scripts) == len(tests) else []


def _files_mentioning(context: GuardContext, titles: set[str]) -> set[str]:
    patterns = "\n".join(titles).encode(errors="replace")
    found = context.git.attempt("grep", "-lzIF", "-f", "-", context.head, stdin=patterns).stdout
    return {row.partition(":")[2] for row in found.decode(errors="replace").split("\0") if row}


def _failure_on_baseline(
    context: GuardContext, feature: Feature, checks: list[Check], work: Work
) -> Check | None:
    """The first command that does not pass there."""
    files = work.with_old_source()
    if not files:
        return None
    with context.session.variant(context.head, files) as workdir:
        for check in checks:
            again = context.session.rerun(
                f"{feature.id} on the baseline", check.command, feature, workdir, migrate=True
            )
            tests, expected = again.tests, check.tests.passed if check.tests else 0
            if not again.passed or (tests and tests.failed) or (tests.passed if tests else 0) < expected:
                return again
    return None


def _how(failure: Check) -> str:
    red = [test for test in cases_of([failure]) if test.red]
    causes = {cause_of(test.message) for test in red} or {cause_of(failure.tail.rpartition("\n")[2])}
    if "assertion" in causes:
        return "failed by assertion"
    if "import" in causes or any(not test.title for test in red):
        return "failed to import"
    if failure.passed and not red:
        return "did not all run"
    return "failed with an error" if failure.tests else f"failed with exit code {failure.exit_code}"


def _proves_anyway(failure: Check | None, fresh: list[Located]) -> bool:
    """An older test failed on the baseline, whatever was added beside it; or a Go test panicked or raced there."""
    red = [test for test in cases_of([failure] if failure and fresh else []) if test.red]
    if any(test.title and test.runner == "go test" for test in red):
        return True
    titles, paths = {each.test.name for each in fresh}, {None, *(each.path for each in fresh)}
    return any(test.title not in titles if test.title else test.file not in paths for test in red)
