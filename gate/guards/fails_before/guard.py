"""fails-before: the tests that come with a feature or a fix must be able to tell it from its absence."""

from collections.abc import Iterator

from gate.engine.results import Finding
from gate.guards.context import Case
from gate.guards.testing.own import is_first_proof, named_scripts, own_checks


def inspect(case: Case) -> Iterator[Finding]:
    for result in case.results:
        feature = result.feature
        checks = [
            check
            for check in own_checks(case, result)
            if (check.tests.passed if check.tests else named_scripts(case, feature, check.command))
        ]
        if checks and feature.contract.kind in ("feature", "fix") and is_first_proof(case, feature):
            from gate.guards.fails_before.before import judge_before

            yield from judge_before(case, feature, checks)
