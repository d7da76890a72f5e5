"""Each host's documented payloads, fed to the command line that `gate init` put in its settings."""

import json
import os

import pytest

from tests.support.hosts import HOSTS, SETTINGS, Host
from tests.support.project import PASSING_MAKEFILE, feature

LIST = "feature_list.json"


@pytest.mark.parametrize("name", HOSTS)
def test_the_installed_hooks_work_in_a_subfolder_of_a_worktree(project, name):
    project.gate("init", "--agent", name)
    project.commit({"web/app.js": ""})
    project.git("worktree", "add", "--quiet", "../tree")
    tree = project.at("../tree").edit("F1", behavior="Only in the worktree")
    tree.env["CLAUDE_PROJECT_DIR"] = str(project.root)
    host = Host(name, tree, folder="web", installed=True)

    assert "Active: F1: Only in the worktree" in host.start()
    assert "gate done F1" in host.edit(LIST, '"active"', '"passing"')
    assert host.edit(LIST, '"active"', '"active", "notes": "not passing yet"') is None
    assert "for a person" in host.shell("gate approve F1")
    assert host.stop("Which delimiter do you want?") is None
    assert "gate done F1" in host.stop("F1 is done.")
    [claim] = tree.records("claim")
    assert (claim["by"]["agent"], claim["by"]["conversation"]) == (name, "talk-1")
    assert project.records("claim") == []

    tree.env["PATH"] = os.defpath
    assert host.shell("ls") is None
    assert host.stop("F1 is done.") is None
    assert "not found" in host.stderr


@pytest.mark.parametrize("name", ["cursor", "copilot"])
def test_a_host_with_no_message_to_the_user_has_the_agent_tell_them(project, name):
    host = Host(name, project)
    reasons = [host.stop("Done.") for _ in range(4)]
    assert "ended unverified" in reasons[2]
    assert (reasons[3], host.reply) == (None, {})


def test_a_cursor_subagents_summary_is_its_last_message(project):
    project.commit({"feature_list.json": [feature()]})
    fields = {"status": "completed", "summary": "F1 is finished."}
    assert "gate done F1" in Host("cursor", project).send("stop", fields, "subagentStop")["followup_message"]


def test_copilot_running_claude_codes_hooks_as_well_counts_once(project):
    project.edit("F1", state="passing")
    host = Host("copilot", project)
    assert "1 of 3" in host.stop("Here you go.")
    again = {
        "hook_event_name": "Stop",
        "session_id": "talk-1",
        "timestamp": "2026-12-01T09:00:00Z",
        "cwd": str(project.root),
        "transcript_path": f"{project.env['HOME']}/events.jsonl",
        "stop_reason": "end_turn",
        "stop_hook_active": False,
    }
    assert "1 of 3" in project.gate("hook", "stop", stdin=json.dumps(again)).json["reason"]
    call = again | {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "gate approve"},
    }
    del call["stop_reason"]
    assert project.gate("hook", "pre-tool", stdin=json.dumps(call)).json["permissionDecision"] == "deny"


def test_hooks_that_were_removed_do_not_come_back(project):
    project.gate("init", "--agent", "claude")
    project.gate("init", "--agent", "claude", "--remove")
    project.gate("init")
    assert not (project.root / ".claude").exists()


def test_hosts_are_found_by_their_signs_and_removing_restores_every_byte(project):
    theirs = {"type": "command", "command": "lint"}
    files = {
        ".claude/settings.json": json.dumps(
            {"hooks": {"Stop": [{"hooks": [theirs]}]}, "env": {"NAME": "Zoë"}},
            indent="\t",
            ensure_ascii=False,
        ).encode(),
        "CLAUDE.md": b"# Notes\r\n",
        ".gemini/settings.json": b'{"context": {"fileName": ["TEAM.md"]}}',
        ".cursorrules": b"Be brief\n",
    }
    project.gate("init", "--agent", "none")
    project.commit(files)
    changed = {change["path"] for change in project.gate("init", "--json").json["changes"]}
    subagents = {f".claude/agents/gate-{role}.md" for role in ("planner", "evaluator")}
    assert changed == {SETTINGS["claude"], SETTINGS["gemini"], SETTINGS["cursor"], "CLAUDE.md", *subagents}
    assert json.loads(project.read(SETTINGS["claude"]))["hooks"]["Stop"][0] == {"hooks": [theirs]}
    assert json.loads(project.read(SETTINGS["gemini"]))["context"]["fileName"] == ["TEAM.md", "AGENTS.md"]
    assert "@AGENTS.md" in project.read("CLAUDE.md").splitlines()
    assert project.gate("init", "--json").json["changes"] == []
    project.gate("init", "--remove")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("content", ["{// mine\n}", '{"hooks": []}'])
def test_settings_that_cannot_be_merged_are_left_alone(project, content):
    project.commit({SETTINGS["claude"]: content})
    assert SETTINGS["claude"] in project.gate("init", "--agent", "claude", code=2).stderr
    assert project.git("status", "--porcelain") == ""
    assert "claude was passed over" in project.gate("init").stdout
    assert project.read(SETTINGS["claude"]) == content


def test_a_project_in_a_subfolder_of_its_repository(repo):
    repo.commit({"api/Makefile": PASSING_MAKEFILE, f"api/{LIST}": [feature()], "CLAUDE.md": "# Notes\n"})
    repo.at("api").gate("init", "--agent", "claude", "--agent", "copilot")
    assert "@api/AGENTS.md" in repo.read("CLAUDE.md")
    assert "gate done F1" in Host("claude", repo, installed=True).stop("Done.")
    assert "gate done F1" in Host("copilot", repo, folder="api", installed=True).edit(
        f"api/{LIST}", "active", "done"
    )
