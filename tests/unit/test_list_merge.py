import json

import pytest

from gate.project.config import Dialect
from gate.project.feature_list import FeatureList
from gate.project.list_merge import merge_lists


def entry(id, state="not_started", **more):
    return {"id": id, "behavior": f"{id} works", "verification": "true", "state": state, **more}


def stamped(plain, record):
    [feature] = FeatureList(json.dumps([plain]).encode(), "list", Dialect()).features
    proof = {"commit": f"c{record}", "contract": feature.contract.digest, "at": "noon", "record": record}
    return plain | {"state": "passing", "proof": proof}


def merge(*versions):
    texts = (version if isinstance(version, bytes) else json.dumps(version).encode() for version in versions)
    return merge_lists(*texts, "list", Dialect())


def clean(*versions):
    """The same whichever side is ours."""
    base, ours, theirs = versions
    results = [merge(base, ours, theirs), merge(base, theirs, ours)]
    assert [result.conflicts for result in results] == [[], []]
    one, other = (json.loads(result.ours) for result in results)
    assert sorted(one, key=str) == sorted(other, key=str) or one == other
    return one


A, B, C = entry("A"), entry("B"), entry("C")


def test_each_value_keeps_the_bytes_of_its_side():
    def listing(*rows):
        return ("\ufeff[\r\n\t" + ",\r\n\t".join(rows) + "\r\n]\r\n").encode()

    a, b = '{"id":"A",  "state":"not_started"}', '{ "id": "B", "state": "not_started" }'
    new, newer = '{"id": "Zoë", "state": "active"}', '{"id": "\\u00e9", "state": "active"}'
    started, blocked = a.replace("not_started", "active"), b.replace("not_started", "blocked")
    result = merge(listing(a, b), listing(started, b, new), listing(a, blocked, newer))
    assert result.ours == listing(started, blocked, new, newer)


def test_additions_removals_sorting_and_edits_of_different_keys_all_hold():
    ours = [B | {"notes": "mine"}, A]
    theirs = [A, entry("D"), B | {"priority": 1}, C]
    assert merge([A, B, C], ours, theirs).conflicts == []
    merged = json.loads(merge([A, B, C], theirs, ours).ours)
    assert merged == [B | {"priority": 1, "notes": "mine"}, A, entry("D")]


def test_entries_without_ids_in_groups_with_flags_merge_too():
    def listing(one, two, *log):
        steps = [{"description": "Log in", "passes": one}, {"description": "Log out", "passes": two}]
        return {"phases": [{"name": "Auth", "features": steps}], "log": ["begun", *log]}

    result = merge(listing(False, False), listing(True, False, "a"), listing(False, True, "b"))
    assert json.loads(result.ours) == listing(True, True, "a", "b")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "kept"),
    [
        (stamped(A, "1"), stamped(A, "3"), stamped(A, "2"), stamped(A, "3")),
        (A, entry("A", "active"), stamped(A, "2"), stamped(A, "2")),
        (A, entry("A", "passing"), stamped(A, "2"), stamped(A, "2")),
        (A, entry("A", "active"), entry("A", "passing"), entry("A", "active")),
        (A, entry("A", "active"), entry("A", "blocked"), entry("A", "blocked")),
        (stamped(A, "1"), entry("A", "active"), stamped(A, "2"), entry("A", "active")),
        (A, stamped(A, "3"), stamped(A | {"behavior": "new"}, "2"), stamped(A | {"behavior": "new"}, "2")),
    ],
    ids=["later", "begun", "flipped", "no-proof", "blocked", "taken-back", "of-the-new-contract"],
)
def test_of_two_stamps_one_is_kept_whole(base, ours, theirs, kept):
    assert clean([base], [ours], [theirs]) == [kept]


def test_a_proof_is_not_carried_over_to_a_contract_that_the_other_side_changed():
    changed = A | {"verification": "pytest"}
    result = merge([A], [stamped(A, "1")], [changed])
    assert (json.loads(result.ours), result.reopened) == ([changed | {"state": "active"}], ["A"])


def test_a_note_beside_the_stamp_that_loses_is_kept():
    def noted(record, note):
        return [stamped(A, record) | {"evidence": f"{note}gate: verified at c{record} on noon"}]

    assert clean(noted("1", ""), noted("2", "seen by Ann; "), noted("3", "")) == noted("3", "seen by Ann; ")


@pytest.mark.parametrize(
    ("ours", "theirs", "conflict"),
    [
        ([A | {"behavior": "x"}, B], [A | {"behavior": "y"}, B], "A.behavior"),
        ([B], [stamped(A, "1"), B], "A"),
        ([A, B, stamped(C, "1")], [A, B, C | {"verification": "pytest"}], "C"),
        (
            [A | {"depends_on": ["B"]}, B],
            [A],
            'the two together (A depends on "B", which is not on the list)',
        ),
    ],
    ids=["reworded", "removed", "one-id", "dangling"],
)
def test_what_only_a_person_can_decide_is_a_conflict_with_both_sides_whole(ours, theirs, conflict):
    result = merge([A, B], ours, theirs)
    assert result.conflicts == [conflict]
    assert (json.loads(result.ours), json.loads(result.theirs)) == (ours, theirs)
