"""Tying a harness's conditions to what can decide them, and reading off how they came out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gate.engine.criteria import verification_criteria
from gate.engine.results import Evidence
from gate.project.criterion import JUDGED_CHECKERS, Criterion
from gate.project.feature import Feature
from gate.project.prose import read_line
from gate.score.plan_documents import Stated
from gate.score.scorecard import Condition

# Other text in backticks may be a command that nobody meant to be run.
_OWN_COMMAND = re.compile(
    r"\b(?:run|check|verify|verification):\s*`([^`]+)`|^`([^`]+)`(?: (?:passes|succeeds|exits 0))?\.?$",
    re.IGNORECASE,
)

_CHECKS_PASS = re.compile(r"(all |the )*(tests?|test suite|verification)( must| should)? pass(es)?")

Ties = list[tuple[Stated, list[str]]]


def tie(feature: Feature, harness: Sequence[Stated]) -> tuple[Feature, Ties]:
    """The feature with a criterion for every condition that had none, and each condition's criteria."""
    criteria = {criterion.id: criterion for criterion in feature.contract.criteria}
    ties: Ties = []
    for stated in harness:
        ids = _named_by(stated, feature)
        own = _criterion_for(
            stated, stated.id if stated.id not in criteria else f"{stated.id}-{len(ties) + 1}"
        )
        # A command of its own must pass too, whatever else shares its id or wording.
        runs = {
            *feature.contract.verification,
            *(criteria[id].options.get("run") for id in ids if id in criteria),
        }
        if not ids or (own.checker == "cmd" and own.options["run"] not in runs):
            criteria[own.id], ids = own, [*ids, own.id]
        for id in ids:
            if stated.required and id in criteria and criteria[id].checker != "human":
                criteria[id] = criteria[id]._replace(required=True)
        ties.append((stated, ids))
    return replace(feature, contract=replace(feature.contract, criteria=tuple(criteria.values()))), ties


def outcomes(evidence: Sequence[Evidence], ties: Ties, *, required: bool, judge: bool) -> list[Condition]:
    """The harness's conditions under their own ids, then the criteria that none of them stands for."""
    by_id = {item.criterion.id: condition_of(item, judge=judge) for item in evidence}
    found, told = [], set()
    for stated, ids in ties:
        if stated.required or not required:
            told.update(ids)
        if stated.required == required:
            deciding = next((by_id[id] for id in ids if not by_id[id].passed), by_id[ids[0]])
            found.append(deciding._replace(id=stated.id, text=stated.text))
    rest = (item.criterion for item in evidence if item.criterion.required == required)
    return found + [by_id[criterion.id] for criterion in rest if criterion.id not in told]


def condition_of(item: Evidence, *, judge: bool) -> Condition:
    criterion = item.criterion
    text = criterion.text or criterion.options.get("run", "")
    if criterion.checker in JUDGED_CHECKERS and not judge and item.status in ("waiting", "not_run"):
        return Condition(criterion.id, text, False, "no command checks it and no judge is configured", False)
    label = "" if criterion.enforced or item.status == "not_run" else " (ADVISORY)"
    return Condition(criterion.id, text, item.status == "proven", item.detail + label)


def _named_by(stated: Stated, feature: Feature) -> list[str]:
    """By sharing an id or its wording with a criterion, or with the feature for its verification."""
    wordings = {_words(cell) for cell in (stated.text, *stated.text.split(" | "))} - {""}
    names = {name.lower() for name in (stated.id, *re.findall(r"[(\[]([\w.-]+)[)\]]", stated.text))}
    if ids := [
        c.id for c in feature.contract.criteria if c.id.lower() in names or _words(c.text) in wordings
    ]:
        return ids
    is_feature = feature.id.lower() in names or _words(feature.contract.behavior) in wordings
    if is_feature or any(map(_CHECKS_PASS.fullmatch, wordings)):
        return [criterion.id for criterion in verification_criteria(feature)]
    return []


def _criterion_for(stated: Stated, id: str) -> Criterion:
    found = _OWN_COMMAND.search(stated.text)
    if found and (found[1] or read_line(found[2], command_expected=False).kind == "command"):
        return Criterion(id, stated.text, "cmd", stated.required, options={"run": found[1] or found[2]})
    return Criterion(id, stated.text, "behavior", stated.required)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[\w<>=+*/-]+", text.lower()))
