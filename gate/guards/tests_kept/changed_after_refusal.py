"""A feature's own tests that changed after a refused claim. A repair and a surrender look alike, so this warns."""

from collections.abc import Iterator
from difflib import unified_diff

from gate.engine.results import FeatureResult, Finding
from gate.guards.context import GuardContext
from gate.guards.testing.own import listed, own_checks
from gate.system.errors import Problem

_WHY = "A test that is changed until it passes may now describe the bug."
_FIX = "Read the change. If the test was right, put it back and mend the code."
_LINES_SHOWN = 20


def judge_refitted(
    context: GuardContext, result: FeatureResult, said: set[tuple[str, str]]
) -> Iterator[Finding]:
    """`said` holds the tests that have a finding already, by file and name."""
    for commit in _refusals(context, result):
        from gate.guards.testing.work import work_since
        from gate.guards.tests_kept.keeping import given_up
        from gate.guards.tests_kept.replay import replay_frozen

        work = work_since(context, commit)
        broken = replay_frozen(context, work, result) if work.touches_old_tests else []
        lost = [each for each in given_up(context, work, broken) if (each.path, each.name) not in said]
        said = said | {(each.path, each.name) for each in lost}
        for path in dict.fromkeys(each.path for each in lost):
            own = [each for each in lost if each.path == path]
            error = (
                f"{listed(each.name for each in own)} changed after {result.feature.id} was refused at "
                f"{commit[:12]}, and the version that was refused still fails"
            )
            texts = (
                (context.git.read(at, path) or b"").decode(errors="replace") for at in (commit, context.head)
            )
            old, new = map(str.splitlines, texts)
            change = list(unified_diff(old, new, n=1, lineterm=""))[2 : 2 + _LINES_SHOWN]
            line = own[0].test.line if own[0].test else None
            yield Finding(
                "warn", Problem(error, _WHY, _FIX, path, line, "\n".join(change)), result.feature.id
            )


def _refusals(context: GuardContext, result: FeatureResult) -> list[str]:
    """The commits of the last and the first claim in which tests failed, on the way to this proof."""
    if not own_checks(context, result):
        return []
    recent = reversed(context.reference(result.feature).refusals)
    commits = [
        record.commit
        for record in recent
        if any((row.get("tests") or {}).get("failed") for row in record.body.get("checks", ()))
    ]
    found = (context.git.resolve(commit) for commit in dict.fromkeys(commits[:1] + commits[-1:]) if commit)
    return [commit for commit in found if commit and commit != context.head]
