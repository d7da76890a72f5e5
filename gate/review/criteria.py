"""Which criteria a review holds the work to."""

from collections.abc import Sequence

from gate.project.criterion import JUDGED_CHECKERS, Criterion
from gate.project.feature import Contract


def held_to(frozen: Contract | None, now: Contract) -> list[Criterion]:
    """The criteria as frozen, and those added since. An edit counts only where it asks for more."""
    if frozen is None:
        return list(now.all_criteria)
    current, held = list(now.all_criteria), list(frozen.all_criteria)
    successors: dict[int, Criterion] = {}
    # By content first, since an id that is left out follows the position.
    for is_heir in (_same_but_for_the_id, _same_id):
        for number, old in enumerate(held):
            heir = next((new for new in current if is_heir(old, new)), None)
            if heir and number not in successors:
                successors[number] = heir
                current.remove(heir)
    taken = {criterion.id for criterion in now.all_criteria}
    for number, old in enumerate(held):
        if number in successors:
            held[number] = _no_weaker(old._replace(id=successors[number].id), successors[number])
        elif old.id in taken:
            held[number] = old._replace(id=f"{old.id}-frozen")
    return [*held, *current]


def is_prohibition(criterion: Criterion) -> bool:
    """It only forbids, so it needs no judge and earns no points."""
    return criterion.checker in JUDGED_CHECKERS and "forbid" in criterion.options and not criterion.text


def is_integration(criterion: Criterion) -> bool:
    """Its wiring is its behaviour."""
    return criterion.nature == "integration" or "registered and called" in criterion.text


def needs_a_judge(criterion: Criterion) -> bool:
    return criterion.checker in JUDGED_CHECKERS and not is_prohibition(criterion)


def or_the_behavior(criteria: Sequence[Criterion], behavior: str) -> list[Criterion]:
    """A feature that lists nothing to score is judged on its one sentence."""
    if any(criterion.enforced or needs_a_judge(criterion) for criterion in criteria):
        return list(criteria)
    return [*criteria, Criterion("behavior", behavior, "behavior")]


def wording(criterion: Criterion) -> str:
    return " ".join((criterion.text, *criterion.alternatives, str(criterion.options.get("rubric", ""))))


def _same_but_for_the_id(old: Criterion, new: Criterion) -> bool:
    return old._replace(id=new.id) == new


def _same_id(old: Criterion, new: Criterion) -> bool:
    return old.id == new.id and not old.id.startswith(("prose-", "manual-"))


def _no_weaker(old: Criterion, new: Criterion) -> Criterion:
    forbidden = [c.options["forbid"] for c in (old, new) if "forbid" in c.options]
    options = {**old.options, "forbid": forbidden} if forbidden and old != new else old.options
    return old._replace(required=old.required or new.required, options=options)
