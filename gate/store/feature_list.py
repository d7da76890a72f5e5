"""A feature list, read and checked."""

from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from gate.model.config import Dialect
from gate.model.criterion import Criterion
from gate.model.digest import digest_of
from gate.model.errors import BadRequest
from gate.model.feature import Feature
from gate.model.order import find_cycle
from gate.store import entries, schemas, text
from gate.store.json_read import parse_json
from gate.store.json_spans import JsonPath, Spans
from gate.store.vocabulary import Vocabulary

LIST_NAMES = ("feature_list.json", "feature-list.json", "features.json", "prd.json")
MAX_BYTES = 64 << 20

_CHECKER_KEYS = {
    "cmd": ("run", "exit"),
    "test": ("run",),
    "file": ("path", "contains"),
    "http": ("url", "method", "headers", "body", "repeat", "status", "contains"),
}


class NotATaskList(BadRequest):
    """Sound JSON under a list's name that is about something else."""


class FeatureList:
    def __init__(self, content: bytes, name: str, dialect: Dialect, *, lenient: bool = False) -> None:
        """`name` is the file's path in the project. Raises BadRequest.

        `lenient` is for old versions, which nobody can mend: ids may repeat, and dependencies dangle.
        """
        self.name, self.content = name, content
        self.words = Vocabulary(dialect)
        self.text, self.encoding = text.decode(content, name, MAX_BYTES)
        self.document = parse_json(self.text, name)
        found = list(entries.find_entries(self.document, self.words))
        self._require_task_list(found)
        self.features = [self._read(path, entry) for path, entry in found]
        self._unnamed = self._name_the_unnamed()
        if lenient:
            self.by_id = {feature.id: feature for feature in reversed(self.features)}
        else:
            self.by_id = self._index()
            self._check_dependencies()

    def get(self, feature_id: str) -> Feature:
        """By id; an entry without one also answers to its position, from 1."""
        if feature := self.by_id.get(feature_id) or self._unnamed.get(feature_id):
            return feature
        from difflib import get_close_matches

        alike = [known for known in self.by_id if known.lower() == feature_id.lower()]
        close = alike or get_close_matches(feature_id, list(self.by_id), n=3)
        raise BadRequest(
            f'there is no feature "{feature_id}"',
            file=self.name,
            why="Only what is on the list can be started or proven.",
            fix=(f"Did you mean {' or '.join(close)}? " if close else "") + "See the ids with: gate status",
        )

    def line_of(self, feature: Feature, key: str | None = None) -> int:
        return self._line((*feature.path, key) if key else feature.path)

    @cached_property
    def authored_digest(self) -> str:
        """Of all that people write here: the same before and after anything the gate writes."""
        written = {"proof", *self.words.keys["state"], *self.words.keys["evidence"]}
        entry_ids = {id(feature.entry) for feature in self.features}

        def authored(node: Any) -> Any:
            if id(node) in entry_ids:
                return {key: value for key, value in node.items() if key not in written}
            if isinstance(node, dict):
                return {key: authored(value) for key, value in node.items()}
            return [authored(item) for item in node] if isinstance(node, list) else node

        return digest_of(authored(self.document))

    def notes(self) -> list[str]:
        """What was read in a way that the list's author may not expect."""
        notes = []
        for feature in self.features:
            entry = feature.entry or {}
            for key in self.words.present("state", entry):
                if entry[key] is not None and self.words.state_of(entry[key]) is None:
                    notes.append(
                        f'{feature.id}: {key} "{entry[key]}" is no state that the gate knows, so it is not read '
                        "as done; map it under dialect.states in gate.yaml"
                    )
            if entry.get("kind") not in (None, *entries.KINDS):
                notes.append(f'{feature.id}: kind "{entry["kind"]}" is unknown, so it counts as "feature"')
        if not self.features and isinstance(self.document, dict) and "features_dir" in self.document:
            notes.append(f"{self.name} has no entries of its own, and files under features_dir are not read")
        return notes

    @cached_property
    def _spans(self) -> Spans:
        return Spans(self.text)

    def _line(self, path: JsonPath) -> int:
        return text.line_at(self.text, self._spans.start_of(path))

    def _refusal(self, path: JsonPath, error: str, fix: str, why: str = "") -> BadRequest:
        why = why or "An entry that is misread could be proven by the wrong check."
        return BadRequest(error, file=self.name, line=self._line(path), why=why, fix=fix)

    def _require_task_list(self, found: list[tuple[JsonPath, Any]]) -> None:
        document = self.document
        if found:
            sound = any(entries.is_task(entry, self.words) for _, entry in found)
        elif isinstance(document, dict):
            empty = any(document[key] in ([], {}) for key in self.words.present("features", document))
            sound = (empty and document.get("type") != "FeatureCollection") or "features_dir" in document
        else:
            sound = document == []
        if not sound:
            raise NotATaskList(
                "is not a task list: nothing in it has a name together with a state or a verification",
                file=self.name,
                line=1,
                why="The gate writes to its list, so it must be sure of the file.",
                fix='Name the real list with --list, map its keys under "dialect" in gate.yaml, or write entries '
                'like {"id": "F1", "behavior": "...", "verification": "pytest", "state": "not_started"}',
            )

    def _read(self, path: JsonPath, entry: Any) -> Feature:
        if violation := schemas.violation(entry, "feature_list", "entry"):
            raise self._refusal((*path, *violation.path), f"in this entry, {violation.error}", violation.fix)
        feature = entries.read_feature(entry, path, self.words)
        if not feature.id and not feature.contract.behavior:
            raise self._refusal(
                path, "this entry has neither an id nor a behavior", 'Add "id" and "behavior".'
            )
        if feature.contract.cwd != "." and PurePosixPath(feature.contract.cwd).is_absolute():
            why = "A command that runs outside the clean checkout proves nothing about the commit."
            raise self._refusal(
                (*path, "cwd"), "cwd is an absolute path", "Make it relative to the project.", why
            )
        seen = set()
        for number, criterion in enumerate(feature.contract.criteria):
            if criterion.id in seen:
                error = f'the criterion id "{criterion.id}" is used twice'
                raise self._refusal((*path, "criteria", number), error, "Give each criterion its own id.")
            seen.add(criterion.id)
            self._check_criterion((*path, "criteria", number), criterion)
        return feature

    def _check_criterion(self, path: JsonPath, criterion: Criterion) -> None:
        keys = _CHECKER_KEYS.get(criterion.checker, ())
        if keys and keys[0] not in criterion.options:
            error = f'{criterion.id} has the checker "{criterion.checker}" but no "{keys[0]}"'
            raise self._refusal(path, error, f'Add "{keys[0]}".')
        for key in sorted(criterion.options.keys() - set(keys)) if keys else ():
            from difflib import get_close_matches

            # Other keys are kept, but an expectation that is silently ignored would be a false pass.
            close = get_close_matches(key, keys, n=1, cutoff=0.55)
            if close or any(key in others for others in _CHECKER_KEYS.values()) or key.startswith("expect"):
                fix = f'Did you mean "{close[0]}"?' if close else f"It reads: {', '.join(keys)}."
                error = f'{criterion.id}: the "{criterion.checker}" checker does not read "{key}"'
                raise self._refusal((*path, key), error, fix)

    def _name_the_unnamed(self) -> dict[str, Feature]:
        unnamed = {str(number): f for number, f in enumerate(self.features, 1) if not f.id}
        names = {key: entries.name_from_text(dict(f.entry or {}), f) for key, f in unnamed.items()}
        uses = Counter([*names.values(), *(feature.id for feature in self.features)] if names else ())
        twins: Counter[str] = Counter()
        for key, feature in unnamed.items():
            name = names[key]
            if uses[name] > 1:
                name = f"{name}-{digest_of(feature.contract.behavior)[:4]}"
            twins[name] += 1
            feature.id = name if twins[name] == 1 else f"{name}-{twins[name]}"
        return unnamed

    def _index(self) -> dict[str, Feature]:
        by_id: dict[str, Feature] = {}
        for feature in self.features:
            if (first := by_id.setdefault(feature.id, feature)) is not feature:
                raise self._refusal(
                    (*feature.path, "id"),
                    f'duplicate id "{feature.id}": line {self.line_of(first, "id")} has it too',
                    "Give one of them another id.",
                    "A proof names its feature by id.",
                )
        return by_id

    def _check_dependencies(self) -> None:
        why = "A feature cannot pass before what it depends on."
        for feature in self.features:
            for other in feature.depends_on:
                if other not in self.by_id:
                    key = self.words.present("depends_on", feature.entry or {})[0]
                    error = f'{feature.id} depends on "{other}", which is not on the list'
                    raise self._refusal((*feature.path, key), error, "Correct the id, or remove it.", why)
        if cycle := find_cycle(self.features):
            error = f"dependency cycle: {' -> '.join(cycle)}"
            raise self._refusal(self.by_id[cycle[0]].path, error, "Remove one of these dependencies.", why)
