import json

import pytest

from tests.support.project import feature


@pytest.fixture
def branch(project):
    """F1 is proven on main, and a branch is checked out."""
    project.commit(
        {"feature_list.json": [feature("F1", "test -f needed"), feature("F2", "false")], "needed": ""}
    )
    project.gate("done", "F1", "--commit")
    project.git("switch", "-qc", "work")
    return project


def test_a_sound_branch_passes_and_nothing_is_written(branch):
    branch.commit({"notes.txt": "more"})
    answer = branch.gate("verify", "--json").json
    assert [f["id"] for f in answer["features"]] == ["F1"]
    assert answer["baseline"]["commit"] == branch.git("rev-parse", "main")
    assert branch.git("status", "--porcelain") == ""


def test_a_regression_fails_despite_its_stamp(branch):
    branch.commit({"needed": None})
    branch.gate("audit")
    assert "GAP REPORT F1" in branch.gate("verify", code=1).stdout


def test_a_state_set_by_hand_fails_even_if_its_command_passes(branch):
    branch.commit({"feature_list.json": [*branch.entries().values(), feature("F3", state="passing")]})
    assert "F3 is marked passing but has no proof" in branch.gate("verify", code=1).stdout


def test_a_perfect_forgery_passes_the_audit_and_fails_the_merge(branch):
    from gate.project.list_writer import Update
    from gate.project.project import Project

    forger = Project.find(branch.root)
    fields = branch.records()[0] | {"feature": "F2", "contract": forger.features.get("F2").contract.digest}
    forger.write({"F2": Update("passing", forger.ledger.append("claim", fields).proof())})
    branch.commit()
    branch.gate("audit")
    assert "GAP REPORT F2" in branch.gate("verify", code=1).stdout


def test_refuted_claims_cannot_be_dropped_from_the_ledger(branch):
    branch.gate("done", "F2", code=1)
    base = branch.commit()
    max(branch.root.glob(".gate/ledger/*")).unlink()
    branch.commit()
    assert "was removed" in branch.gate("verify", "--base", base, code=1).stdout


def test_e2e_runs_at_the_merge_only(branch):
    branch.commit({"gate.yaml": "e2e: exit 7"})
    branch.gate("done", "F1", "--commit")
    assert "e2e: `exit 7` exited 7" in branch.gate("verify", code=1).stdout


def test_a_project_may_move_but_not_shed_its_rules_on_the_way(branch):
    (branch.root / "api").mkdir()
    branch.git("mv", "feature_list.json", "Makefile", "needed", ".gate", "api")
    branch.commit()
    branch.gate("verify")
    branch.commit({"api/needed": None, "api/gate.yaml": "dialect: {states: {passing: active}}"})
    assert "gate.yaml: changed while the project moved" in branch.gate("verify", code=1).stdout


def test_ci_names_the_base(branch, tmp_path):
    previous = branch.commit({"one": ""})
    branch.commit({"two": ""})
    (tmp_path / "event.json").write_text(json.dumps({"before": previous}))
    for env in (
        {"GITHUB_EVENT_PATH": str(tmp_path / "event.json")},
        {"CI_MERGE_REQUEST_DIFF_BASE_SHA": previous},
    ):
        assert branch.gate("verify", "--json", env=env).json["baseline"]["commit"] == previous


def test_a_base_cut_off_by_a_shallow_clone_is_a_broken_environment(branch):
    branch.commit({"one": ""})
    branch.git("clone", "-q", "--depth=1", f"file://{branch.root}", "../shallow")
    shallow = branch.at("../shallow")
    assert "git fetch --unshallow" in shallow.gate("verify", env={"GITHUB_BASE_REF": "main"}, code=3).stderr
    assert "names no commit" in branch.gate("verify", "--base", "nowhere", code=2).stderr


def test_a_clone_of_the_branch_compares_with_main(branch):
    branch.commit({"one": ""})
    branch.git("clone", "-q", ".", "../clone")
    assert branch.at("../clone").gate("verify", "--json").json["baseline"]["commit"] == branch.git(
        "rev-parse", "main"
    )


def test_jobs_run_at_once_and_identical_commands_once(project, tmp_path):
    meet = f"touch {tmp_path}/%s; until test -e {tmp_path}/%s; do sleep 0.02; done"
    same = f"echo run >> {tmp_path}/runs"
    entries = [feature("A", meet % ("a", "b"), timeout=60), feature("B", meet % ("b", "a"), timeout=60)]
    project.commit({"feature_list.json": [*entries, feature("C", same), feature("D", same)]})
    project.gate("done", "--all", "--jobs", "2")
    assert set(project.standings().values()) == {"fresh"}
    assert (tmp_path / "runs").read_text() == "run\n"


