import pytest

from tests.support.runners import calculator, findings


@pytest.fixture
def runs(repo, tmp_path):
    """Counts the runs of `fails_on`, outside the repository."""
    repo.env["RUNS"] = str(tmp_path / "runs")
    return lambda: len((tmp_path / "runs").read_text())


def fails_on(numbers):
    return f'printf x >> "$RUNS"; ! wc -c < "$RUNS" | grep -qw "[{numbers}]"'


def test_claiming_until_it_passes_does_not_work(repo, runs):
    calculator(repo, fails_on("14"))
    repo.gate("done", "F1", code=1)
    assert findings(repo, "flaky", code=1).startswith("block: F1 is flaky")
    assert (runs(), repo.entries()["F1"]["state"]) == (4, "active")


@pytest.mark.parametrize("where", ["verification", "check"])
def test_three_passes_in_a_row_go_through_and_are_recorded(repo, runs, where):
    command = fails_on("1")
    calculator(
        repo, **{"verification": "true", where: command.replace("$", "$$") if where == "check" else command}
    )
    repo.gate("done", "F1", code=1)
    repo.commit(message="Keep the record of the failure")
    assert findings(repo, "flaky", code=0).startswith("warn: F1 is flaky")
    assert (runs(), repo.records("claim")[-1]["flaky"]) == (4, True)


def test_a_failure_that_a_commit_mended_is_not_flaky(repo, runs):
    calculator(repo, fails_on("1"))
    repo.gate("done", "F1", code=1)
    repo.commit({"notes.txt": "mended"})
    assert findings(repo, "flaky", code=0) == ""
    assert (runs(), repo.records("claim")[-1]["flaky"]) == (2, False)


@pytest.mark.parametrize(("failing", "code", "level"), [("13", 1, "block"), ("1", 0, "note")])
def test_comments_and_prose_do_not_end_the_rule(repo, runs, failing, code, level):
    calculator(repo, fails_on(failing))
    repo.gate("done", "F1", code=1)
    comments = {name: f"# Once more.\n{repo.read(name)}" for name in ("calc.py", "Makefile")}
    repo.commit(comments | {"README.md": "A calculator."})
    said = findings(repo, "flaky", code=code)
    assert said.startswith(level) and "only comments or prose changed" in said
    assert (runs(), repo.records("claim")[-1]["flaky"]) == (3 if code else 4, bool(code))
