"""The reports of `gate verify` tell the truth for every outcome, and users' text stays text."""

import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.project import feature

HOSTILE = "</td><script>x</script> | ![a](http://e.test/a) @owner ]]> \x1b[2J\x00\ufffe"
HOSTILE += "\n::warning::b ##[group]c\r::debug::d"
NOISY = r"printf '::add-mask::a\n  ::error::b\nx ##[endgroup]c\r::notice::d\n```\n</pre><img src=x>\n'"


def verify(project, *more, code, env=None):
    answer = project.gate(
        "verify", "--junit", "out/r.xml", "--markdown", "out/r.md", *more, code=code, env=env
    )
    suite = ElementTree.parse(project.root / "out/r.xml").find("testsuite")
    bad = {
        case.get("name"): child.tag for case in suite for child in case if child.tag in ("failure", "error")
    }
    assert int(suite.get("failures")) + int(suite.get("errors")) == len(bad)
    return answer, bad, project.read("out/r.md")


def test_a_pass_is_reported_and_the_last_report_is_no_uncommitted_change(project):
    project.gate("done", "F1", "--commit")
    for _ in range(2):
        _, bad, markdown = verify(project, code=0)
    assert bad == {}
    assert "gate verify: VERIFIED" in markdown
    assert "| F1 | proven |" in markdown
    assert 'name="F1"' in project.read("out/r.xml")


@pytest.mark.parametrize(
    ("files", "code", "expected", "said"),
    [
        ({"Makefile": "check:\n\tfalse\n"}, 1, {"check": "failure", "F1": "failure"}, "GAP REPORT"),
        ({"feature_list.json": [feature(state="passing")]}, 1, {"audit": "failure"}, "has no proof"),
        ({"feature_list.json": []}, 1, {"contract": "failure", "F1": "failure"}, r"\[contract\]"),
        (
            {"gate.yaml": "check: no-such-program-here"},
            3,
            {"environment": "error", "F1": "error"},
            "NO VERDICT",
        ),
        ({"gate.yaml": "check: ["}, 2, {"verify": "error"}, "NO VERDICT"),
    ],
    ids=["check", "audit", "guard", "environment", "request"],
)
def test_every_way_to_fail_fails_in_both_reports(project, files, code, expected, said):
    project.gate("done", "F1", "--commit")
    project.commit(files)
    _, bad, markdown = verify(project, "--base", "HEAD~", code=code)
    assert expected.items() <= bad.items()
    assert said in markdown
    assert "VERIFIED" not in markdown


@pytest.mark.parametrize("path", ["Makefile", "Makefile/r.xml", "."])
def test_a_report_goes_neither_over_a_tracked_file_nor_nowhere(project, path):
    project.gate("verify", "--junit", path, code=2)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("more", [(), ("--json",)])
def test_on_github_only_the_gates_own_annotations_are_commands(repo, tmp_path, more):
    hostile = feature("::error::id ##[error]e", f"{NOISY}; exit 1", "passing", behavior=HOSTILE)
    repo.commit({"a,b/Makefile": "check:\n\ttrue\n", "a,b/feature_list.json": [hostile]})
    project, summary = repo.at("a,b"), tmp_path / "summary.md"
    summary.write_text("An earlier step\n")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    answer, _, markdown = verify(project, *more, code=1, env=env)
    output = answer.text + project.gate("status", env=env).text
    commands = [line for line in re.split("[\r\n]", output) if line.lstrip().startswith("::")]
    assert commands[0].startswith("::error file=a%2Cb/feature_list.json,line=6,title=gate verify::")
    assert all(re.match(r"::(error|warning) [^:]*title=gate verify", line) for line in commands)
    assert "##[" not in output
    if more:
        assert answer.json["features"][0]["id"] == hostile["id"]
    assert summary.read_text() == f"An earlier step\n\n{markdown}"
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    assert set(re.findall(r"<(\w+)", html)) <= set(
        "h2 h3 p strong pre ul li table thead tbody tr th td".split()
    )
    assert "&lt;script&gt;x&lt;/script&gt; | ![a](http://e.test/a) @owner" in html
