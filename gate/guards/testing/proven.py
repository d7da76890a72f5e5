"""Features that were proven after the baseline, which therefore knows nothing of their tests."""

from gate.guards.context import GuardContext
from gate.guards.testing.own import commands_of, is_suite, named_tests
from gate.project.feature import Feature
from gate.runners.invocations import named_runners


def proofs_since_baseline(context: GuardContext) -> dict[str, list[Feature]]:
    """The commits to compare with, and whose tests to compare. The last of each list was proven there.

    A claim looks back one proof, as that one did in its turn. A merge believes none, and looks at each.
    """
    if not context.comparable:
        return {}
    stamped = [(f.proof, f) for f in context.project.features.features if f.state == "passing" and f.proof]
    since = (
        set(context.git.text("rev-list", "--ancestry-path", f"{context.base}..{context.head}").split())
        if stamped
        else ()
    )
    proofs: dict[str, list[Feature]] = {}
    for proof, feature in sorted(stamped, key=lambda pair: str(pair[0].get("record"))):
        if (commit := str(proof.get("commit"))) in since:
            proofs.setdefault(commit, []).append(feature)
    if context.policy.at_merge or not proofs:
        return proofs
    return {list(proofs)[-1]: [feature for features in proofs.values() for feature in features]}


def files_of(context: GuardContext, features: list[Feature]) -> set[str] | None:
    """Their test files. None where a command runs tests without naming a file, so that any may be theirs."""
    files: set[str] = set()
    for feature in features:
        for command in commands_of(feature):
            named = named_tests(context, feature, command)
            if not named and ("test" in command or named_runners(command) or is_suite(context, command)):
                return None
            files |= named
    return files
