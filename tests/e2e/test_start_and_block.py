from tests.support.project import feature


def waiting(feature_id, **more):
    return feature(feature_id, state="not_started", **more)


def test_start_takes_the_first_by_priority_whose_dependencies_pass(project):
    entries = [
        waiting("none"),
        waiting("later", priority=1, depends_on=["first"]),
        waiting("first", priority=2),
    ]
    project.commit({"feature_list.json": entries})
    assert "depends on first" in project.gate("start", "later", code=2).stderr
    for expected in ("first", "later", "none"):
        assert project.gate("start", "--json").json["id"] == expected
        project.gate("done", expected)
    assert "nothing to start" in project.gate("start", code=1).stderr
    assert "already passing" in project.gate("start", "first", code=2).stderr


def test_one_feature_is_active_at_a_time_unless_configured(project):
    project.commit({"feature_list.json": [feature("F1"), waiting("F2")]})
    assert "F1 is still active" in project.gate("start", "F2", code=2).stderr
    project.write({"gate.yaml": "max_active: 2"}).gate("start", "F2")


def test_starting_an_active_feature_twice_records_once(project):
    project.gate("start", "F1")
    project.gate("start", "F1")
    assert len(project.records("start")) == 1


def test_block_records_its_reason_and_frees_the_turn(project):
    project.commit({"feature_list.json": [feature("F1"), waiting("F2")]})
    project.gate("block", "F1", "--reason", " ", code=2)
    project.gate("block", "F1", "--reason", "No API key \x1b[31m", "--json")
    assert project.entries()["F1"]["state"] == "blocked"
    assert r"(No API key \x1b[31m)" in project.gate("status").stdout
    assert project.gate("start", "--json").json["id"] == "F2"


def test_a_reason_keeps_secrets_and_paths_out_of_the_ledger(project):
    project.commit({".gitignore": ".env", ".env": "KEY=hunter2hunter2", "feature_list.json": [feature()]})
    project.gate("block", "F1", "--reason", f"{project.root}/pay.py: hunter2hunter2 is refused")
    assert project.records("block")[0]["reason"] == "./pay.py: *** is refused"
