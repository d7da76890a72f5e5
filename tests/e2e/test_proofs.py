"""What a stamp is worth as the repository moves on."""

import json

import pytest

from tests.support.project import feature


@pytest.fixture
def proven(project):
    project.commit({"feature_list.json": [feature("F1"), feature("F2")]})
    project.git("switch", "-qc", "work")
    project.commit({"work.txt": ""})
    project.gate("done", "F1", "--commit")
    return project


def test_it_survives_a_reword_and_a_squash_that_loses_its_commit(proven):
    commit = proven.entries()["F1"]["proof"]["commit"]
    proven.git("commit", "-q", "--amend", "-m", "Reworded")
    proven.git("switch", "-q", "main")
    proven.git("merge", "-q", "--squash", "work")
    proven.commit()
    proven.git("clone", "-q", "--single-branch", f"file://{proven.root}", "../clone")
    clone = proven.at("../clone")
    assert commit not in clone.git("cat-file", "--batch-all-objects", "--batch-check")
    assert clone.standings()["F1"] == "fresh"
    clone.gate("verify")


@pytest.mark.parametrize(
    "command", ["clone -q --depth=1 file://{} ../other", "worktree add -q --detach ../other"]
)
def test_it_survives_a_shallow_clone_and_a_linked_worktree(proven, command):
    proven.git(*command.format(proven.root).split())
    other = proven.at("../other")
    assert other.standings()["F1"] == "fresh"
    other.gate("done", "F2")
    other.gate("audit")


def test_branches_that_stamped_different_features_merge(proven):
    proven.git("switch", "-q", "main")
    proven.commit({"other.txt": ""})
    proven.gate("done", "F2", "--commit")
    proven.git("merge", "-q", "--no-edit", "work")
    assert proven.standings() == {"F1": "stale", "F2": "stale"}
    proven.gate("verify")


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_either_side_of_a_conflict_between_stamps_is_valid(proven, side):
    proven.git("switch", "-q", "main")
    proven.gate("done", "F1", "--commit")
    proven.git("merge", "-q", "--no-edit", "-X", side, "work")
    proven.gate("audit")


def test_it_is_stale_while_the_tree_is_dirty(proven):
    assert proven.write({"work.txt": "edit"}).standings()["F1"] == "stale"


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda proof: ("F2", {"state": "passing"}), "F2 is marked passing but has no proof"),
        (lambda proof: ("F2", {"state": "passing", "proof": proof}), "proof of another feature"),
        (lambda proof: ("F1", {"verification": "test -d ."}), "contract that changed"),
        (
            lambda proof: ("F1", {"proof": proof | {"record": "../../../etc/passwd"}}),
            "missing from the ledger",
        ),
        (lambda proof: ("F1", {"proof": proof | {"commit": "0" * 40}}), "differs from its ledger record"),
    ],
)
def test_a_hand_edit_fails_the_audit(proven, edit, complaint):
    feature_id, changes = edit(proven.entries()["F1"]["proof"])
    proven.edit(feature_id, **changes)
    assert complaint in proven.gate("audit", "--json", code=1).json["problems"][0]["error"]
    assert proven.standings()[feature_id] == "unproven"


def test_notes_and_priorities_are_no_part_of_the_contract(proven):
    proven.edit("F1", notes="Shipped", priority=3).commit()
    assert proven.standings()["F1"] == "stale"


def test_an_edited_record_is_evident_and_a_reformatted_one_is_not_edited(proven):
    [path] = proven.root.glob(".gate/ledger/*")
    body = json.loads(path.read_text())
    path.write_bytes(json.dumps(body, indent=4, sort_keys=True).replace("\n", "\r\n").encode())
    proven.gate("audit")
    path.write_text(json.dumps(body | {"backend": "compose"}))
    assert "this record was edited" in proven.gate("audit", code=1).stdout


def test_a_record_from_a_newer_gate_says_so(proven):
    [path] = proven.root.glob(".gate/ledger/*")
    path.write_text(json.dumps({"format": 99}))
    assert "record format 99" in proven.gate("status", code=2).stderr
