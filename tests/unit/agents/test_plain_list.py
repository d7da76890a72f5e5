import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.agents.hooks import plain_list
from gate.agents.hooks.judge_edit import objection_to
from gate.agents.hooks.plain_list import PlainList
from gate.project.config import Dialect
from gate.project.feature_list import FeatureList
from gate.project.vocabulary import Vocabulary
from gate.system.errors import BadRequest
from tests.support.project import feature

LIST = "feature_list.json"
CHILDREN = [{"id": "child", "state": "passing"}]

entries = st.fixed_dictionaries(
    {"id": st.sampled_from(["F1", "F2", "F3", 1, "1", " F1"])},
    optional={
        "proof": st.sampled_from([{"record": "a"}, {"record": "b"}]),
        "tasks": st.just(CHILDREN),
        "slug": st.just("other"),
    },
).flatmap(
    lambda entry: st.builds(
        lambda key, word: entry | {key: word},
        st.sampled_from(plain_list.STATE_KEYS),
        st.sampled_from(plain_list.PASSING + plain_list.OPEN),
    )
)


def test_it_knows_the_stores_keys_and_words():
    words = Vocabulary(Dialect())
    assert (words.keys["features"], words.keys["state"]) == (plain_list.LIST_KEYS, plain_list.STATE_KEYS)
    assert {words.state_of(word) for word in plain_list.PASSING} == {"passing"}
    assert {words.state_of(word) for word in plain_list.OPEN} == {"not_started", "active", "blocked"}


@given(st.lists(entries, max_size=3), st.sampled_from([None, *plain_list.LIST_KEYS]))
def test_what_it_reads_it_reads_as_the_store_does(listed, key):
    text = json.dumps({key: listed, "archive": CHILDREN} if key else listed)
    try:
        plain, features = PlainList(text), FeatureList(text.encode(), LIST, Dialect()).features
    except (ValueError, BadRequest):
        return
    assert plain.passing == [f.id for f in features if f.state == "passing"]
    assert plain.proofs == {f.id: f.proof for f in features if f.proof}


@pytest.mark.parametrize(
    "document",
    [
        {"features": [], "stories": CHILDREN},
        {"phases": [{"id": "P1", "status": "todo", "tasks": CHILDREN}]},
        [{"id": "P1", "status": "todo", "features": CHILDREN}],
        [{"id": "F1", "status": "todo", "passes": True}],
        [{"id": "F1", "state": "DONE"}],
        [{"description": "Export", "passes": True}],
        [feature(), feature()],
        [CHILDREN],
    ],
)
def test_any_other_list_is_left_to_the_store(document):
    with pytest.raises(ValueError):
        PlainList(json.dumps(document))


@pytest.mark.parametrize(
    ("files", "name", "edited", "denied"),
    [
        ({"gate.yaml": "dialect: {states: {blocked: passing}}"}, LIST, feature(state="blocked"), True),
        ({"gate.yaml": "dialect: {states: {done: active}}"}, LIST, feature(state="done"), False),
        ({"gate.yaml": "list: todo.json", "todo.json": []}, LIST, feature(state="passing"), False),
        ({}, "prd.json", feature(state="passing"), False),
        ({}, f"tests/{LIST}", feature(state="passing"), False),
        ({LIST: None}, f"docs/{LIST}", feature(state="passing"), True),
        # Or a second edit could mend the list, and change no state.
        ({LIST: None}, f"docs/{LIST}", feature(state="passing", depends_on=["absent"]), True),
    ],
)
def test_the_project_decides_what_a_plain_edit_means(project, files, name, edited, denied):
    project.commit({LIST: [feature()], **files, name: [feature()]})
    assert bool(objection_to({str(project.root / name): json.dumps([edited])})) == denied
