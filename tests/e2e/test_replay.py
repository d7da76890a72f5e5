"""Histories with known gaps, measured by `gate gap --replay`."""

from pathlib import Path

from tests.support.project import PASSING_MAKEFILE, feature
from tests.support.services import need_backend

LIST = "feature_list.json"


def done(id, verification="true", **more):
    return feature(id, verification, "passing", **more)


def outcomes(answer):
    return [(task["id"], task["outcome"]) for task in answer.json["tasks"]]


def every_file(root):
    return {path: path.read_bytes() if path.is_file() else None for path in root.rglob("*")}


def test_each_claim_is_judged_at_its_own_commit_and_nothing_is_written(repo):
    entries = {name: feature(name, f"test -f {name}.txt") for name in "ABCD"}
    repo.commit({"Makefile": "check:\n\t@test ! -f lint-error\n", LIST: list(entries.values())})
    commits = []
    for name, files in (
        ("A", {"A.txt": "x"}),
        ("B", {}),
        ("C", {"B.txt": "late", "C.txt": "x", "lint-error": "x"}),
        ("D", {"D.txt": "x", "lint-error": None}),
    ):
        entries[name]["state"] = "passing"
        commits.append(repo.commit({LIST: list(entries.values()), **files}))
    repo.write({"untracked.txt": "mine", "A.txt": "edited"})
    before = every_file(repo.root)

    answer = repo.gate("gap", "--replay", "--json", "--max", "0.2", code=1)

    assert outcomes(answer) == [("A", "confirmed"), ("B", "refuted"), ("C", "refuted"), ("D", "confirmed")]
    assert answer.json["gap"] == 0.5
    assert [task["commit"] for task in answer.json["tasks"]] == commits
    assert answer.json["tasks"][0]["commands"] == ["make check", "test -f A.txt"]
    assert answer.json["tasks"][2]["cause"] == "`make check` exited 2"
    assert Path(answer.json["tasks"][1]["log"]).is_file()
    assert every_file(repo.root) == before


def test_the_check_comes_from_the_ci_of_that_commit_and_can_be_overridden(repo):
    workflow = "on: push\njobs:\n  ci:\n    steps:\n      - run: pip install x\n      - run: ./lint.sh\n"
    files = {".github/workflows/ci.yml": workflow, "lint.sh": "#!/bin/sh\nexit 1\n"}
    repo.commit({**files, LIST: [{"id": 1, "description": "Greets", "steps": ["Open it"], "passes": True}]})

    by_ci = repo.gate("gap", "--replay").stdout
    assert "Verification gap: 100%" in by_ci
    assert "[suite only]" in by_ci
    assert "Measured with:\n  ./lint.sh" in by_ci
    assert repo.gate("gap", "--replay", "--check", "true", "--json").json["gap"] == 0


def test_a_commits_own_settings_are_used_but_never_in_place(repo):
    repo.commit({"gate.yaml": "check: test -f old\nisolation: in-place\n", "old": "x", LIST: [done("A")]})
    repo.commit({"gate.yaml": "check: test -f old\n", "old": None, LIST: [done("A"), done("B")]})
    assert outcomes(repo.gate("gap", "--replay", "--json")) == [("A", "confirmed"), ("B", "refuted")]


def test_what_the_machine_lacks_is_undecided_and_what_the_commit_lacks_is_refuted(repo):
    entries = [
        done("tool", "no-such-program --version"),
        done("package", "python -c 'import no_such_package'"),
        done("forgotten", "python -c 'import shop.export'"),
        done("skipped", "pytest -q -p no:cacheprovider test_skipped.py"),
        done("hidden", "pytest -q -k fails test_more.py || true"),
        done("optional", "pytest -q -k optional test_more.py"),
        done("both", ["false", "no-such-program --version"]),
    ]
    more = "import pytest\ndef test_fails(): 1 / 0\ndef test_optional(): pytest.importorskip('absent')\n"
    repo.write({"test_more.py": more})
    skipped = "import pytest\n@pytest.mark.skip\ndef test_it(): pass\n"
    repo.commit(
        {"Makefile": PASSING_MAKEFILE, LIST: entries, "shop/__init__.py": "", "test_skipped.py": skipped}
    )

    answer = repo.gate("gap", "--replay", "--json")

    assert dict(outcomes(answer)) == {
        "tool": "undecided",
        "package": "undecided",
        "forgotten": "refuted",
        "skipped": "refuted",
        "hidden": "refuted",
        "optional": "undecided",
        "both": "refuted",
    }
    assert (answer.json["gap"], answer.json["undecided"]) == (1, 3)


