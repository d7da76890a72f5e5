"""Lists in the dialects that projects use, and lists that are broken."""

import csv
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.project.config import Dialect
from gate.project.feature_list import MAX_BYTES, FeatureList, NotATaskList
from gate.system.errors import BadRequest
from gate.system.json_read import MAX_DEPTH

A, B = {"id": "A", "title": "One", "status": "done"}, {"id": "B", "title": "Two", "status": "todo"}


def read(document, **dialect):
    content = document if isinstance(document, bytes) else json.dumps(document).encode()
    return FeatureList(content, "list.json", Dialect(**dialect))


def only(entry, **dialect):
    return read([{"id": "A", "behavior": "One", **entry}], **dialect).features[0]


def refusal(content):
    with pytest.raises(BadRequest) as caught:
        read(content.encode() if isinstance(content, str) else content)
    return caught.value.problem


@pytest.mark.parametrize(
    "document",
    [
        [A, B],
        {"features": [A, B], "project": {"name": "Shop", "status": "active"}},
        {"userStories": [A, B]},
        {"tasks": [A, B], "project": {"name": "Shop", "status": "active"}},
        {"features": {"core": [A], "extra": [B]}},
        {"features": {"A": {"title": "One", "status": "done"}, "B": {"title": "Two", "status": "someday"}}},
        {
            "categories": [
                {"name": "Core", "features": [A]},
                {"name": "Empty", "features": []},
                {"items": [B]},
            ]
        },
        {"phases": [{"name": "First", "status": "done", "tasks": [A, B]}, {"name": "Later", "tasks": []}]},
        {"features": [{"name": "Epic", "verification": "make", "stories": [A, B]}]},
        {"layers": [A | {"subfeatures": [{"id": "A1", "status": "done"}]}, B]},
        [[A], [B]],
        [A | {"features": []}, B | {"features": ["a part"]}],
        {"phases": {"one": {"title": "First", "status": "done", "deliverables": [A, B]}}},
    ],
)
def test_entries_are_found_however_they_are_grouped(document):
    assert [(f.id, f.state) for f in read(document).features] == [("A", "passing"), ("B", "not_started")]


@pytest.mark.parametrize(
    "document",
    [
        {"type": "FeatureCollection", "features": [{"type": "Feature", "id": 1, "properties": {}}]},
        {"type": "FeatureCollection", "features": []},
        {"dark_mode": True, "beta": {"name": "Beta", "status": "rollout"}},
        [{"title": "Fast", "description": "It is fast", "icon": "bolt"}],
        ["age", "income"],
        None,
    ],
)
def test_other_files_of_that_name_are_refused(document):
    with pytest.raises(NotATaskList):
        read(document)


@pytest.mark.parametrize(
    ("keys", "state"),
    [
        *(
            ({"status": word}, "passing")
            for word in ("done", "Completed", "VERIFIED", "pass", " implemented")
        ),
        *(({"status": word}, "active") for word in ("in-progress", "In Progress", "active")),
        *(
            ({"status": word}, "not_started")
            for word in ("pending", "failing", "not done", "done?", "", None, 7)
        ),
        ({"status": "implemented; unverified"}, "not_started"),
        ({"passes": True}, "passing"),
        ({"passes": 1}, "passing"),
        ({"passes": "false"}, "not_started"),
        ({"passes": True, "status": "pending"}, "passing"),
        ({"passes": False, "status": "done"}, "not_started"),
        ({"passes": False, "status": "blocked"}, "blocked"),
    ],
)
def test_states(keys, state):
    assert only(keys).state == state


def test_what_is_not_read_as_done_is_told():
    notes = read([A | {"status": "shipped"}, B | {"status": "done", "passes": False}]).notes()
    assert ['"shipped" is no state' in notes[0], '"status" says done' in notes[1]] == [True, True]


def test_a_flag_that_says_done_is_not_reported_as_undone():
    features = read([{"id": "A", "title": "One", "passes": True, "status": "needs-review"}])
    assert (features.features[0].state, features.notes()) == ("passing", [])


@pytest.mark.parametrize("word", ["none", "N/A", ["-"], [""]])
def test_a_word_for_nothing_is_no_dependency(word):
    assert only({"dependencies": word}).depends_on == ()


def test_a_manual_check_beside_a_command_is_kept():
    contract = only({"verification": {"command": "pytest a", "manual": "Look at it"}}).contract
    assert contract.commands == ("pytest a",)
    assert [(c.checker, c.text) for c in contract.all_criteria] == [("human", "Look at it")]


def test_keys_and_words_can_be_mapped():
    entry = {"stage": "Shipped", "status": "todo", "steps": ["mytool check"], "tests": ["false"]}
    feature = only(entry, keys={"state": "stage", "verification": "steps"}, states={"shipped": "passing"})
    assert (feature.state, feature.contract.commands) == ("passing", ("mytool check",))
    assert feature.contract.acceptance == ()


@pytest.mark.parametrize(
    ("keys", "commands"),
    [
        ({"verify_cmd": "make a", "verification_script": "./b.sh"}, ("make a", "./b.sh")),
        (
            {"steps": ["Open the page", "Run: mytool a b c", "npm install", "pytest -q"]},
            ("mytool a b c", "pytest -q"),
        ),
        ({"verification": {"command": "make a", "expected": "ok"}}, ("make a",)),
        ({"verification": {"commands": ["make a", "make b"]}}, ("make a", "make b")),
        (
            {"verification": {"type": "browser", "unit": "pytest", "e2e": ["npm test"]}},
            ("pytest", "npm test"),
        ),
        ({"tests": 5, "acceptance": None}, ()),
    ],
)
def test_commands(keys, commands):
    assert only(keys).contract.commands == commands


