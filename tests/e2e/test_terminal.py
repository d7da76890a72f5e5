import os
import pty
from contextlib import suppress

import pytest

from tests.support.project import feature


def on_a_terminal(project, *arguments, env):
    screen, terminal = pty.openpty()
    process = project.spawn(*arguments, stdout=terminal, stderr=terminal, env={"TERM": "xterm"} | env)
    os.close(terminal)
    seen = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            seen += chunk
    os.close(screen)
    process.wait()
    return seen.decode()


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_shows_live_progress_and_colour_unless_told_not_to(project, no_colour):
    project.edit("F1", verification="sleep 0.3").commit()
    seen = on_a_terminal(project, "done", "F1", env={"NO_COLOR": no_colour} if no_colour else {})
    assert "0:00:00" in seen
    assert ("\x1b[32m" in seen) == (not no_colour)


def test_a_piped_failure_is_short_and_names_its_log(project):
    project.edit("F1", verification="seq 5000; false").commit()
    lines = project.gate("done", "F1", code=1).text.splitlines()
    assert len(lines) <= 40
    [log] = [line.split()[-1] for line in lines if "log:" in line]
    assert len(project.read(log).splitlines()) == 5000


def test_a_failure_that_has_scrolled_away_is_named(project):
    test = "def test_total():\n    assert 40 + 1 == 42, 'the total is wrong'\n"
    project.edit("F1", verification="pytest -q || (seq 100; false)").commit({"test_cart.py": test})
    said = "test_cart.py:1: test_cart.py::test_total failed: AssertionError: the total is wrong"
    assert said in project.gate("done", "F1", code=1).stdout
    project.edit("F1", verification="pytest -q").commit()
    assert "test_total failed" not in project.gate("done", "F1", code=1).stdout


def test_a_red_check_is_told_once_however_many_features_it_stops(project):
    project.commit(
        {"Makefile": "check:\n\tfalse\n", "feature_list.json": [feature(f"F{n}") for n in range(100)]}
    )
    report = project.gate("done", "--all", code=1).text
    assert "GAP REPORT 100 features were not run" in report
    assert len(report.splitlines()) <= 40


def test_a_flood_of_warnings_is_counted(project):
    project.commit({"app.py": "".join(f"print({n})  # noqa\n" for n in range(60))})
    report = project.gate("done", "F1").text
    assert "app.py:8: new suppression" in report
    assert "and 52 more of this kind" in report
    assert len(report.splitlines()) <= 40


def test_the_shell_can_complete_feature_ids(project):
    asking = {"_GATE_COMPLETE": "bash_complete", "COMP_WORDS": "gate -C project done F", "COMP_CWORD": "4"}
    assert project.at("..").gate(env=asking).stdout == "plain,F1\n"
