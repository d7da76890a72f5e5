"""Which edits the host and CI options of `gate init` stand for."""

from collections.abc import Sequence
from functools import partial

from gate.init.ci import ci_edits, ci_removal
from gate.init.flow import Planner
from gate.init.hosts import host_edits
from gate.init.pre_push import pre_push_edits


def planners(
    agents: Sequence[str],
    ci: Sequence[str],
    *,
    source: str | None,
    shards: int | None,
    pre_push: bool,
    remove: bool,
) -> list[Planner]:
    """Unless told otherwise, the hosts that the repository shows signs of. Removing takes only what is named."""
    chosen: list[Planner] = []
    hosts = [name for name in agents if name != "none"]
    if hosts or not (agents or (remove and (ci or pre_push))):
        chosen.append(partial(host_edits, hosts, remove=remove))
    for system in dict.fromkeys(ci):
        chosen.append(partial(ci_removal, system) if remove else partial(ci_edits, system, source, shards))
    if pre_push:
        chosen.append(partial(pre_push_edits, remove=remove))
    return chosen
