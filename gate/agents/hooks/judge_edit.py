"""Whether an edit takes over what only the gate may write. The resulting file decides, not the words in it.

The common edits of a plain list are settled here. The rest go to `judge_list`, which loads the project.
"""

import os

from gate.agents.hooks import guarded, refusals
from gate.agents.hooks.edits import Changes, current_text
from gate.agents.hooks.plain_list import PlainList


def objection_to(changes: Changes) -> str | None:
    objections = (_objection(os.path.realpath(path), content) for path, content in changes.items())
    return next(filter(None, objections), None)


def _objection(path: str, content: str | None) -> str | None:
    if guarded.in_ledger(path):
        return refusals.LEDGER_EDIT
    if content is None:
        return None
    flipped = None
    if versions := _plain_versions(path, content):
        before, after = versions
        was_passing = set(before.passing)
        flipped = next((key for key in after.passing if key not in was_passing), None)
        if not flipped and before.proofs == after.proofs:
            return None
        if flipped and guarded.is_surely_a_projects_list(path):
            return refusals.sets_passing(os.path.basename(path), flipped)
    from gate.agents.hooks.judge_list import objection_to_list

    return objection_to_list(path, content, flipped)


def _plain_versions(path: str, content: str) -> tuple[PlainList, PlainList] | None:
    try:
        return None if guarded.may_have_dialect(path) else (PlainList(current_text(path)), PlainList(content))
    except ValueError:
        return None
