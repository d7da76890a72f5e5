"""fails-before: the tests that come with a feature or a fix must be able to tell it from its absence."""

from collections.abc import Iterator

from gate.engine.results import Finding
from gate.guards.context import GuardContext
from gate.guards.testing.own import named_scripts, own_checks


def inspect(context: GuardContext) -> Iterator[Finding]:
    for result in context.results:
        feature = result.feature
        checks = [
            check
            for check in own_checks(context, result)
            if (check.tests.passed if check.tests else named_scripts(context, feature, check.command))
        ]
        if checks and feature.contract.kind in ("feature", "fix") and context.reference(feature).is_new:
            from gate.guards.fails_before.before import judge_before

            yield from judge_before(context, feature, checks)