def test_shards_add_up_only_when_all_ran_this_content(project):
    project.commit({"feature_list.json": [feature(f"F{n}", f"test {n}") for n in range(5)]})
    project.gate("done", "--all", "--commit")
    names = ["../shard-1.json", "shard-2.json"]
    for number, name in enumerate(names, 1):
        with (project.root / name).open("w") as output:
            assert project.spawn("verify", "--shard", f"{number}/2", "--json", stdout=output).wait() == 0
    assert "5 of 5 features proven" in project.gate("verify", "--combine", *names).stdout
    assert "shard 2/2 is missing" in project.gate("verify", "--combine", names[0], code=1).stdout
    assert "given twice" in project.gate("verify", "--combine", *names, names[0], code=1).stdout
    project.commit()
    assert "ran other content" in project.gate("verify", "--combine", *names, code=1).stdout


def test_a_failed_shard_fails_the_whole(branch):
    branch.commit({"needed": None})
    branch.write({"../shard.json": branch.gate("verify", "--shard", "1/1", "--json", code=1).stdout})
    assert "shard 1/1 failed" in branch.gate("verify", "--combine", "../shard.json", code=1).stdout


def test_changed_rehearses_what_its_inputs_affect(project):
    entries = [feature("api", inputs=["api/**"]), feature("web", inputs=["web"]), feature("any")]
    project.commit({"feature_list.json": entries, "api/a.txt": "", "web/a.txt": ""})
    project.gate("done", "--all", "--commit")
    project.write({"web/new.txt": ""})
    assert [f["id"] for f in project.gate("try", "--changed", "--json").json["features"]] == ["web", "any"]


def test_a_tag_cannot_stand_in_for_the_base_branch(branch):
    base = branch.git("rev-parse", "main")
    branch.git("update-ref", "refs/remotes/origin/main", base)
    branch.commit({"one": ""})
    branch.git("tag", "origin/main")
    for options in ((), ("--base", "origin/main")):
        assert branch.gate("verify", "--json", *options).json["baseline"]["commit"] == base


def test_a_push_to_a_branch_is_not_compared_with_its_authors_last_push(branch, tmp_path):
    previous = branch.commit({"feature_list.json": [feature("F2", "false")], "needed": None})
    branch.commit({"two": ""})
    event = {"before": previous, "ref": "refs/heads/work", "repository": {"default_branch": "main"}}
    (tmp_path / "event.json").write_text(json.dumps(event))
    gitlab = {"CI_COMMIT_BEFORE_SHA": previous, "CI_DEFAULT_BRANCH": "main"}
    for env in ({"GITHUB_EVENT_PATH": str(tmp_path / "event.json")}, gitlab | {"CI_COMMIT_BRANCH": "work"}):
        assert "GAP REPORT F1" in branch.gate("verify", env=env, code=1).stdout
    on_main = branch.gate("verify", "--json", env=gitlab | {"CI_COMMIT_BRANCH": "main"})
    assert on_main.json["baseline"]["commit"] == previous


@pytest.mark.parametrize(
    "files",
    [
        {"feature_list.json": [{"id": "A", "behavior": "Refunds", "state": "done"}]},
        {"gate.yaml": "dialect: {states: {todo: passing}}"},
    ],
)
def test_adoption_excuses_nothing_that_the_branch_made_look_done(project, files):
    listed = [
        {"id": "A", "behavior": "Logo", "state": "done"},
        {"id": "B", "behavior": "Tax", "state": "todo"},
    ]
    project.commit({"feature_list.json": listed})
    project.git("switch", "-qc", "work")
    project.commit(files)
    project.gate("init")
    project.commit()
    assert "not yet done on the base" in project.gate("verify", code=1).stdout


def test_a_new_list_cannot_hide_the_one_on_the_base(project):
    listed = {"feature_list.json": None, "docs/feature_list.json": [feature("F1", "test -f needed")]}
    project.commit({**listed, "needed": ""})
    project.gate("done", "F1", "--commit")
    project.git("switch", "-qc", "work")
    project.commit({"feature_list.json": [feature("F2")], "needed": None})
    assert "GAP REPORT F1" in project.gate("verify", code=1).stdout
