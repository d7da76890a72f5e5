"""A write changes the values that it is about, in the list's own dialect, and no other byte."""

import codecs
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.project.config import Dialect
from gate.project.feature_list import FeatureList
from gate.project.list_writer import Update, updated
from gate.system.decoding import encode_like
from gate.system.json_edit import REMOVE, JsonEditor

PROOF = {"commit": "c0ffee", "content": "1", "contract": "2", "at": "2030-01-01T00:00:00Z", "record": "r"}
LINE = "gate: verified at c0ffee on 2030-01-01T00:00:00Z"
STAMP = Update("passing", PROOF)


def written(entries, update=STAMP, **dialect):
    features = FeatureList(json.dumps(entries).encode(), "list.json", Dialect(**dialect))
    entry = json.loads(updated(features, {"A": update}))[0]
    return {key: value for key, value in entry.items() if key not in ("id", "proof")}


@pytest.mark.parametrize(
    ("before", "neighbour", "update", "after"),
    [
        ({"passes": False}, {}, STAMP, {"passes": True}),
        ({"passes": 0}, {}, STAMP, {"passes": 1}),
        ({"passes": "false"}, {}, STAMP, {"passes": "true"}),
        ({"passes": "False"}, {}, STAMP, {"passes": "True"}),
        ({"passes": True}, {}, Update("blocked"), {"passes": False}),
        ({"passes": False, "status": "todo"}, {}, STAMP, {"passes": True, "status": "done"}),
        ({"status": "pending"}, {"status": "Completed"}, STAMP, {"status": "Completed"}),
        ({"status": "TODO"}, {}, STAMP, {"status": "DONE"}),
        ({"status": "failing"}, {}, STAMP, {"status": "passing"}),
        ({"status": "not-started"}, {}, Update("active"), {"status": "in-progress"}),
        ({"state": "not_started"}, {}, Update("active"), {"state": "active"}),
        ({}, {"passes": True}, STAMP, {"passes": True}),
    ],
)
def test_the_state_is_spelt_as_the_list_spells_it(before, neighbour, update, after):
    entry = written([{"id": "A", **before}, {"id": "B", "behavior": "Other", **neighbour}], update)
    assert json.dumps(entry) == json.dumps(after)


def test_a_mapped_state_is_the_only_one_written():
    dialect = {"keys": {"state": "stage"}, "states": {"Shipped": "passing"}}
    entry = written([{"id": "A", "stage": "idea", "status": "beta"}], **dialect)
    assert entry == {"stage": "Shipped", "status": "beta"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", LINE),
        (None, LINE),
        ("mine", f"mine; {LINE}"),
        ("gate: verified at abc on then", LINE),
        ([], [LINE]),
        (["mine", "gate: verified at abc on then"], ["mine", LINE]),
        ([{"by": "me"}], [{"by": "me"}, {"gate": LINE}]),
        ({"by": "me"}, {"by": "me", "gate": LINE}),
        (False, True),
    ],
)
def test_evidence_is_filled_in_its_own_type(before, after):
    assert written([{"id": "A", "passes": False, "evidence": before}])["evidence"] == after


ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-16-le"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
]
STATES = [
    {"state": "not_started"},
    {"passes": False},
    {"status": "In Progress"},
    {"status": "pending", "passes": False},
]
GROUPINGS = [
    lambda entries: entries,
    lambda entries: {"version": 1.0, "features": entries},
    lambda entries: {"userStories": entries, "notes": {"passes": "x"}},
    lambda entries: {"phases": [{"name": "One", "features": entries[:1]}, {"items": entries[1:]}]},
    lambda entries: {"features": {f"k{number}": entry for number, entry in enumerate(entries)}},
]
TEXT = st.text('ab "\\/{}[],:\n\té€😀\u2028', max_size=6) | st.just('"passes": false')
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1.5, 1e20]) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abcé"), inner, max_size=3),
    max_leaves=6,
)


