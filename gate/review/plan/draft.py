"""Asking a model for features and criteria, and making entries of what it says."""

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from gate.project.feature import Feature
from gate.review.answer import documents, listed
from gate.system.errors import GateError

_FILES_NAMED = 300

_TASK = """\
# Plan

Turn the requirement below into {what}. You write no code and no commands. Someone else will
build it, and a judge who sees only the changed code will hold that against your criteria.

- A feature is one thing that a user can do or see, small enough to finish in one sitting.
- A criterion is one behaviour, which code either has or lacks. Where you would write "and", write two.
- nature is explicit where the requirement says it, and implicit where it cannot work without it. Invent nothing.
- List under components each new function, route, command or job that something has to call, and give each an
  integration criterion that reads "NAME is registered and called".
- weight is 3 for the core, 2 for what a user would miss, 1 for detail.
- alternatives are other ways to meet a criterion that are just as good. Say what, not how.

Reply with one JSON object and nothing else:

{{"features": [{{"id": ID, "behavior": SENTENCE, "depends_on": [ID], "components": [NAME],
  "criteria": [{{"text": SENTENCE, "weight": 1 | 2 | 3, "nature": "explicit" | "implicit" | "integration",
  "alternatives": [SENTENCE]}}]}}]}}"""

_NATURES = ("explicit", "implicit", "integration")


@dataclass(slots=True)
class Draft:
    """The answer of `gate plan`."""

    features: list[dict[str, Any]] = field(default_factory=list)
    """As entries of the list. For a feature that is there already, `criteria` holds the new ones alone."""
    extends: bool = False
    notes: list[str] = field(default_factory=list)
    kept: bool = False
    written: str | None = None
    """The list's name, once the draft is in it."""
    exported: str | None = None
    packet: str = ""


def plan_prompt(requirement: str, feature: Feature | None, files: Sequence[str]) -> str:
    what = f"atomic criteria for the one feature {feature.id}" if feature else "features with atomic criteria"
    known = [f"- {c.text}" for c in feature.contract.criteria if c.text] if feature else []
    more = [f"and {len(files) - _FILES_NAMED} more"] if len(files) > _FILES_NAMED else []
    sections = [
        _TASK.format(what=what),
        "## The project's files\n\n" + ("\n".join([*files[:_FILES_NAMED], *more]) or "None yet."),
        *(["## Criteria that it has already\n\n" + "\n".join(known)] if known else []),
        f"## Requirement\n\n{requirement.strip()}",
    ]
    return "\n\n".join(sections) + "\n"


def read_draft(reply: str, feature: Feature | None, listed_features: Sequence[Feature]) -> Draft:
    """Whatever else the model wrote, such as a state or a proof, is dropped."""
    proposed = _proposed(reply)
    return _more_criteria(proposed, feature) if feature else _new_features(proposed, listed_features)


def _more_criteria(proposed: list[dict[str, Any]], feature: Feature) -> Draft:
    draft = Draft(extends=True)
    merged = {
        key: [x for item in proposed for x in listed(item.get(key))] for key in ("criteria", "components")
    }
    criteria = _criteria(merged, {c.id: c.text for c in feature.contract.all_criteria}, draft.notes)
    draft.features = [{"id": feature.id, "behavior": feature.contract.behavior, "criteria": criteria}]
    return draft


