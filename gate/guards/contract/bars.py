"""The earlier contracts that a feature must live up to."""

from typing import NamedTuple

from gate.guards.context import GuardContext
from gate.project.branches import commit_of, default_branch
from gate.project.feature import Contract, Feature
from gate.project.record import Record


class Bar(NamedTuple):
    contract: Contract
    since: str
    commit: str | None = None


def bars_of(context: GuardContext, feature: Feature) -> list[Bar]:
    """The contract of its last proof, else its start; and on a branch, the base's."""
    before = on_baseline(context, feature)
    base = [Bar(before.contract, "the baseline", context.base)] if before else []
    if context.policy.at_merge and before and before.state == "passing":
        return base
    record, since = _binding_record(context, feature)
    own = bar_in(context, record, since, feature) if record else None
    if record is None or own is None:
        return base
    if own.contract != feature.contract and (later := _changed_upstream(context, feature, record)):
        return [later]
    is_upstream = context.baseline is not None and context.baseline.upstream
    # A proof on the branch has settled what came before it.
    is_settled = (
        record.proves and is_upstream and record.id not in context.project.record_ids_at(context.base)
    )
    return [own, *base] if is_upstream and not is_settled else [own]


def on_baseline(context: GuardContext, feature: Feature) -> Feature | None:
    """Its entry there. A new id does not make a new feature of the same behaviour."""
    entries = context.baseline_list.by_id if context.baseline_list else {}
    present = context.project.features.by_id
    gone = (old for old in reversed(entries.values()) if old.id not in present and old.contract.behavior)
    by_behavior = context.session.once(
        (on_baseline, context.baseline), lambda: {old.contract.behavior: old for old in gone}
    )
    return entries.get(feature.id) or by_behavior.get(feature.contract.behavior)


def bar_in(context: GuardContext, record: Record, since: str, feature: Feature | None = None) -> Bar | None:
    """What a start froze or a claim ran. None where this clone lacks the claim's commit."""
    if record.kind == "start":
        return Bar(Contract.from_json(record.body["frozen"]), since, record.commit)
    if feature and record.body["contract"] == feature.contract.digest:
        return Bar(feature.contract, since)
    contract = _contract_at(context, record.commit, str(record.feature))
    return Bar(contract, since, record.commit) if contract else None


def _binding_record(context: GuardContext, feature: Feature) -> tuple[Record | None, str]:
    reference = context.reference(feature)
    if reference.proof and bar_in(context, reference.proof, "", feature):
        return reference.proof, "its last proof"
    if reference.start or reference.on_baseline:
        return reference.start, "it was started"
    # Leaving out `gate start` must not make the contract free to change after a refusal.
    return next(iter(reference.refusals), None), "its first claim"


def _changed_upstream(context: GuardContext, feature: Feature, record: Record) -> Bar | None:
    """The base's contract, if the base changed it after the record. That change had its review there."""
    for commit in _upstream_commits(context, feature):
        if contract := _contract_at(context, commit, feature.id):
            fork = record.commit and context.git.merge_base(record.commit, commit)
            was_changed = bool(fork) and _contract_at(context, fork, feature.id) not in (None, contract)
            if was_changed or record.id in context.project.record_ids_at(commit):
                return Bar(contract, "the baseline", commit)
    return None


def _upstream_commits(context: GuardContext, feature: Feature) -> list[str]:
    """On the default branch itself: the last merge that changed the contract, and what the remote has."""
    if context.baseline and context.baseline.upstream:
        return [context.base] if context.comparable else []
    git, path = context.git, context.project.list_in_repo
    merges = git.text("rev-list", "--first-parent", "--merges", "-20", context.head, "--", path).split()
    found = [
        m
        for m in merges
        if _contract_at(context, m, feature.id) != _contract_at(context, f"{m}^", feature.id)
    ]
    remote = default_branch(git).remote
    tip = commit_of(git, remote) if remote else None
    shared = git.merge_base(tip, context.head) if tip else None
    if shared and found and git.merge_base(shared, found[0]) == found[0]:
        return [shared]
    return [*found[:1], *filter(None, [shared])]


def _contract_at(context: GuardContext, commit: str | None, feature_id: str) -> Contract | None:
    features = context.project.features_at(commit) if commit else None
    entry = features.by_id.get(feature_id) if features else None
    return entry.contract if entry else None