def test_with_no_check_an_entry_is_judged_by_its_command_or_not_at_all(repo):
    repo.commit({LIST: [done("old"), done("run"), done("prose", "The page looks right")]})
    answer = repo.gate("gap", "--replay", "--last", "2", "--json")
    assert outcomes(answer) == [("run", "confirmed"), ("prose", "undecided")]
    assert answer.json["total"] == 3


def test_a_project_in_a_subfolder_that_moved_there(repo):
    repo.commit({"Makefile": PASSING_MAKEFILE, LIST: [done("A", "test -f Makefile"), feature("B", "false")]})
    (repo.root / "app").mkdir()
    repo.git("mv", "Makefile", LIST, "app")
    repo.commit()
    repo.commit({f"app/{LIST}": [done("A", "test -f Makefile"), done("B", "false")]})
    assert outcomes(repo.at("app").gate("gap", "--replay", "--json")) == [
        ("A", "confirmed"),
        ("B", "refuted"),
    ]


def test_services_come_from_the_compose_file_of_that_commit(repo):
    need_backend("native")
    connects = "python -c 'import psycopg; psycopg.connect().execute(\"select 1\")'"
    repo.commit({"compose.yaml": "services: {db: {image: 'postgres:16'}}", LIST: [done("A", connects)]})
    answer = repo.gate("gap", "--replay", "--json", env={"GATE_BACKEND": "native"})
    assert outcomes(answer) == [("A", "confirmed")]


def test_a_list_that_came_back_or_was_begun_anew_keeps_its_past(repo):
    old, new = done("A", "false", behavior="Exports as CSV"), done("A", behavior="Exports as PDF")
    repo.commit({"prd.json": [old]})
    repo.commit({"prd.json": None})
    repo.commit({LIST: [new, feature("B", "test -f b")]})
    ticked = [new, done("B", "test -f b")]
    repo.commit({LIST: None, f"docs/{LIST}": ticked})
    repo.commit({LIST: ticked, f"docs/{LIST}": None, "b": "too late"})
    assert outcomes(repo.gate("gap", "--replay", "--json")) == [
        ("A", "refuted"),
        ("A", "confirmed"),
        ("B", "refuted"),
    ]


def test_a_script_that_the_commit_lacks_is_refuted_even_by_its_full_path(repo):
    repo.commit({LIST: [done("A", '"$PWD/check.sh"'), done("B", "/no/such/python -V")]})
    assert outcomes(repo.gate("gap", "--replay", "--json")) == [("A", "refuted"), ("B", "undecided")]


def test_a_fresh_clone_needs_no_install_and_gets_todays_links(repo):
    entries = [
        done("right", "python -c 'import shop; assert shop.total == 3'"),
        done("wrong", "python -c 'import shop; assert shop.total == 4'"),
        done("linked", ["source .env", "shop export orders"]),
    ]
    files = {"pyproject.toml": "[project]\nname = 'shop'\n", "src/shop/__init__.py": "total = 3\n"}
    repo.commit({**files, ".gitignore": ".env\n", LIST: entries})
    repo.write({".env": "A=1\n", "gate.yaml": "link: [.env]\n"})

    answer = repo.gate("gap", "--replay", "--json")

    assert outcomes(answer) == [("right", "confirmed"), ("wrong", "refuted"), ("linked", "confirmed")]
    assert answer.json["notes"][0].startswith('linked: "shop export orders" is ambiguous')


def test_no_entry_is_judged_on_files_that_another_rewrote(repo):
    entries = [done("A", "echo new > words"), done("B", "grep -q new words"), feature("C", state="shipped")]
    repo.commit({"words": "old\n", LIST: entries})
    answer = repo.gate("gap", "--replay", "--json")
    assert outcomes(answer) == [("A", "confirmed"), ("B", "refuted")]
    assert '"shipped" is no state that the gate knows' in answer.json["notes"][0]


def test_a_service_that_cannot_start_leaves_only_a_failure_undecided(repo):
    settings = 'backend: native\nservices: {cache: {env: {CACHE_URL: "redis://{host}:{port:6379}"}}}'
    entries = [feature("unused", 'test "$CACHE_URL" = redis://127.0.0.1:1'), feature("needs", "false")]
    repo.commit({"Makefile": "check:\n\t@true", "gate.yaml": settings, "feature_list.json": entries})
    repo.edit("unused", state="passing").edit("needs", state="passing").commit()
    report = repo.gate(
        "gap", "--replay", "--json", code=None, env={"CACHE_URL": "redis://localhost:6379"}
    ).json
    assert {task["id"]: task["outcome"] for task in report["tasks"]} == {
        "unused": "confirmed",
        "needs": "undecided",
    }
    assert "without the service cache" in report["tasks"][1]["cause"]
    assert any(
        note.startswith("replayed without cache: the service cache needs Compose") for note in report["notes"]
    )
