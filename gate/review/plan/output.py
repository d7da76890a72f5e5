"""The answer of `gate plan`."""

import shlex
from typing import Any

from gate.review.plan.draft import Draft
from gate.terminal.text import Style, counted, note_lines, one_line


def draft_text(draft: Draft, style: Style) -> str:
    if draft.exported == "-":
        return draft.packet.rstrip("\n")
    if draft.exported:
        return one_line(
            f"Wrote {draft.exported}. Paste it into a new chat, then plan again with --import ANSWER"
        )
    lines = [line for entry in draft.features for line in _feature_lines(entry, style)]
    return "\n".join([*lines, *note_lines(draft.notes, style), _closing_line(draft)])


def draft_json(draft: Draft) -> dict[str, Any]:
    return {
        "command": "plan",
        "ok": True,
        "features": draft.features,
        "written": draft.written is not None,
        "kept": draft.kept,
        "notes": draft.notes,
        "packet": draft.packet or None,
    }


def _feature_lines(entry: dict[str, Any], style: Style) -> list[str]:
    lines = [f"{style('bold', one_line(entry['id']))}: {one_line(entry['behavior'])}"]
    lines += [
        f"  {key}: {one_line(str(entry[key]))}" for key in ("depends_on", "verification") if key in entry
    ]
    for criterion in entry["criteria"]:
        labels = style("dim", f"[{criterion['nature']}, weight {criterion['weight']}]")
        lines.append(f"  {criterion['id']} {labels} {one_line(criterion['text'])}")
        lines += [f"      or: {one_line(other)}" for other in criterion.get("alternatives", ())]
    return [*lines, ""]


def _closing_line(draft: Draft) -> str:
    count = sum(len(entry["criteria"]) for entry in draft.features)
    if not count:
        return "The draft holds nothing new."
    what = f"{count} {'criterion' if count == 1 else 'criteria'}"
    what = what if draft.extends else f"{counted(len(draft.features), 'feature')} with {what}"
    if not draft.written:
        return (
            f"A draft of {what}. Nothing is written: run it again with --write to add this draft to the list."
        )
    command = (
        "" if draft.extends else " Give each a verification command, since judgement alone never passes."
    )
    first = shlex.quote(draft.features[0]["id"])
    return one_line(
        f"Added {what} to {draft.written}.{command} Edit, commit, and freeze with: gate start {first}"
    )
