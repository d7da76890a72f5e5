"""Merging two versions of a list by entry. Every proof in the result is one that a side had for that contract."""

from collections.abc import Mapping
from typing import NamedTuple

from gate.project.config import Dialect
from gate.project.feature import Feature
from gate.project.feature_list import FeatureList
from gate.project.list_writer import Update, updated
from gate.system.decoding import encode_like
from gate.system.errors import BadRequest
from gate.system.json_merge import Version, merged

_PROOF_KEYS = ("commit", "contract", "at", "record")
# Passing without a proof comes last: of two changes, the one that claims less is kept.
_STATES_FIRST_KEPT = ("blocked", "active", "not_started", "passing")


class ListMerge(NamedTuple):
    ours: bytes
    theirs: bytes
    """The result with each conflict settled for that side. Without conflicts they are equal."""
    conflicts: list[str]
    reopened: list[str]
    """Proven on one side, while the other changed the contract."""


def merge_lists(base: bytes, ours: bytes, theirs: bytes, name: str, dialect: Dialect) -> ListMerge:
    """`base` is empty where both sides added the file. Raises BadRequest for a version that cannot be read."""

    def read(content: bytes) -> FeatureList:
        return FeatureList(content, name, dialect, lenient=True)

    old, mine, other = read(base) if base.strip() else None, read(ours), read(theirs)
    # A stamp is several keys that must come from one side, so those are settled before the rest is merged.
    stamps = _contested_stamps(old, mine, other)
    before = _version(read(_with_stamps(old, stamps))) if old else None
    sides = [_version(read(_with_stamps(side, stamps))) for side in (mine, other)]
    result = merged(before, *sides)
    if result.conflicts:
        texts = (result.text, merged(before, *sides, prefer_theirs=True).text)
        return ListMerge(encode_like(ours, texts[0]), encode_like(ours, texts[1]), result.conflicts, [])
    try:
        whole = FeatureList(encode_like(ours, result.text), name, dialect)
    except BadRequest as refusal:
        return ListMerge(ours, theirs, [f"the two together ({refusal.problem.error})"], [])
    reopened = [f.id for f in whole.features if _lost_its_contract(f, mine, other)]
    content = updated(whole, dict.fromkeys(reopened, Update("active")))
    return ListMerge(content, content, [], reopened)


def _contested_stamps(base: FeatureList | None, ours: FeatureList, theirs: FeatureList) -> dict[str, Update]:
    stamps = {}
    for key, mine in ours.by_id.items():
        old, other = base.by_id.get(key) if base else None, theirs.by_id.get(key)
        if (
            other is None
            or _stamp(mine) == _stamp(other)
            or (old is None and mine.contract != other.contract)
        ):
            continue
        if old is None or _stamp(old) not in (_stamp(mine), _stamp(other)):
            kept = _stamp_to_keep(old, mine, other)
            stamps[key] = Update(kept.state, kept.proof if _is_stamped(kept) else None)
    return stamps


def _stamp_to_keep(old: Feature | None, mine: Feature, other: Feature) -> Feature:
    """A proof beats work in progress, but not a side that took the feature back from passing."""
    proven = [side for side in (mine, other) if _is_stamped(side)]
    was_taken_back = old and old.state == "passing" and {mine.state, other.state} != {"passing"}
    if not proven or was_taken_back:
        return min(mine, other, key=lambda side: _STATES_FIRST_KEPT.index(side.state))
    # The merged contract is that of the side which changed it. A record's name begins with its time.
    return max(proven, key=lambda f: (bool(old and f.contract != old.contract), (f.proof or {})["record"]))


def _stamp(feature: Feature) -> Update:
    return Update(feature.state, feature.proof)


def _is_stamped(feature: Feature) -> bool:
    proof = feature.proof or {}
    return feature.state == "passing" and all(isinstance(proof.get(key), str) for key in _PROOF_KEYS)


def _fits(feature: Feature) -> bool:
    return _is_stamped(feature) and (feature.proof or {})["contract"] == feature.contract.digest


def _lost_its_contract(feature: Feature, *sides: FeatureList) -> bool:
    """Through this merge. A proof that did not fit before it is left for the audit to report."""
    versions = filter(None, (side.by_id.get(feature.id) for side in sides))
    had_it = any(_fits(version) and version.proof == feature.proof for version in versions)
    return had_it and _is_stamped(feature) and not _fits(feature)


def _with_stamps(features: FeatureList, stamps: Mapping[str, Update]) -> bytes:
    return updated(features, {key: stamp for key, stamp in stamps.items() if key in features.by_id})


def _version(features: FeatureList) -> Version:
    return Version(features.text, {feature.path: feature.id for feature in features.features})
