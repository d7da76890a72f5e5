import json

import pytest
import yaml

from gate.init.claude import claude_edits
from gate.init.host_settings import with_hooks, without_hooks
from gate.init.source import checked_source, source_in
from gate.system.errors import BadRequest


@pytest.mark.parametrize(
    ("host", "event", "key", "value"),
    [
        ("claude", "Stop", "timeout", 60),
        ("codex", "Stop", "timeout", 60),
        ("cursor", "stop", "timeout", 60),
        ("gemini", "AfterAgent", "timeout", 60_000),
        ("copilot", "agentStop", "timeoutSec", 60),
    ],
)
def test_each_host_gets_its_own_shape_and_unit(host, event, key, value):
    settings = with_hooks(host, {}, None)
    [entry] = settings["hooks"][event]
    is_flat = host in ("cursor", "copilot")
    assert (entry if is_flat else entry["hooks"][0])[key] == value
    assert without_hooks(settings) == ({"version": 1} if is_flat else {})


def test_a_hook_that_its_owner_changed_is_not_doubled_and_what_shares_its_group_stays():
    theirs = [{"command": "lint"}, {"command": "notify && gate hook stop"}]
    settings = {"hooks": {"Stop": [{"hooks": [*theirs, {"command": "uv run gate hook stop"}]}]}}
    merged = with_hooks("claude", settings, None)
    assert merged["hooks"]["Stop"] == settings["hooks"]["Stop"]
    assert without_hooks(merged) == {"hooks": {"Stop": [{"hooks": theirs}]}}


def test_geminis_own_setting_of_agents_md_survives_removal():
    settings = {"context": {"fileName": ["AGENTS.md", "GEMINI.md"]}}
    assert without_hooks(with_hooks("gemini", settings, None)) == settings


def test_a_gate_in_the_projects_environment_is_found_there():
    settings = with_hooks("cursor", {}, "$CURSOR_PROJECT_DIR/.venv/bin")
    assert settings["hooks"]["stop"][0]["command"].startswith(
        'PATH="$PATH:$CURSOR_PROJECT_DIR/.venv/bin" gate'
    )
    assert without_hooks(settings) == {"version": 1}


def test_the_subagents_have_no_editing_tool_and_a_linked_claude_md_is_left_alone(tmp_path):
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    edits = claude_edits(tmp_path, tmp_path, remove=False)
    for edit, command in zip(edits, ("gate plan", "gate review"), strict=True):
        _, head, prompt = edit.content.decode().split("---\n")
        assert yaml.safe_load(head)["name"] == edit.path.stem
        assert yaml.safe_load(head)["tools"] == "Read, Grep, Glob, Bash"
        assert command in prompt


_GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc1", "requested_revision": "main"}}


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "https://example.com/a/gate.git", **_GIT}, "git+https://example.com/a/gate.git@abc1"),
        ({"url": "https://me:pw@example.com/gate", **_GIT}, "git+https://example.com/gate@abc1"),
        (
            {"url": "ssh://git@example.com/gate", "subdirectory": "x", **_GIT},
            "git+ssh://git@example.com/gate@abc1#subdirectory=x",
        ),
        (
            {"url": "https://example.com/g.whl", "archive_info": {"hashes": {"sha256": "ff"}}},
            "https://example.com/g.whl#sha256=ff",
        ),
        ({"url": "file:///home/me/gate", "dir_info": {}}, None),
        ({"url": "file:///home/me/gate", **_GIT}, None),
        ([], None),
    ],
)
def test_ci_installs_from_where_the_running_gate_came(origin, source):
    assert source_in(json.dumps(origin)) == source


@pytest.mark.parametrize(
    "source", ["gatestamp", "gatestamp==0.1", "", "https://a:b@example.com/g", "https://example.com/${{ x }}"]
)
def test_a_source_is_never_a_bare_name_a_password_or_an_expression(source):
    with pytest.raises(BadRequest):
        checked_source(source)


def test_the_released_stop_command_is_renewed_only_where_the_model_would_read_it():
    released = """gate hook stop || echo '{"systemMessage": "gate: the command was not found, so this turn is unverified"}'"""  # noqa: E501
    settings = {"hooks": {"Stop": [{"hooks": [{"command": released}]}]}}
    assert with_hooks("codex", settings, None)["hooks"]["Stop"] == settings["hooks"]["Stop"]
    renewed = with_hooks("claude", settings, None)
    [[handler]] = (entry["hooks"] for entry in renewed["hooks"]["Stop"])
    assert handler["command"].startswith("gate hook stop || ")
    assert "not found" not in handler["command"]
    assert without_hooks(renewed) == without_hooks(settings) == {}
