"""The gate's own writes lose nothing of the user's."""

import pytest

from gate.project.list_writer import Update, updated
from gate.project.project import Project
from tests.support.project import feature

PROOF = {"commit": "c", "content": "d", "contract": "e", "at": "now", "record": "r"}


def test_an_edit_saved_while_stamps_are_written_is_kept(project):
    project.commit({"feature_list.json": [feature("F1"), feature("F2"), feature("F3")]})
    opened = Project.find(project.root)
    with opened.editing():
        project.write(
            {"feature_list.json": [feature("F1", notes="mine"), feature("F2", "false"), feature("F4")]}
        )
        written = opened.write(dict.fromkeys(("F1", "F2", "F3"), Update("passing", PROOF)))
    assert written == {"F1"}
    assert list(project.entries().values()) == [
        feature("F1", state="passing", notes="mine", proof=PROOF),
        feature("F2", "false"),
        feature("F4"),
    ]


@pytest.mark.parametrize("own", ["See the ticket", ["a.png"], {"commit": "abc", "by": "Ann"}])
def test_the_users_own_proof_outlives_a_stamp_a_new_stamp_and_a_demotion(project, own):
    def apply(update):
        project.write({"feature_list.json": updated(Project.find(project.root).features, {"F1": update})})
        return project.entries()["F1"]["proof"]

    project.edit("F1", proof=own)
    assert apply(Update("passing", PROOF)) == PROOF | {"kept": own}
    assert apply(Update("passing", PROOF | {"record": "s"})) == PROOF | {"record": "s", "kept": own}
    assert apply(Update("active")) == own


def test_only_a_features_own_refutation_demotes_it(project):
    entries = [feature("F1"), feature("F2", "test ! -f broken"), feature("F3", depends_on=["F2"])]
    project.commit({"Makefile": "check:\n\t@test ! -f typo\n", "feature_list.json": entries})
    project.gate("done", "--all", "--commit")
    proven = project.read("feature_list.json")
    project.commit({"typo": ""})
    assert "check: `make check` exited 2" in project.gate("done", "--all", code=1).text
    assert project.read("feature_list.json") == proven
    assert [record["outcome"] for record in project.records()[3:]] == ["undecided"] * 3
    project.commit({"typo": None, "broken": ""})
    project.gate("done", "--all", code=1)
    assert [entry["state"] for entry in project.entries().values()] == ["passing", "active", "passing"]


def test_a_commit_hook_may_call_the_gate(project, tmp_path):
    hook = f"#!/bin/sh\ngate done --all --commit && echo ran >> {tmp_path}/hook\n"
    project.write({".git/hooks/pre-commit": hook})
    project.gate("done", "F1", "--commit")
    assert (tmp_path / "hook").read_text() == "ran\n"
    assert project.git("log", "--format=%s").splitlines() == ["Mark F1 as passing", "Start"]


def test_no_output_replaces_a_tracked_file_or_crashes_on_a_bad_place(project):
    project.gate("report", "-o", "report.htm")
    project.commit({"index.html": "<p>Shop</p>"})
    (project.root / "link.html").symlink_to("index.html")
    for command in (["report", "-o"], ["verify", "--markdown"], ["plan", "F1", "--export"]):
        assert "is tracked" in project.gate(*command, "link.html", code=2).text
        assert "cannot be written" in project.gate(*command, "/proc/report.html", code=2).text
    assert project.read("index.html") == "<p>Shop</p>"
    project.gate("report", "-o", "report.htm")


def test_another_worktree_in_a_subfolder_is_no_uncommitted_change_but_a_clone_is(project):
    project.git("worktree", "add", "-q", "agents/other")
    project.gate("done", "F1", "--commit")
    assert project.gate("try", "F1", "--json").json["content"] == project.entries()["F1"]["proof"]["content"]
    project.git("clone", "-q", ".", "library")
    assert "uncommitted changes: library/" in project.gate("done", "F1", code=2).text
