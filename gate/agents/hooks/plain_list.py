"""Reading a list that can be read only one way, without the store, whose import takes three Python starts.

It is flat, and each entry has an id of its own and one state, in a usual word. Tests hold this to the store.
"""

import json

LIST_KEYS = ("features", "userStories", "user_stories", "stories")
STATE_KEYS = ("passes", "state", "status")
PASSING = ("passing", "done", "complete", "completed", "verified", "passed", True)
OPEN = ("not_started", "active", "blocked", "pending", "todo", "planned", "in_progress", "failing", False)


class PlainList:
    def __init__(self, text: str) -> None:
        """Raises ValueError for any other list."""
        entries = _entries_of(json.loads(text))
        by_id = {_id_of(entry): entry for entry in entries}
        if len(by_id) < len(entries):
            raise ValueError("an id repeats")
        self.passing = [key for key, entry in by_id.items() if _is_passing(entry)]
        self.proofs = {key: entry["proof"] for key, entry in by_id.items() if "proof" in entry}


def _entries_of(document: object) -> list[dict[str, object]]:
    if isinstance(document, dict):
        [document] = [document[key] for key in LIST_KEYS if key in document]
    if isinstance(document, list) and all(
        isinstance(entry, dict) and entry.keys().isdisjoint(LIST_KEYS) for entry in document
    ):
        return document
    raise ValueError("not a flat list")


def _id_of(entry: dict[str, object]) -> str:
    name = str(entry["id"]) if type(entry.get("id")) in (str, int) else ""
    if name.split() != [name] or not name.isprintable():
        raise ValueError("no id of one word")
    return name


def _is_passing(entry: dict[str, object]) -> bool:
    [state] = [entry[key] for key in STATE_KEYS if key in entry]
    if not isinstance(state, str | bool) or state not in PASSING + OPEN:
        raise ValueError("an unusual state")
    return state in PASSING
