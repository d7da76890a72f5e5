"""Repositories, clones and streams as people really have them."""

import os
import subprocess

import pytest

from tests.support.project import GATE, PASSING_MAKEFILE, feature


def shell(project, script):
    return subprocess.run(
        ["bash", "-c", script, GATE], cwd=project.root, env=project.env, capture_output=True, text=True
    )


def test_a_sparse_partial_clone_has_its_ledger_and_all_files(project):
    features = [feature("F1"), feature("F2", "test -s deep/data")]
    project.commit({"feature_list.json": features, "deep/data": "x"})
    project.gate("done", "F1", "--commit")
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--sparse", "--filter=blob:none", f"file://{project.root}", "../clone")
    clone = project.at("../clone")
    assert not (clone.root / ".gate").exists()
    assert clone.gate("done", "F2", "--commit", "--json").json["stamp_commit"]
    assert clone.standings() == {"F1": "fresh", "F2": "fresh"}


def test_a_neighbours_stamp_is_no_change_of_content(repo):
    files = {"Makefile": PASSING_MAKEFILE, "feature_list.json": [feature()]}
    repo.commit({f"{name}/{file}": content for name in ("api", "web") for file, content in files.items()})
    api, web = repo.at("api"), repo.at("web")
    api.gate("done", "F1", "--commit")
    web.gate("done", "F1", "--commit")
    assert api.standings() == {"F1": "fresh"}
    web.edit("F1", behavior="Reworded").commit()
    assert api.standings() == {"F1": "stale"}


def test_inside_one_project_of_several_its_list_is_found(repo):
    files = {"Makefile": PASSING_MAKEFILE, "docs/feature_list.json": [feature("API")]}
    repo.commit({f"api/{name}": files[name] for name in files} | {"web/feature_list.json": [feature()]})
    assert repo.at("api").standings() == {"API": "none"}


def test_a_folder_name_that_the_locale_cannot_spell(project):
    moved = project.at(project.root.rename(project.root.with_name("caf\u00e9")))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    moved.gate("try", env=ascii_only)
    moved.gate("done", "F1", env=ascii_only)


def test_line_ends_that_predate_their_attributes_are_not_the_runs_doing(project):
    project.write({"run.bat": b"echo\r\n"})
    os.utime(project.root / "run.bat", (1, 1))
    project.commit()
    project.commit({".gitattributes": "*.bat text eol=lf\n"})
    project.gate("done", "F1")


def test_personal_git_settings_do_not_shape_the_checkout(project):
    (project.root / "link").symlink_to("Makefile")
    project.commit({"feature_list.json": [feature(), feature("F2", "test -L link && echo >> Makefile")]})
    project.git("config", "--global", "core.symlinks", "false")
    project.git("config", "--global", "core.ignoreStat", "true")
    project.git("config", "core.symlinks", "true")
    assert "the run changed tracked files: Makefile" in project.gate("done", "F2", code=1).text


def test_the_settings_may_be_a_link_but_not_a_dangling_one(project):
    (project.root / "gate.yaml").symlink_to("ci/shared.yaml")
    assert "gate.yaml: cannot be read" in project.gate("status", code=2).text
    project.commit({"ci/shared.yaml": "check: test -f Makefile\n"})
    assert project.gate("done", "F1", "--json").json["checks"][0]["command"] == "test -f Makefile"


def test_settings_that_git_overlooks_cannot_be_deleted(project):
    project.commit({"gate.yaml": "check: 'false'\n"})
    project.git("update-index", "--skip-worktree", "gate.yaml")
    project.write({"gate.yaml": None})
    assert "uncommitted changes: gate.yaml" in project.gate("done", "F1", code=2).text


def test_a_commit_hook_can_use_patterns_and_reformat_the_stamp(project):
    hook = """
        #!/bin/sh
        for file in $(git diff --cached --name-only -- 'feature*.json'); do echo >> $file; git add $file; done
    """
    project.write({".git/hooks/pre-commit": hook})
    project.gate("done", "F1", "--commit")
    assert project.read("feature_list.json").endswith("]\n\n")
    assert project.git("status", "--porcelain") == ""


def test_any_id_can_be_committed(project):
    project.commit({"feature_list.json": [feature("a\0\ud800")]})
    project.gate("done", "--all", "--commit")
    assert project.git("log", "-1", "--format=%s") == "Mark 1 feature as passing"


def test_one_features_leftovers_do_not_pass_the_next(project):
    features = [
        feature("F1", "touch made src/made && test -f build/app"),
        feature("F2", "test -f made || test -f src/made"),
        feature("F3", "test -f build/app"),
    ]
    makefile = "check:\n\tmkdir build && touch build/app\n"
    project.commit({"feature_list.json": features, "Makefile": makefile, "src/app": ""})
    project.gate("done", "--all", code=1)
    assert [entry["state"] for entry in project.entries().values()] == ["passing", "active", "passing"]


def test_the_gates_own_reports_are_no_uncommitted_work(project):
    project.gate("done", "F1")
    script = """
        "$0" report -o report.html &&
        "$0" verify --shard 1/2 --junit one.xml --markdown one.md --json > one.json &&
        "$0" verify --shard 2/2 --json > two.json
    """
    assert shell(project, script).returncode == 0
    assert project.standings() == {"F1": "fresh"}
    project.write({"one.json": {"command": "verify"}})
    assert project.standings() == {"F1": "stale"}


def test_changed_takes_a_new_contract_and_inputs_beside_the_project(repo):
    features = [
        feature(name, inputs=[inputs]) for name, inputs in (("F1", "../lib"), ("F2", "/lib"), ("F3", "x"))
    ]
    repo.commit({"app/Makefile": PASSING_MAKEFILE, "app/feature_list.json": features, "lib/code": ""})
    app = repo.write({"lib/code": "new"}).at("app").edit("F3", verification=["true", "test -d ."])
    assert [row["id"] for row in app.gate("try", "--changed", "--json").json["features"]] == ["F1", "F3"]


@pytest.mark.parametrize("streams", ["2>&-", "--json >&-", "2</dev/null"])
def test_a_claim_needs_no_listener(project, streams):
    assert shell(project, f'"$0" done F1 {streams}').returncode == 0
    assert project.entries()["F1"]["state"] == "passing"


def test_a_refused_run_names_its_command_and_leaves_no_file(project):
    project.commit({"Makefile": "all:\n"})
    assert project.gate("-C", ".", "done", "F1", "--json", code=2).json["command"] == "done"
    assert not (project.root / ".gate").exists()


def test_a_deleted_folder_and_a_broken_git_config_are_told_as_they_are(project):
    assert shell(project, 'mkdir gone && cd gone && rmdir ../gone && "$0" status').returncode == 2
    project.write({".git/config": "[core"})
    assert "bad config line" in project.gate("status", code=3).text


def test_a_cwd_that_loops_is_no_crash(project):
    (project.root / "loop").symlink_to("loop")
    project.edit("F1", cwd="loop")
    assert "cwd loop is no folder" in project.gate("try", code=1).text
