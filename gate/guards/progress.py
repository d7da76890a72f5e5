"""Where the project keeps a `PROGRESS.md`, it must mention the feature."""

import re
from collections.abc import Iterable, Iterator

from gate.engine.results import Finding
from gate.guards.context import GuardContext, note
from gate.project.feature import Feature
from gate.system.decoding import to_text
from gate.system.errors import Problem

NAME = "PROGRESS.md"

_WHY = f"Whoever works here next learns from {NAME} what was done."
# A shorter behaviour, such as "works", turns up in any text.
_TELLING_WORDS = 3


def inspect(context: GuardContext) -> Iterator[Finding]:
    path, file = context.project.prefix + NAME, context.session.workdir.project / NAME
    if not file.is_file():
        if context.comparable and context.git.read(context.base, path) is not None:
            fix = f"If that was not meant: git checkout {context.base[:12]} -- {NAME}"
            yield Finding("warn", Problem("was removed, so it mentions no feature", _WHY, fix, path))
        return
    if context.policy.at_merge and context.baseline is None:
        yield note(f"with no baseline there is no telling which features {NAME} should mention")
        return
    text = to_text(file.read_bytes())
    for result in context.results:
        feature = result.feature
        if not _merged_before(context, feature) and not mentions(
            text, feature, context.project.features.by_id
        ):
            fix = f"Add a line that names {feature.id} and says what was done, and commit it."
            yield Finding("block", Problem(f"does not mention {feature.id}", _WHY, fix, path), feature.id)


def mentions(text: str, feature: Feature, all_ids: Iterable[str]) -> bool:
    """By its id as a whole word, or by the words of its behaviour."""
    behavior = _words(feature.contract.behavior)
    if len(behavior.split()) >= _TELLING_WORDS and f" {behavior} " in f" {_words(text)} ":
        return True
    own = _whole(feature.id)
    for other in all_ids:
        if len(other) > len(feature.id) and own.search(other):
            text = _whole(other).sub(" ", text)
    return bool(own.search(text))


def _whole(id: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?<!\d[.-](?=\d)){re.escape(id)}(?![^\W_]|[.-]\d)", re.IGNORECASE)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def _merged_before(context: GuardContext, feature: Feature) -> bool:
    """Old entries may be pruned from the notes, and a merge asks nothing of features done before the gate."""
    if not context.policy.at_merge:
        return False
    before = context.baseline_list.by_id.get(feature.id) if context.baseline_list else None
    return feature.proof is None or (before is not None and before.state == "passing")
