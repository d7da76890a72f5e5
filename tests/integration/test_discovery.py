"""Finding the list."""

from pathlib import Path

import pytest

from gate.project.project import Project
from gate.system.errors import BadRequest
from tests.support.project import feature

TASKS = [feature()]
MAP = {"type": "FeatureCollection", "features": []}


def found(repo, start=".", chosen=None):
    project = Project.find(repo.root / start, chosen and Path(chosen))
    assert project.features.features
    return project.prefix, project.list_name


@pytest.mark.parametrize(
    "name",
    [
        "feature-list.json",
        "prd.json",
        "docs/features.json",
        ".harness/feature_list.json",
        "scripts/ralph/prd.json",
    ],
)
def test_the_one_list_is_found_from_any_folder(repo, name):
    repo.commit({name: TASKS, "src/app.py": "", "docs/Makefile": "", "src/features.json": MAP})
    assert found(repo, "src") == found(repo, Path(name).parent) == ("", name)


def test_a_list_beside_a_manifest_makes_a_project_of_its_own(repo):
    repo.commit({"web/package.json": {}, "web/docs/prd.json": TASKS})
    assert found(repo) == ("web/", "docs/prd.json")


def test_a_tracked_list_goes_before_an_untracked_copy(repo):
    repo.commit({"docs/prd.json": TASKS})
    repo.write({"backup/prd.json": TASKS})
    assert found(repo) == ("", "docs/prd.json")


def test_with_several_it_asks(repo):
    repo.commit({"docs/archive/prd.json": TASKS, "docs/prd.json": TASKS, "harness/features.json": TASKS})
    with pytest.raises(BadRequest, match="several lists") as caught:
        found(repo)
    assert "--list docs/prd.json" in caught.value.problem.fix
    assert found(repo, chosen="harness/features.json") == ("", "harness/features.json")
    repo.write({"gate.yaml": "list: docs/prd.json"})
    assert found(repo) == ("", "docs/prd.json")


@pytest.mark.parametrize("name", ["features.json", "data/features.json"])
def test_a_file_of_that_name_that_is_no_task_list_is_refused(repo, name):
    repo.commit({name: MAP})
    with pytest.raises(BadRequest, match=f"{name}:1: is not a task list"):
        found(repo)


def test_a_list_outside_the_repository_is_refused_however_it_is_named(repo):
    repo.write({"../outside.json": TASKS})
    (repo.root / "feature_list.json").symlink_to("../outside.json")
    for files, chosen in (
        ({}, None),
        ({}, "../outside.json"),
        ({"gate.yaml": "list: ../outside.json"}, None),
    ):
        with pytest.raises(BadRequest, match="outside the repository"):
            found(repo.write(files), chosen=chosen)
