import pytest

from gate.agents.hooks import guarded
from gate.agents.hooks.approve_calls import calls_approve
from gate.agents.hooks.edits import patch_changes, tool_changes
from gate.project.config import CONFIG_NAME
from gate.project.feature_list import LIST_NAMES
from gate.project.ledger import LEDGER
from gate.project.local import LOCAL


def test_the_quick_filter_knows_the_stores_names():
    assert (guarded.LIST_NAMES, guarded.LEDGER, guarded.CONFIG_NAME) == (LIST_NAMES, LEDGER, CONFIG_NAME)
    assert guarded.LOCAL == LOCAL


@pytest.mark.parametrize(
    "script",
    [
        "gate approve",
        'gate approve 3f9a --reason "it\'s fine"',
        "cd web && gate approve F1",
        "git status\ngate approve F1",
        "yes | .venv/bin/gate -C web approve F1",
        "CI= env -u CLAUDECODE gate approve F1",
        "uv run gate approve F1",
        "python3 -m gate approve F1",
        "bash -lc 'gate approve F1'",
        'script -qec "gate approve F1" /dev/null',
        "gate exec -- gate approve F1",
        "if true; then gate approve F1; fi",
        "x=$(gate approve F1)",
        "gate \\\n approve F1",
        "# it's needed\ngate approve F1",
    ],
)
def test_a_call_of_approve(script):
    assert calls_approve(script)


@pytest.mark.parametrize(
    "script",
    [
        'git commit -m "Explain; gate approve needs a terminal"',
        "echo gate approve F1",
        "grep -r 'gate approve' docs",
        "cat > notes.md <<'END'\ngate approve F1\nEND",
        "git commit -m \"$(cat <<'END'\nDocument it\n\ngate approve F1 is for people\nEND\n)\"",
        'gate block F1 --reason "someone must run gate approve"',
        "gate approve --help",
        "gate done approve",
        "gh pr review --approve",
        "ls # then gate approve",
        "echo 'unclosed approve",
    ],
)
def test_a_mention_of_approve(script):
    assert not calls_approve(script)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("write", {"content": "new"}, "new"),
        ("create", {"file_text": "new"}, "new"),
        ("delete", {}, ""),
        ("edit", {"old_string": "a", "new_string": "x"}, "x\n  b\na\n"),
        ("edit", {"old_string": "a", "new_string": "x", "replace_all": True}, "x\n  b\nx\n"),
        ("replace", {"old_string": "a\nb", "new_string": "x"}, "x\na\n"),
        ("edit", {"old_str": "absent", "new_str": "x"}, None),
        ("str_replace_editor", {"insert_line": 1, "new_str": "x"}, "a\nx\n  b\na\n"),
        (
            "multiedit",
            {"edits": [{"old_string": "b", "new_string": "c"}, {"old_string": "c", "new_string": "d"}]},
            "a\n  d\na\n",
        ),
    ],
)
def test_the_result_of_an_editing_tool(tmp_path, tool, arguments, expected):
    path = tmp_path / "file"
    path.write_bytes("a\r\n  b\r\na\r\n".encode("utf-16"))
    assert tool_changes(tool, arguments, str(path)) == {str(path): expected}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*** Update File: f\n@@\n one\n-x\n+y\n", {"f": "one\ny\ntwo\nx\n"}),
        ("*** Update File: f\n-x\n+y\n", {"f": "one\ny\ntwo\nx\n"}),
        ("*** Update File: f\n@@ two\n-x\n+y\n", {"f": "one\nx\ntwo\ny\n"}),
        ("*** Update File: f\n@@\n-x\n+y\n*** End of File\n", {"f": "one\nx\ntwo\ny\n"}),
        ("*** Update File: f\n@@\n-x\n+y\n@@\n-  x\n+z\n", {"f": "one\ny\ntwo\nz\n"}),
        ("*** Update File: f\n@@\n-absent\n+y\n", {"f": None}),
        ("*** Update File: f\n*** Move to: g\n@@\n-one\n+1\n", {"f": "", "g": "1\nx\ntwo\nx\n"}),
        ("*** Delete File: f\n*** Add File: g\n+a\n+b\n", {"f": "", "g": "a\nb"}),
    ],
)
def test_the_result_of_a_patch(tmp_path, body, expected):
    (tmp_path / "f").write_text("one\nx\ntwo\nx\n")
    changes = patch_changes(f"*** Begin Patch\n{body}*** End Patch\n", str(tmp_path))
    assert changes == {str(tmp_path / name): content for name, content in expected.items()}
