"""Which commits a replay takes for claims."""

import pytest

from gate.gap.replay.history import read_history
from gate.project.project import Project

LIST = "feature_list.json"


def entry(id, done=False, text=None, **more):
    return {"id": id, "description": text or f"Entry {id}", "passes": done, **more}


@pytest.fixture
def claims(repo):
    def read(root=repo.root):
        return [(c.feature.id, c.commit.hash, c.attempts) for c in read_history(Project.find(root)).claims]

    return read


def test_many_flips_in_one_commit_and_entries_born_done(repo, claims):
    first = repo.commit({LIST: [entry("A", True), entry("B"), entry("C")]})
    second = repo.commit({LIST: [entry(name, True) for name in "ABCD"]})
    assert claims() == [("A", first, 1), ("B", second, 1), ("C", second, 1), ("D", second, 1)]
    assert [c.born_done for c in read_history(Project.find(repo.root)).claims] == [True, False, False, True]


def test_ticking_again_is_another_attempt_and_no_new_task(repo, claims):
    first = repo.commit({LIST: [entry("A", True)]})
    for version in ([entry("A")], [entry("A", True)], [], [entry("A", True)]):
        repo.commit({LIST: version})
    assert claims() == [("A", first, 3)]


def test_renames_are_followed_even_when_the_list_is_rewritten(repo, claims):
    first = repo.commit({"tasks.json": [entry("A", True), entry("B")]})
    repo.git("mv", "tasks.json", "prd.json")
    repo.commit()
    rewritten = {"features": [{"id": name, "title": f"Entry {name}", "status": "done"} for name in "AB"]}
    moved = repo.commit({"prd.json": None, "docs/features.json": rewritten})
    assert claims() == [("A", first, 1), ("B", moved, 1)]


@pytest.mark.parametrize("gap", ["[{", "", None])
def test_an_unreadable_or_absent_version_makes_no_claims(repo, claims, gap):
    first = repo.commit({LIST: [entry("A", True), entry("B")]})
    repo.commit({LIST: gap})
    mended = repo.commit({LIST: [entry("A", True), entry("B", True)]})
    assert claims() == [("A", first, 1), ("B", mended, 1)]


def test_a_dangling_dependency_or_a_repeated_id_does_not_hide_a_version(repo, claims):
    first = repo.commit({LIST: [entry("A", True, depends_on=["Z"]), entry("B"), entry("B", text="Other")]})
    repo.commit({LIST: [entry("A", True), entry("B")]})
    assert claims() == [("A", first, 1)]


@pytest.mark.parametrize("reopened", [True, False])
def test_a_reused_id_is_a_new_task(repo, claims, reopened):
    first = repo.commit({LIST: [entry("US-1", True, "Add a priority column")]})
    if reopened:
        repo.commit({LIST: [entry("US-1", False, "Send mail on sign-up")]})
    second = repo.commit({LIST: [entry("US-1", True, "Send mail on sign-up")]})
    assert claims() == [("US-1", first, 1), ("US-1", second, 1)]


def test_rewording_and_renumbering_make_no_claims(repo, claims):
    first = repo.commit({LIST: [entry(1, True, "A user can export orders", verify_cmd="make export")]})
    repo.commit({LIST: [entry(1, True, "CSV download", verify_cmd="make export")]})
    repo.commit({LIST: [entry("F01", True, "CSV download", verify_cmd="make export")]})
    assert claims() == [("1", first, 1)]


def test_a_claim_on_a_merged_branch_is_judged_there_and_once(repo, claims):
    padding = [entry(f"pad{n}") for n in range(2)]
    repo.commit({LIST: [entry("A"), *padding, entry("B")]})
    repo.git("checkout", "-qb", "side")
    side = repo.commit({LIST: [entry("A", True), *padding, entry("B")]})
    repo.git("checkout", "-q", "main")
    main = repo.commit({LIST: [entry("A"), *padding, entry("B", True)]})
    repo.git("merge", "-q", "side", "-m", "Merge")
    assert sorted(claims()) == [("A", side, 1), ("B", main, 1)]


def test_what_was_done_before_a_shallow_clone_begins_is_not_claimed_there(repo, claims):
    repo.commit({LIST: [entry("A", True), entry("B")]})
    repo.commit({"other": "x"})
    last = repo.commit({LIST: [entry("A", True), entry("B", True)]})
    repo.git("clone", "-q", "--depth=2", f"file://{repo.root}", "../shallow")
    assert claims(repo.root.parent / "shallow") == [("B", last, 1)]


def test_the_agent_is_known_from_the_commit(repo):
    repo.commit({LIST: [entry("A", True)]}, "Do it\n\nCo-Authored-By: Codex <codex@example.com>")
    repo.commit(
        {LIST: [entry("A", True), entry("B", True)]},
        "Move the cursor\n\nCo-authored-by: Raider <r@example.com>",
    )
    assert [c.commit.agent for c in read_history(Project.find(repo.root)).claims] == ["codex", None]


def test_rewording_an_entry_with_no_id_or_describing_a_titled_one_makes_no_claims(repo, claims):
    titled = {"id": "A", "title": "Login", "passes": True}
    first = repo.commit({LIST: [titled, entry(None, True, "Orders can be exported as CSV")]})
    described = titled | {"description": "A user signs in by mail"}
    repo.commit({LIST: [described, entry(None, True, "All orders can be exported as CSV")]})
    assert claims() == [("A", first, 1), ("orders-can-be-exported-as-csv", first, 1)]