def test_manual_lines_need_a_person_and_other_prose_is_advisory():
    criteria = only({"verification": ["pytest", "manual: print it", "It looks right"]}).contract.all_criteria
    assert [(c.checker, c.required, c.text) for c in criteria] == [
        ("human", True, "print it"),
        ("behavior", False, "It looks right"),
    ]


def test_entries_without_ids_keep_their_names_when_sorted_and_answer_to_their_position():
    entries = [{"description": text, "passes": False} for text in ("Sort the list", "Export it", "Export it")]
    assert [f.id for f in read(entries).features][:1] == ["sort-the-list"]
    assert {f.id for f in read(entries).features} == {f.id for f in read(entries[::-1]).features}
    assert len(read(entries).by_id) == 3
    assert read(entries).get("1").id == "sort-the-list"


@pytest.mark.parametrize("key", ["depends_on", "dependencies", "depends", "blockedBy"])
@pytest.mark.parametrize("reference", [1, "1", ["login"]])
def test_dependencies_by_id_or_by_name(key, reference):
    entries = [{"id": 1, "name": "login", "passes": True}, {"slug": "cart", "passes": False, key: reference}]
    assert read(entries).get("cart").depends_on == ("1",)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "empty"),
        ("[\n  // soon\n]", 2, "comments"),
        ('[\n {"id": 1} /* soon */\n]', 2, "comments"),
        ('[\n {"id": 1},\n]', 2, "trailing comma"),
        ('[\r {"id": 1,\r }]', 2, "trailing comma"),
        ('[\n {"id": "a\nb"}]', 2, "raw line break"),
        ('[\n {"id": "C:\\dir"}]', 2, "backslash"),
        ('[{"id": 1,\n "id": 2}]', 2, "twice"),
        ('[\n<<<<<<< HEAD\n{"id": 1}\n=======\n>>>>>>> other\n]', 2, "conflict"),
        ('[\n{"id": 1}\n>>>>>>> other\n]', 3, "conflict"),
        ('[\n{"id": 1}\n{"id": 2}]', 2, "comma is missing"),
        ("[\n{'id': 1}]", 2, "quoted with '"),
        ('[\n{"id": 1', 2, "ends before"),
        ("[]\n[]", 2, "more text"),
        ("```json\n[]\n```", 1, "code fence"),
        ('[\n\u00a0{"id": 1}]', 2, "U+00A0"),
        ('[{"a": "NaN",\n"timeout": NaN}]', 2, "NaN"),
        ('[{\n"timeout": 1e999}]', 2, "1e999"),
        ('[{\n"id": ' + "9" * 5000 + "}]", 2, "not a number"),
        (b'[\n{"id": "caf\xe9"}]', 2, "UTF-8"),
        ('[{"id": 1, "passes": true},\n{"id": "1", "passes": true}]', 2, "duplicate id"),
        ('[{"id": 1, "passes": true,\n"depends": [2]}]', 2, "not on the list"),
        ('[\n{"id": 1, "passes": true, "depends": [1]}]', 2, "cycle"),
        ('[{"id": 1, "passes": true},\n"text"]', 2, "must be"),
        ('[{"id": 1, "passes": true,\n"cwd": "/etc"}]', 2, "absolute"),
        ('[{"id": 1, "criteria": [{"run": "x",\n"exit_code": 1}]}]', 2, 'does not read "exit_code"'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_list_gets_the_line_and_the_cause(content, line, cause):
    problem = refusal(content)
    assert (problem.line, cause in problem.error) == (line, True), problem.error


def test_the_limits():
    def nested(depth):
        return '[{"id": 1, "passes": true, "x": ' + "[" * (depth - 2) + "]" * (depth - 2) + "}]"

    assert len(read(nested(MAX_DEPTH).encode()).features) == 1
    assert "nested more than" in refusal(nested(MAX_DEPTH + 1)).error
    assert "nested more than" in refusal(nested(100_000)).error
    assert "larger than 64 MB" in refusal(bytes(MAX_BYTES + 1)).error


KEYS = st.sampled_from(
    "features id name passes status state verification steps tests criteria run depends priority kind "
    "evidence proof phases cwd".split()
)
LEAVES = st.sampled_from([None, True, 0, 1, 2.5, "", "done", "A", "pytest"])
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5)
)


@given(JSON, st.dictionaries(KEYS, JSON, max_size=3))
def test_any_json_is_read_or_refused(document, keys):
    for candidate in (document, [A | keys]):
        try:
            features = read(candidate)
        except BadRequest as error:
            assert error.problem.line
        else:
            assert isinstance(features.notes(), list) and features.authored_digest
            assert all(f.id and features.line_of(f) and f.contract.digest for f in features.features)


def test_a_folder_of_lists_loads_with_the_counts_in_its_index(tmp_path):
    """GATE_LISTS names a folder of real lists with a SOURCES.tsv. Without it, one of ours stands in."""
    (tmp_path / "prd.json").write_text(json.dumps({"userStories": [A, B]}))
    (tmp_path / "SOURCES.tsv").write_text("file\tentries\tmarked_done\nprd.json\t2\t1\n")
    folder = Path(os.environ.get("GATE_LISTS", tmp_path))
    rows = list(csv.DictReader((folder / "SOURCES.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows
    for row in rows:
        states = [f.state for f in read((folder / row["file"]).read_bytes()).features]
        assert (len(states), states.count("passing")) == (int(row["entries"]), int(row["marked_done"])), row
