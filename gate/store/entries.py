"""Finding a list's entries, however they are grouped, and reading each as a feature."""

import re
from collections.abc import Iterator
from typing import Any

from gate.model.criterion import Criterion
from gate.model.feature import Contract, Feature, State
from gate.store.json_spans import JsonPath
from gate.store.vocabulary import Vocabulary, priority_of

KINDS = ("feature", "fix", "refactor", "test", "docs")
COMMAND_KEYS = ("run", "command", "cmd")

Entry = dict[str, Any]


def find_entries(node: Any, words: Vocabulary, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    """Everything that stands where an entry should, whether or not it is a sound one."""
    if isinstance(node, list):
        for number, item in enumerate(node):
            if _is_group(item, words):
                yield from find_entries(item, words, (*path, number))
            else:
                yield (*path, number), item
    elif isinstance(node, dict):
        named = [key for key in words.present("features", node) if isinstance(node[key], list | dict)]
        for key in named or [key for key in node if _holds_tasks(node[key], words)]:
            if isinstance(node[key], dict) and is_task(node[key], words) and not _is_group(node[key], words):
                yield (*path, key), node[key]
            else:
                yield from find_entries(node[key], words, (*path, key))


def is_task(item: Any, words: Vocabulary) -> bool:
    """It has a name, and a state or a way to be checked: unlike a map feature or a feature flag."""
    if not isinstance(item, dict):
        return False
    named = words.present("id", item) or words.present("behavior", item)
    tracked = any(words.present(ours, item) for ours in ("state", "verification", "acceptance"))
    return bool(named) and (tracked or "behavior" in item or "criteria" in item)


def _is_group(item: Any, words: Vocabulary) -> bool:
    if not isinstance(item, dict):
        return isinstance(item, list) and _holds_tasks(item, words)
    if "verification" in item:
        return False
    if any(_holds_tasks(item[key], words) or item[key] == [] for key in words.present("features", item)):
        return True
    return not words.present("state", item) and any(
        _holds_tasks(value, words) for key, value in item.items() if key not in ("criteria", "tests", "steps")
    )


def _holds_tasks(node: Any, words: Vocabulary) -> bool:
    if isinstance(node, dict):
        tracked = is_task(node, words) and words.state_of(
            node.get("passes", node.get("status", node.get("state")))
        )
        return bool(tracked) or any(_holds_tasks(value, words) for value in node.values())
    return isinstance(node, list) and any(is_task(item, words) or _holds_tasks(item, words) for item in node)


def read_feature(entry: Entry, path: JsonPath, words: Vocabulary) -> Feature:
    """The id is empty where the entry has none."""
    keys = words.keys
    contract = Contract(
        behavior=_first_text(entry, keys["behavior"]),
        verification=_lines(entry, keys["verification"]),
        acceptance=_lines(entry, keys["acceptance"]),
        criteria=tuple(
            Criterion.from_entry({"text": item, "required": False} if isinstance(item, str) else item, number)
            for number, item in enumerate(entry.get("criteria") or (), 1)
        ),
        services=tuple(_listed(entry.get("services"))),
        cwd=entry.get("cwd") or ".",
        kind=entry["kind"] if entry.get("kind") in KINDS else "feature",
    )
    proof, priority = entry.get("proof"), next((entry[key] for key in keys["priority"] if key in entry), None)
    return Feature(
        id=_first_text(entry, keys["id"]).strip() or (path[-1] if isinstance(path[-1], str) else ""),
        contract=contract,
        state=state_of(entry, words),
        proof=proof if isinstance(proof, dict) else None,
        depends_on=tuple([str(i) for key in keys["depends_on"] if key in entry for i in _listed(entry[key])]),
        priority=None if priority is None else priority_of(priority),
        timeout=entry.get("timeout"),
        inputs=tuple(_listed(entry.get("inputs"))),
        suite_only=entry.get("suite_only") is True,
        entry=entry,
        path=path,
    )


def state_of(entry: Entry, words: Vocabulary) -> State:
    """Where an entry has both, the flag says whether it is done, and the word says the rest."""
    values = [entry[key] for key in words.keys["state"] if key in entry]
    if len(values) == 1:
        return words.state_of(values[0]) or "not_started"
    flags = [value for value in values if isinstance(value, bool)]
    states = [words.state_of(value) or "not_started" for value in values if isinstance(value, str)]
    if flags[0] if flags else states[:1] == ["passing"]:
        return "passing"
    return next((state for state in states if state != "passing"), "not_started")


def name_from_text(entry: Entry, feature: Feature) -> str:
    """An id for an entry without one. Unlike a position, it survives adding and sorting entries."""
    text = _first_text(entry, ("name", "title")) or feature.contract.behavior
    return "-".join(re.findall(r"\w+", text.lower())[:6])[:48].rstrip("-") or "entry"


def _first_text(entry: Entry, keys: tuple[str, ...]) -> str:
    for key in keys:
        if type(value := entry.get(key)) in (str, int) and value != "":
            return str(value)
    return ""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _lines(entry: Entry, keys: tuple[str, ...]) -> tuple[str, ...]:
    lines = []
    for key in keys:
        for item in _listed(entry[key]) if key in entry else ():
            if isinstance(item, dict):
                command = _first_text(item, COMMAND_KEYS)
                item = f"Run: {command}" if command else _first_text(item, ("text", "description", "step"))
            if isinstance(item, str) and item.strip():
                lines.append(item)
    return tuple(lines)
