"""Saying which lines may have been meant as commands."""

from collections.abc import Iterable

from gate.project.feature import Feature


def ambiguity_notes(features: Iterable[Feature]) -> list[str]:
    """One note for them all, as a real list can have dozens."""
    found = [(f.id, line.text) for f in features for line in f.contract.lines if line.kind == "ambiguous"]
    if not found:
        return []
    (feature_id, text), more = found[0], f" (and {len(found) - 1} more)" * (len(found) > 1)
    return [
        f'{feature_id}: "{text}"{more} is ambiguous, so it is read as prose and not run; '
        'if it is a command, put "Run: " before it'
    ]
