import os
import signal

import pytest

from tests.support.hosts import Host


@pytest.fixture
def slow(project, tmp_path):
    """F1 passes once the returned file exists."""
    go = tmp_path / "go"
    project.edit("F1", verification=f"until test -f {go}; do sleep 0.05; done").commit()
    yield go
    go.touch()


def test_a_detached_claim_goes_on_and_gives_its_result_when_asked(project, slow):
    job = project.gate("done", "F1", "--detach", "--json").json["job"]
    asked = project.gate("wait", job, "--timeout", "0", "--json", code=75).json
    assert (asked["state"], asked["ok"]) == ("running", False)
    assert Host("codex", project).stop("F1 is implemented, and the gate is running.") is None
    assert project.records() == []
    slow.touch()
    latest = project.at(".gate").gate("wait")
    assert "VERIFIED 1/1 F1" in latest.stdout
    assert job in latest.stderr
    assert project.gate("wait", job, "--json").json["features"][0]["stamped"]
    assert project.standings() == {"F1": "fresh"}


@pytest.mark.parametrize("command", ["try", "verify"])
def test_a_detached_run_that_fails_is_waited_for_with_its_own_exit_code(project, command):
    project.commit({"Makefile": "check:\n\tsleep 0.3; false\n", "gate/__init__.py": "raise SystemExit(0)"})
    project.gate(command, "--detach", code=None)
    assert "FAIL check" in project.gate("wait", code=1).stdout


def test_a_request_that_is_refused_is_refused_at_once(project):
    assert "no detached run" in project.gate("wait", code=2).stderr
    assert 'no feature "F9"' in project.gate("done", "F9", "--detach", code=2).stderr
    assert 'no detached run "../x"' in project.gate("wait", "../x", code=2).stderr


def test_a_cancelled_or_killed_run_is_no_pass(project, slow):
    project.gate("done", "F1", "--detach")
    assert "interrupted" in project.gate("wait", "--cancel", code=130).stderr
    job = project.gate("done", "F1", "--detach", "--json").json["job"]
    os.kill(int(project.read(f".gate/local/jobs/{job}/pid")), signal.SIGKILL)
    assert "was killed" in project.gate("wait", code=3).stderr
    assert project.records() == []
