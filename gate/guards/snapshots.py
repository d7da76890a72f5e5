"""A test whose expected output the run itself wrote has compared the code with nothing."""

import re
from collections.abc import Iterator

from gate.engine.experiments import Effect, Experiment, Step
from gate.engine.results import Finding
from gate.engine.snapshots import WrittenFiles
from gate.guards.context import GuardContext
from gate.system.errors import Problem

_LAST_LETTER = re.compile(rb"[A-Za-z0-9](?=[^A-Za-z0-9]*\Z)")


def inspect(context: GuardContext) -> Iterator[Finding]:
    steps: dict[str | None, Step] = {None: Step.command(context.project.config.check)}
    steps |= {result.feature.id: Step.verification(result.feature) for result in context.results}
    for feature_id, step in steps.items():
        written = context.session.trees.written.get(feature_id)
        if written and (paths := written.snapshots or _compared_with(context, written, step)):
            names = [context.project.relative(path) for path in paths]
            more = f" and {len(names) - 3} more" if names[3:] else ""
            problem = Problem(
                f"{feature_id or 'the check'} wrote its own expected output: {', '.join(names[:3])}{more}",
                "A test that records what it gets passes whatever the code does.",
                "Run the tests in your own tree, read what they record, and commit it if it is right "
                "(with git add --force, if it is ignored).",
            )
            yield Finding("block", problem, feature_id)


def _compared_with(context: GuardContext, written: WrittenFiles, step: Step) -> list[str]:
    """The suspects, if the tests fail on finding them one letter off, and pass on finding them as they were."""
    if not written.suspects:
        return []
    altered = {
        path: _LAST_LETTER.sub(lambda last: b"8" if last[0] == b"7" else b"7", content)
        for path, content in written.suspects.items()
    }
    comparison = context.experiments.compare(
        Experiment("what the run wrote, altered", context.head, altered, [step]),
        Experiment("what the run wrote", context.head, written.suspects, [step]),
    )
    return list(altered) if comparison.effect is Effect.CAUSED_BY_CHANGE else []
