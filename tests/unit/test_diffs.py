from gate.claims.output.markdown import run_markdown
from gate.claims.output.run_json import run_json
from gate.claims.output.run_text import run_text
from gate.engine.results import Expectation, Finding, RunResult
from gate.system.errors import Problem
from gate.terminal.text import Style


def refused(old, new):
    changed = Expectation("test_twice", old, new)
    finding = Finding("block", Problem("changed", "why", "fix"), guard="tests-kept", expectations=(changed,))
    return RunResult("verify", "a" * 40, "content", findings=[finding])


def test_a_changed_expectation_is_shown_side_by_side_and_as_a_diff():
    run = refused("    post()\n    assert code == 400\n", "    post()\n    assert code == 409\n")

    assert run_text(run, Style()).splitlines()[2:6] == [
        "         old                |   new",
        "       test_twice",
        "         post()             |   post()",
        "       - assert code == 400 | + assert code == 409",
    ]
    diff = "@@ test_twice\n post()\n-assert code == 400\n+assert code == 409"
    assert run_json(run)["guards"][0]["diff"] == diff
    assert f"```diff\n{diff}\n```" in run_markdown(run)


def test_a_difference_at_the_end_of_a_long_line_is_still_shown():
    text = run_text(refused(f"assert {'word ' * 40}== 400", f"assert {'word ' * 40}== 409"), Style())

    assert "400" in text
    assert "409" in text
    assert max(map(len, text.splitlines())) <= 120


def test_an_expectation_cannot_leave_its_block_or_control_the_terminal():
    run = refused("```\nold\n", "```\n\x1b[2Jnew\n")

    assert "````diff\n@@ test_twice\n ```\n-old\n+\\x1b[2Jnew\n````" in run_markdown(run)
    assert "\x1b" not in run_text(run, Style())