def _new_features(proposed: list[dict[str, Any]], listed_features: Sequence[Feature]) -> Draft:
    draft = Draft()
    taken = {known.id for known in listed_features}
    by_behavior = {known.contract.behavior: known.id for known in listed_features}
    ids = {known: known for known in taken}
    for item in proposed:
        behavior, wanted = (
            _text(item.get("behavior") or item.get("behaviour") or item.get("title")),
            _text(item.get("id")),
        )
        if behavior in by_behavior:
            ids[wanted] = by_behavior[behavior]
            draft.notes.append(f"{by_behavior[behavior]} is on the list already: {behavior}")
            continue
        criteria = _criteria(item, {}, draft.notes)
        if not behavior or not criteria:
            raise _unusable("a feature lacks its behaviour or its criteria")
        own = _free_id(wanted, taken, "F")
        entry: dict[str, Any] = {"id": own, "behavior": behavior}
        if commands := [command for command in listed(item.get("verification")) if isinstance(command, str)]:
            entry["verification"] = commands[0] if len(commands) == 1 else commands
            draft.notes.append(f"{own}: the model wrote its verification, so read it before it runs")
        # Only earlier features can be depended on, which rules out a cycle.
        if needs := [ids[_text(other)] for other in listed(item.get("depends_on")) if _text(other) in ids]:
            entry["depends_on"] = list(dict.fromkeys(needs))
        draft.features.append(entry | {"state": "not_started", "criteria": criteria})
        ids[wanted] = by_behavior[behavior] = own
        taken.add(own)
    return draft


def _proposed(reply: str) -> list[dict[str, Any]]:
    for value in reversed(list(documents(reply))):
        items = listed(value.get("features", value) if isinstance(value, dict) else value)
        if items and all(isinstance(item, dict) and item.get("criteria") for item in items):
            return items
    raise _unusable("it is cut off, or holds no features with criteria", reply)


def _criteria(item: dict[str, Any], existing: dict[str, str], notes: list[str]) -> list[dict[str, Any]]:
    stated = [entry if isinstance(entry, dict) else {"text": entry} for entry in listed(item.get("criteria"))]
    wired = [_text(entry.get("text")) for entry in stated if _nature(entry) == "integration"]
    stated += [
        {"text": f"{name} is registered and called", "nature": "integration", "weight": 2}
        for name in map(_text, listed(item.get("components")))
        if name and not any(name.lower() in text.lower() for text in wired)
    ]
    criteria, known = [], dict(existing)
    for entry in stated:
        text = _text(entry.get("text"))
        if not text:
            raise _unusable("a criterion has no text")
        if text in known.values():
            continue
        own = _free_id(_text(entry.get("id")), known, "C")
        known[own] = text
        weight = entry.get("weight", 1)
        if str(weight) not in ("1", "2", "3"):
            weight = 3 if isinstance(weight, int | float) and weight > 3 else 1
            notes.append(f"{own}: the model's weight is not 1, 2 or 3, so it is {weight}")
        criterion = {"id": own, "text": text, "checker": "behavior", "weight": int(weight)}
        criterion["nature"] = _nature(entry)
        if alternatives := list(filter(None, map(_text, listed(entry.get("alternatives"))))):
            criterion["alternatives"] = alternatives
        criteria.append(criterion)
    return criteria


def _nature(entry: dict[str, Any]) -> str:
    """Models also call it `kind` or `type`."""
    said = (_text(entry.get(key)).lower() for key in ("nature", "kind", "type"))
    return next((word for word in said if word in _NATURES), "explicit")


def _free_id(wanted: str, taken: Collection[str], letter: str) -> str:
    if re.fullmatch(r"\w[\w.-]{0,47}", wanted) and wanted not in taken:
        return wanted
    numbered = [found for known in taken if (found := re.fullmatch(r"(\D+)(\d{1,9})", known))]
    last = max(numbered, key=lambda found: (int(found[2]), found[1]), default=None)
    stem, digits = (last[1], last[2]) if last else (letter, "0")
    candidates = (f"{stem}{number:0{len(digits)}}" for number in itertools.count(int(digits) + 1))
    return next(candidate for candidate in candidates if candidate not in taken)


def _text(value: Any) -> str:
    return " ".join(str(value).encode(errors="replace").decode().split()) if type(value) in (str, int) else ""


def _unusable(cause: str, reply: str = "") -> GateError:
    return GateError(
        f"the model's draft is unusable: {cause}",
        why="Half a plan would be frozen as if it were whole, so nothing is written.",
        fix="Ask again, split the requirement, or raise review.max_tokens in gate.yaml.",
        tail=reply[:400],
    )
