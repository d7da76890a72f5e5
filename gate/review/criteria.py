"""Which criteria a review holds the work to."""

from collections.abc import Sequence

from gate.model.criterion import JUDGED_CHECKERS, Criterion
from gate.model.feature import Contract


def held_to(frozen: Contract | None, now: Contract) -> list[Criterion]:
    """The criteria as frozen, and those added since. An edit counts only where it asks for more."""
    if frozen is None:
        return list(now.all_criteria)
    current = {criterion.id: criterion for criterion in now.all_criteria}
    held = [_no_weaker(old, current.pop(old.id, old)) for old in frozen.criteria]
    # Prose lines are numbered by position, so they are told apart by their text.
    lines = frozen.all_criteria[len(frozen.criteria) :]
    known, taken = {old.text for old in lines}, {old.id for old in lines}
    added = [new for new in current.values() if new in now.criteria or new.text not in known]
    return [*held, *lines, *(new._replace(id=f"{new.id}+") if new.id in taken else new for new in added)]


def is_prohibition(criterion: Criterion) -> bool:
    """It only forbids, so it needs no judge and earns no points."""
    return criterion.checker in JUDGED_CHECKERS and "forbid" in criterion.options and not criterion.text


def needs_a_judge(criterion: Criterion) -> bool:
    return criterion.checker in JUDGED_CHECKERS and not is_prohibition(criterion)


def or_the_behavior(criteria: Sequence[Criterion], behavior: str) -> list[Criterion]:
    """A feature that lists nothing to score is judged on its one sentence."""
    if any(criterion.enforced or needs_a_judge(criterion) for criterion in criteria):
        return list(criteria)
    return [*criteria, Criterion("behavior", behavior, "behavior")]


def wording(criterion: Criterion) -> str:
    return " ".join((criterion.text, *criterion.alternatives, str(criterion.options.get("rubric", ""))))


def _no_weaker(old: Criterion, new: Criterion) -> Criterion:
    forbidden = [c.options["forbid"] for c in (old, new) if "forbid" in c.options]
    options = {**old.options, "forbid": forbidden} if forbidden and old != new else old.options
    return old._replace(required=old.required or new.required, options=options)
