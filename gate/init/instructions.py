"""The Definition of Done in AGENTS.md, and a list to start from."""

import json
from pathlib import Path

from gate.init.edits import appended, text_of
from gate.init.planned import Edit
from gate.project.formatter import new_json

_MARK = "<!-- gate: definition of done -->"
_SECTION = """\
{mark}

## {heading}

A feature is done when `gate done ID` answers `VERIFIED`, and not before. Never mark an entry of
`{list_name}` as done yourself, and never edit a `proof` or `.gate/ledger/`.

1. `gate start [ID]` takes a feature. Its entry needs a `verification` command that fails until the work is done.
2. `gate try` rehearses in the working tree, as often as you like. It is not a claim.
3. Commit, then `gate done ID --commit`. It runs `{check}` and the verification on a clean checkout.
4. On a `GAP REPORT`, follow its FIX lines and claim again. Do not weaken a check to get through.
5. If it refuses a change that the task calls for, such as a new expected value, run its
   `gate request DIGEST --reason "..."` and claim again. Say that the feature is in review.
6. If you cannot finish, `gate block ID --reason "..."`, and say what is not proven.

`gate status` shows where every feature stands.
"""


def agents_edits(root: Path, list_name: str, check: str) -> list[Edit]:
    path = root / "AGENTS.md"
    present = text_of(path)
    if _MARK in present or ("gate done" in present and "definition of done" in present.lower()):
        return []
    heading = "Definition of Done" + ": the gate" * ("definition of done" in present.lower())
    section = _SECTION.format(mark=_MARK, heading=heading, list_name=list_name, check=" ".join(check.split()))
    return [appended(path, section, "a Definition of Done, so that agents ask the gate")]


def starter_list(path: Path, check: str) -> Edit:
    """A real entry: a placeholder would be frozen by `gate start`, and replacing it would need an approval."""
    entry = {
        "id": "F00",
        "behavior": "The project's own checks pass on a clean checkout",
        "verification": check if check == "make check" else f"Run: {check}",
        "state": "not_started",
    }
    content = new_json(path.parent, json.dumps({"features": [entry]}, indent=2))
    return Edit(path, content, "a list to start from: add your features after its first entry")
