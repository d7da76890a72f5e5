"""What a schema cannot say about one entry."""

from collections.abc import Iterator

from gate.project.criterion import Criterion
from gate.project.feature import Feature
from gate.system.errors import Violation
from gate.system.json_spans import JsonPath

# The first of each is required.
_CHECKER_KEYS = {
    "cmd": ("run", "exit"),
    "test": ("run",),
    "file": ("path", "contains"),
    "http": ("url", "method", "headers", "body", "repeat", "status", "contains"),
}


def violations(feature: Feature) -> Iterator[Violation]:
    """Paths start at the entry."""
    contract = feature.contract
    if not feature.id and not contract.behavior:
        yield Violation((), "this entry has neither an id nor a behavior", 'Add "id" and "behavior".')
    if contract.cwd.startswith("/"):
        fix = "Make it relative to the project, so that the command runs in the clean checkout."
        yield Violation(("cwd",), "cwd is an absolute path", fix)
    seen = set()
    for number, criterion in enumerate(contract.criteria):
        path = ("criteria", number)
        if criterion.id in seen:
            yield Violation(
                path, f'the criterion id "{criterion.id}" is used twice', "Give each criterion its own id."
            )
        seen.add(criterion.id)
        if criterion.checker in _CHECKER_KEYS:
            yield from _checker_violations(path, criterion)


def _checker_violations(path: JsonPath, criterion: Criterion) -> Iterator[Violation]:
    keys = _CHECKER_KEYS[criterion.checker]
    if keys[0] not in criterion.options:
        error = f'{criterion.id} has the checker "{criterion.checker}" but no "{keys[0]}"'
        yield Violation(path, error, f'Add "{keys[0]}".')
    for key in sorted(criterion.options.keys() - set(keys)):
        from difflib import get_close_matches

        # Other keys are kept, but an expectation that is silently ignored would be a false pass.
        close = get_close_matches(key, keys, n=1, cutoff=0.55)
        if close or any(key in others for others in _CHECKER_KEYS.values()) or key.startswith("expect"):
            fix = f'Did you mean "{close[0]}"?' if close else f"It reads: {', '.join(keys)}."
            error = f'{criterion.id}: the "{criterion.checker}" checker does not read "{key}"'
            yield Violation((*path, key), error, fix)
