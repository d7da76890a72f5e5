"""Splitting a merge check between machines, which must all come to the same split."""

from collections.abc import Mapping
from typing import NamedTuple


class Shard(NamedTuple):
    number: int
    """From 1."""
    total: int

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


def share_of(shard: Shard, seconds: Mapping[str, float | None]) -> set[str]:
    """Longest first, each to the shard with the least so far. An unknown duration counts as the median."""
    known = sorted(filter(None, seconds.values())) or [1]
    usual = known[len(known) // 2]
    loads = [0.0] * shard.total
    share = set()
    for feature_id in sorted(seconds, key=lambda key: (-(seconds[key] or usual), key)):
        lightest = loads.index(min(loads))
        loads[lightest] += seconds[feature_id] or usual
        if lightest == shard.number - 1:
            share.add(feature_id)
    return share
