"""The part of the `contract` guard that is about features which were passing, and no longer are."""

from collections.abc import Iterator

from gate.engine.results import Finding
from gate.guards.context import GuardContext
from gate.project.ledger import LEDGER
from gate.project.standings import adoption_of
from gate.system.digest import digest_of
from gate.system.errors import Problem

_WHY = "Taking a feature off the list would hide that it broke."


def retirements(context: GuardContext) -> Iterator[Finding]:
    if not context.baseline_list or not context.comparable:
        return
    yield from _withdrawn_proofs(context)
    features = context.project.features
    adoption = adoption_of(context.project)
    adopted = adoption.body["entries"] if adoption else {}
    for old in context.baseline_list.features:
        now = features.by_id.get(old.id)
        if old.state != "passing" or (now and now.state == "passing"):
            continue
        if not context.policy.at_merge and (
            old.id in context.claimed or not (old.proof or old.id in adopted)
        ):
            continue
        what = f"is now {now.state}" if now else "was removed"
        problem = Problem(
            f"{old.id} was passing on the baseline, and {what}",
            _WHY,
            f"{'Mend' if now else 'Restore'} it, and claim it again.",
            features.name,
            features.line_of(now) if now else None,
        )
        # What the gate itself demoted is in the open. It stops a merge, but not other work.
        in_the_open = (
            not context.policy.at_merge and now is not None and _demoted_by_the_gate(context, old.id)
        )
        yield Finding(
            "warn" if in_the_open else "block", problem, old.id, digest_of(["retired", old.id, what])
        )


def _demoted_by_the_gate(context: GuardContext, feature_id: str) -> bool:
    records = context.project.ledger.records(feature=feature_id, newest_first=True)
    last = next((r for r in records if r.kind == "block" or (r.is_run and r.outcome != "undecided")), None)
    return last is not None and not last.proves


def _withdrawn_proofs(context: GuardContext) -> Iterator[Finding]:
    """The baseline never had these, so nothing that others rely on is lost."""
    features, before = context.project.features, context.baseline_list.by_id if context.baseline_list else {}
    ledger, folder = context.project.ledger, f"{context.project.prefix}{LEDGER}"
    passing = {entry.id for entry in (*features.features, *before.values()) if entry.state == "passing"}
    # Known by their names, so that a long ledger is not read.
    of_no_concern = {record_id for name in passing for record_id in ledger.ids_of(feature=name)}
    added = context.git.fields(
        "diff-tree", "-r", "-z", "--name-only", context.base, context.head, "--", folder
    )
    ids = (path.rpartition("/")[2].removesuffix(".json") for path in added)
    records = (ledger.get(record_id) for record_id in ids if record_id not in of_no_concern)
    for name in dict.fromkeys(record.feature for record in records if record and record.proves):
        if (
            name
            and name not in passing
            and name not in context.claimed
            and not _demoted_by_the_gate(context, name)
        ):
            now = features.by_id.get(name)
            error = (
                f"{name} was proven since the baseline, and {f'is now {now.state}' if now else 'was removed'}"
            )
            problem = Problem(
                error,
                _WHY,
                "Make sure that it is meant.",
                features.name,
                features.line_of(now) if now else None,
            )
            yield Finding("warn", problem, name)
