"""Tests of a feature that are reported as passed, though they were never really made."""

from collections.abc import Callable, Iterator

from gate.engine.results import Check, Finding
from gate.guards.context import GuardContext
from gate.guards.testing.asserts_nothing import asserts_nothing
from gate.guards.testing.located import Located, Results
from gate.guards.testing.own import cases_of, listed
from gate.guards.testing.work import Files, work_since
from gate.guards.tests_kept.replay import run_all
from gate.project.feature import Feature
from gate.syntax.bypassed_assertions import Replacement, closing_exits, edited, unshadowing
from gate.syntax.testcases import TestFunction
from gate.syntax.tree import first_line
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "A test that does not get to its assertions proves nothing about the behaviour it describes."

_Rewrite = Callable[[str, str, TestFunction], list[Replacement]]
_FAULTS: list[tuple[_Rewrite, str, str]] = [
    (
        unshadowing,
        "fails, and is hidden by a later one of the same name",
        "Give each test a name of its own, and make both pass.",
    ),
    (
        closing_exits,
        "passes by going around its assertions",
        "Take away the early `return` or the condition, and make the test pass.",
    ),
]


def judge_unrun(
    context: GuardContext, feature: Feature, checks: list[Check], fresh: list[Located]
) -> Iterator[Finding]:
    """The text shows only that it could be so. One more run, with the way around closed, shows that it is."""
    paths = {each.path for each in fresh}
    contents = context.git.read_many(context.head, sorted(paths))
    texts = {path: content.decode(errors="replace") for path, content in contents.items()}
    # A test that is hidden with its class is in no report.
    work = work_since(context, context.base)
    written = [each for each in work.fresh_tests if each.path in paths]
    old_texts = {change.old_path: work.change.old_text(change) or "" for change in work.test_changes}
    for rewrite, what, fix in _FAULTS:
        suspects = {e: edits for e in written if (edits := rewrite(e.path, texts[e.path], e.test))}
        suspects = _without_meant_exits(suspects, fresh)
        names = {each.test.name for each in suspects}
        as_before = {
            e.test.name
            for e in work.old_tests
            if e.test.name in names and rewrite(e.path, old_texts[e.path], e.test)
        }
        suspects = {each: edits for each, edits in suspects.items() if each.test.name not in as_before}
        if not suspects:
            continue
        files: Files = {
            path: edited(text, [edit for e in suspects if e.path == path for edit in suspects[e]]).encode()
            for path, text in texts.items()
        }
        commands = [(feature, check.command) for check in checks]
        results = Results(cases_of(run_all(context, f"{feature.id} in full", commands, context.head, files)))
        # Some of a test's parameters may rightly end early, but none may fail in hiding.
        judge = any if rewrite is unshadowing else all
        found = [e for e in suspects if results.of(e) and judge(test.red for test in results.of(e))]
        if found:
            # A copy lacks what `check` built, so a test may fail there as it stands.
            as_it_is = Results(
                cases_of(run_all(context, f"{feature.id} as it is", commands, context.head, {}))
            )
            found = [each for each in found if not any(test.red for test in as_it_is.of(each))]
        if found:
            error = f"a test of {feature.id} {what}: {listed(each.test.name for each in found)}"
            digest = digest_of(["fails-before", feature.id, what, [each.test.code for each in found]])
            problem = Problem(error, _WHY, fix, found[0].path, found[0].test.line)
            yield Finding("block", problem, feature.id, digest)


def _without_meant_exits(
    suspects: dict[Located, list[Replacement]], fresh: list[Located]
) -> dict[Located, list[Replacement]]:
    """Those are left open where another test, or an assertion before them, proves the feature."""
    has_other = any(each not in suspects and not asserts_nothing(each.test) for each in fresh)

    def is_meant(test: TestFunction, edit: Replacement) -> bool:
        earlier = (each for each in test.assertions if each.line < first_line(edit.node))
        return edit.may_be_meant and (has_other or not all(each.constant for each in earlier))

    left = {e: [edit for edit in edits if not is_meant(e.test, edit)] for e, edits in suspects.items()}
    return {each: edits for each, edits in left.items() if edits}
