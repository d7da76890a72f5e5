"""Writing states and proofs into a list, in the list's own dialect."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from gate.project.feature import Feature, State
from gate.project.feature_list import FeatureList
from gate.project.vocabulary import is_flag, usual_word
from gate.system.decoding import encode_like
from gate.system.json_edit import REMOVE, JsonEditor

_NATIVE_WORDS = ("not_started", "active", "blocked", "passing")
_FLAG_WORDS = ("false", "true")
_PROOF_KEYS = ("commit", "content", "contract", "at", "record", "scope")
_OUR_EVIDENCE = re.compile(r"(?:^|; )gate: verified at [0-9a-f]+ on [^\s;]+(?: \(suite only\))?")


class Update(NamedTuple):
    state: State
    proof: Mapping[str, Any] | None = None


def updated(features: FeatureList, updates: Mapping[str, Update]) -> bytes:
    """The file's new content."""
    editor = JsonEditor(features.text)
    speller = _Speller(features)
    for feature_id, update in updates.items():
        feature = features.by_id[feature_id]
        entry = feature.entry or {}
        values = speller.state_values(feature, update.state)
        for key in features.words.present("evidence", entry)[:1]:
            values[key] = _evidence(entry[key], update.proof, speller.kind_of(key))
        if update.proof or (feature.proof and "record" in feature.proof):
            values["proof"] = _proof(entry.get("proof"), update.proof)
        editor.update(feature.path, values)
    return encode_like(features.content, editor.result())


def holds_only_a_flag(features: FeatureList, feature: Feature) -> bool:
    """`passes: false` cannot say active or blocked, so the ledger says it instead."""
    entry = feature.entry or {}
    values = [entry[key] for key in features.words.present("state", entry)]
    return bool(values) and all(is_flag(value) or _is_flag_word(value) for value in values)


class _Speller:
    """Learns from the other entries how this list says things."""

    def __init__(self, features: FeatureList) -> None:
        self._list = features
        self._seen: dict[str, list[Any]] = {}
        self._words: dict[tuple[str, State], str] = {}

    def state_values(self, feature: Feature, state: State) -> dict[str, Any]:
        entry, words = feature.entry or {}, self._list.words
        keys = words.present("state", entry) or [k for k in words.keys["state"] if self._values(k)][:1]
        default = "state" if "state" in words.keys["state"] else words.keys["state"][0]
        values: dict[str, Any] = {}
        for key in keys or [default]:
            old = entry.get(key)
            if isinstance(old, bool) or (old is None and (key == "passes" or self.kind_of(key) is bool)):
                values[key] = state == "passing"
            elif is_flag(old):
                values[key] = int(state == "passing")
            elif _is_flag_word(old):
                values[key] = _styled(_FLAG_WORDS[state == "passing"], [str(old)])
            elif words.state_of(old) != state:
                if (key, state) not in self._words:
                    self._words[key, state] = self._word(key, state)
                values[key] = self._words[key, state]
        return values

    def kind_of(self, key: str) -> type:
        return next((type(value) for value in self._values(key)), str)

    def _values(self, key: str) -> list[Any]:
        if key not in self._seen:
            values = (feature.entry.get(key) for feature in self._list.features if feature.entry)
            self._seen[key] = [value for value in values if value is not None]
        return self._seen[key]

    def _word(self, key: str, state: State) -> str:
        words = self._list.words
        used = list(dict.fromkeys(value for value in self._values(key) if isinstance(value, str)))
        for word in (*used, *words.mapped_words, *_legend(self._list.document)):
            if words.state_of(word) == state:
                return word
        known = [word for word in used if words.state_of(word)]
        native = all(word in _NATIVE_WORDS for word in known) or "passing" in known or "failing" in known
        if state == "passing" and "fail" in known:
            return "pass"
        return _styled(state if native or key == "state" else usual_word(state), known)


def _is_flag_word(value: object) -> bool:
    return isinstance(value, str) and value.lower() in _FLAG_WORDS


def _legend(document: Any) -> Iterator[str]:
    """Words that a list declares for itself, as under `status_legend` or `rules.valid_status`."""
    for key, value in document.items() if isinstance(document, dict) else ():
        if isinstance(value, list | dict) and re.search("status|state", key, re.IGNORECASE):
            yield from (word for word in value if isinstance(word, str))
        elif isinstance(value, dict):
            yield from _legend(value)


def _styled(word: str, examples: Iterable[str]) -> str:
    sample = "".join(examples)
    word = word.replace("_", "-" if "-" in sample else " " if " " in sample else "_")
    return word.upper() if sample.isupper() else word.title() if sample[:1].isupper() else word


def _proof(old: Any, proof: Mapping[str, Any] | None) -> Any:
    """What the user had under `proof` moves to `proof.kept`, and back when the proof is taken out."""
    if isinstance(old, dict) and "record" in old:
        theirs = {key: value for key, value in old.items() if key not in _PROOF_KEYS}
    else:
        theirs = {"kept": old} if old else {}
    if proof:
        return {**proof, **theirs}
    return theirs["kept"] if theirs.keys() == {"kept"} else theirs or REMOVE


def _evidence(old: Any, proof: Mapping[str, Any] | None, usual_kind: type) -> Any:
    """What the user wrote stays. The gate's own line is replaced, or taken out with the proof."""
    line = ""
    if proof:
        line = f"gate: verified at {proof['commit']} on {proof['at']}" + " (suite only)" * ("scope" in proof)
    if old is None and proof and usual_kind in (str, list, dict):
        old = usual_kind()
    if isinstance(old, bool):
        return bool(proof)
    if isinstance(old, str):
        return "; ".join(filter(None, (_OUR_EVIDENCE.sub("", old), line)))
    if isinstance(old, dict):
        return {key: value for key, value in (old | {"gate": line}).items() if key != "gate" or line}
    if isinstance(old, list):
        kept = [item for item in old if not _is_our_evidence(item)]
        return [*kept, {"gate": line} if old and isinstance(old[0], dict) else line] if line else kept
    return old


def _is_our_evidence(item: Any) -> bool:
    text = item.get("gate") if isinstance(item, dict) else item
    return isinstance(text, str) and _OUR_EVIDENCE.fullmatch(text) is not None
