"""The order of work: dependencies first, then priority, then the list's own order."""

import math
from collections.abc import Container, Iterable
from graphlib import CycleError, TopologicalSorter

from gate.project.feature import Feature


def find_cycle(features: Iterable[Feature]) -> list[str] | None:
    graph = {feature.id: feature.depends_on for feature in features if feature.depends_on}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def dependencies_first(features: Iterable[Feature]) -> list[Feature]:
    by_id = {feature.id: feature for feature in features}
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(by_id, ()))
    for feature in by_id.values():
        sorter.add(feature.id, *(other for other in feature.depends_on if other in by_id))
    return [by_id[feature_id] for feature_id in sorter.static_order()]


def unmet_dependencies(feature: Feature, passing: Container[str]) -> list[str]:
    return [other for other in feature.depends_on if other not in passing]


def next_to_start(features: Iterable[Feature], passing: Container[str]) -> Feature | None:
    """The lowest priority number goes first."""
    ready = [f for f in features if f.state == "not_started" and not unmet_dependencies(f, passing)]
    return min(ready, key=lambda f: math.inf if f.priority is None else f.priority, default=None)