@st.composite
def texts(draw, document):
    """The document as some editor or program would lay it out."""
    text = json.dumps(
        document,
        indent=draw(st.sampled_from([None, 0, 2, 4, "\t"])),
        separators=draw(st.sampled_from([(",", ": "), (",", ":"), (" , ", " : ")])),
        ensure_ascii=draw(st.booleans()),
    )
    text = text.replace("/", "\\/") if draw(st.booleans()) else text
    return (text + draw(st.sampled_from(["", "\n", "\n\n"]))).replace(
        "\n", draw(st.sampled_from(["\n", "\r\n", "\r"]))
    )


@st.composite
def lists(draw):
    state, id_key = draw(st.sampled_from(STATES)), draw(st.sampled_from(["id", "slug", "title"]))
    evidence = st.sampled_from(
        [{}, {"evidence": ""}, {"evidence": "é/"}, {"evidence": ["é/"]}, {"evidence": {"a": 1}}]
    )
    entries = []
    for number in range(draw(st.integers(1, 3))):
        keys = {
            id_key: f"F{number}",
            "description": draw(TEXT),
            "extra": draw(VALUES),
            **state,
            **draw(evidence),
        }
        entries.append(dict(draw(st.permutations(list(keys.items())))))
    mark, codec = draw(st.sampled_from(ENCODINGS))
    return mark + draw(texts(draw(st.sampled_from(GROUPINGS))(entries))).encode(codec)


def load(content):
    return FeatureList(content, "list.json", Dialect())


def masked(features):
    """The text with the values of the state keys blanked. Inside a string, their quotes would be escaped."""
    return re.sub(r'((?<!\\)"(?:state|status|passes)"\s*:\s*)(?:true|false|"[^"]*")', r"\1?", features.text)


def is_subsequence(short, long):
    rest = iter(long)
    return all(character in rest for character in short)


@settings(max_examples=200, deadline=None)
@given(
    lists(),
    st.integers(0, 2),
    st.lists(st.sampled_from(["active", "blocked", "passing"]), min_size=1, max_size=3),
)
def test_a_stamp_start_block_or_demotion_changes_no_unrelated_byte(content, number, states):
    original = now = load(content)
    target = original.features[number % len(original.features)]
    for state in [*states, "active"]:
        now = load(updated(now, {target.id: Update(state, PROOF if state == "passing" else None)}))
        changed = now.get(target.id)
        assert (changed.state == "passing", changed.proof) == (
            (True, PROOF) if state == "passing" else (False, None)
        )
        assert encode_like(now.content, "é") == encode_like(original.content, "é")
        assert now.authored_digest == original.authored_digest
        assert [f.entry for f in now.features if f is not changed] == [
            f.entry for f in original.features if f is not target
        ]
        assert set(re.findall(r"\r\n?|\n", now.text)) == set(re.findall(r"\r\n?|\n", original.text))
        # A stamp only inserts, and taking it back leaves the original.
        assert is_subsequence(masked(original), masked(now))
        assert state == "passing" or masked(now) == masked(original)


@settings(max_examples=200, deadline=None)
@given(
    st.data(),
    st.dictionaries(st.sampled_from("abcd"), VALUES),
    st.dictionaries(st.sampled_from("abcd"), VALUES | st.just(REMOVE)),
)
def test_the_editor_does_to_the_text_what_would_be_done_to_the_value(data, before, values):
    editor = JsonEditor(data.draw(texts({"it": before, "rest": []})))
    editor.update(("it",), values)
    editor.append(("rest",), [before])
    after = {key: value for key, value in (before | values).items() if value is not REMOVE}
    assert json.dumps(json.loads(editor.result()), sort_keys=True) == json.dumps(
        {"it": after, "rest": [before]}, sort_keys=True
    )


def test_half_an_emoji_survives_a_stamp():
    content = (
        '[{"id": "é", "passes": false, "evidence": ["gate: verified at a on b", "cut \\ud83d"]}]'.encode()
    )
    assert json.loads(updated(load(content), {"é": STAMP}))[0]["evidence"] == ["cut \ud83d", LINE]
