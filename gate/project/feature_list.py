"""A feature list, read and checked."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from gate.project import entries, entry_rules, grouping
from gate.project.config import Dialect
from gate.project.feature import Feature
from gate.project.order import find_cycle
from gate.project.vocabulary import Vocabulary
from gate.system import files, schemas
from gate.system.digest import digest_of
from gate.system.errors import BadRequest
from gate.system.json_read import parse_json
from gate.system.json_spans import JsonPath, Spans

LIST_NAMES = ("feature_list.json", "feature-list.json", "features.json", "prd.json")
MAX_BYTES = 64 << 20

_NAME_KEYS = ("slug", "name", "title")
_NOTHING = ("", "-", "none", "n/a")


class NotATaskList(BadRequest):
    """Sound JSON under a list's name that is about something else."""


class FeatureList:
    def __init__(self, content: bytes, name: str, dialect: Dialect, *, lenient: bool = False) -> None:
        """`name` is the file's path in the project. Raises BadRequest.

        `lenient` is for old versions, which nobody can mend: ids may repeat, and dependencies dangle.
        """
        self.name, self.content = name, content
        self.words = Vocabulary(dialect)
        self.text = files.decode(content, name, MAX_BYTES)
        self.document = parse_json(self.text, name)
        found = list(grouping.find_entries(self.document, self.words))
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
            for key in self.words.present("state", entry) if feature.state != "passing" else ():
                if entry[key] is not None and self.words.state_of(entry[key]) is None:
                    notes.append(
                        f'{feature.id}: {key} "{entry[key]}" is no state that the gate knows, so it is not read '
                        "as done; map it under dialect.states in gate.yaml"
                    )
            if feature.state != "passing" and (outvoted := self._key_that_says_done(entry)):
                notes.append(
                    f'{feature.id}: "{outvoted}" says done but another key does not, so it is not read as done'
                )
            if entry.get("kind") not in (None, *entries.KINDS):
                notes.append(f'{feature.id}: kind "{entry["kind"]}" is unknown, so it counts as "feature"')
        if not self.features and isinstance(self.document, dict) and "features_dir" in self.document:
            notes.append(f"{self.name} has no entries of its own, and files under features_dir are not read")
        return notes

    def _key_that_says_done(self, entry: Mapping[str, Any]) -> str | None:
        keys = self.words.present("state", entry)
        return (
            next((key for key in keys if self.words.state_of(entry[key]) == "passing"), None)
            if keys[1:]
            else None
        )

    @cached_property
    def _spans(self) -> Spans:
        return Spans(self.text)

    def _line(self, path: JsonPath) -> int:
        return files.line_at(self.text, self._spans.start_of(path))

    def _refusal(self, path: JsonPath, error: str, fix: str, why: str = "") -> BadRequest:
        why = why or "An entry that is misread could be proven by the wrong check."
        return BadRequest(error, file=self.name, line=self._line(path), why=why, fix=fix)

    def _require_task_list(self, found: list[tuple[JsonPath, Any]]) -> None:
        document = self.document
        if found:
            sound = any(grouping.is_task(entry, self.words) for _, entry in found)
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
        if violation := next(entry_rules.violations(feature), None):
            raise self._refusal((*path, *violation.path), violation.error, violation.fix)
        return feature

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

    def _id_meant_by(self, name: str) -> str:
        """Lists whose entries have numbers, or no ids, often refer to them by name."""
        return name if name in self.by_id else self._ids_by_name.get(name, name)

    @cached_property
    def _ids_by_name(self) -> dict[str, str]:
        names = {
            (str(f.entry[key]), f.id)
            for f in self.features
            for key in _NAME_KEYS
            if f.entry and key in f.entry
        }
        uses = Counter(name for name, _ in names)
        return {name: feature_id for name, feature_id in names if uses[name] == 1}

    def _check_dependencies(self) -> None:
        why = "A feature cannot pass before what it depends on."
        for feature in self.features:
            if not all(other in self.by_id for other in feature.depends_on):
                meant = map(self._id_meant_by, feature.depends_on)
                feature.depends_on = tuple(i for i in meant if i in self.by_id or i.lower() not in _NOTHING)
            for other in feature.depends_on:
                if other not in self.by_id:
                    key = self.words.present("depends_on", feature.entry or {})[0]
                    error = f'{feature.id} depends on "{other}", which is not on the list'
                    raise self._refusal((*feature.path, key), error, "Correct the id, or remove it.", why)
        if cycle := find_cycle(self.features):
            error = f"dependency cycle: {' -> '.join(cycle)}"
            raise self._refusal(self.by_id[cycle[0]].path, error, "Remove one of these dependencies.", why)
