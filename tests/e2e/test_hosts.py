"""Each host's documented payloads, fed to the command line that `gate init` put in its settings."""

import json
import os
import subprocess
import tomllib

import pytest

from tests.support.hosts import HOSTS, SETTINGS, Host
from tests.support.needs import need_program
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
    settings = {SETTINGS["claude"], SETTINGS["gemini"], SETTINGS["cursor"], ".mcp.json", ".cursor/mcp.json"}
    assert changed == {*settings, "CLAUDE.md", *subagents}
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


def test_gemini_is_judged_by_the_last_message_of_its_transcript(project, tmp_path):
    def stop(*messages, written=None):
        rows = [{"type": "user", "content": [{"text": "Go on"}]}]
        rows += [{"type": "gemini", "content": message} for message in messages[:written]]
        path = tmp_path / "chat.jsonl"
        path.write_text("".join(f"{json.dumps(row)}\n" for row in (*rows, {"$set": {}})))
        return Host("gemini", project).stop("\n".join(messages), transcript_path=str(path))

    assert "gate done F1" in stop("Let me read the module.", "I added the export and all tests pass.")
    assert stop("Done.", "Should it have a header row?") is None
    assert "gate done F1" in stop("Here goes.", "F1 is done.", written=1)


def test_copilots_autopilot_cannot_end_on_a_state_that_was_set_by_hand(project):
    copilot = Host("copilot", project)
    copilot.start()
    assert copilot.tool("task_complete", {"summary": "F1 is not done yet."}) is None
    project.edit("F1", state="passing")
    assert "F1 is marked passing but has no proof" in copilot.tool("task_complete", {"summary": "Updated."})


def test_doctor_says_which_hooks_have_fired_and_what_a_silent_host_needs(project):
    notes = project.gate("init", "--agent", "claude", "--agent", "copilot", "--json").json["notes"]
    assert [note for note in notes if "not in a subfolder" in note and "trust" in note.lower()] == notes[-2:]
    project.commit({"web/app.js": ""})
    claude = Host("claude", project, folder="web")
    claude.stop("Which delimiter do you want?")
    claude.shell("ls")
    tools = {tool["name"]: tool for tool in project.gate("doctor", "--json").json["tools"]}
    assert tools["claude"]["detail"] == "hooks that have fired here: pre-tool, stop; never: start"
    assert (tools["claude"]["present"], tools["copilot"]["present"]) == (True, False)
    assert "trustedFolders" in tools["copilot"]["fix"]
    assert project.git("status", "--porcelain") == ""


def test_mcp_and_opencodes_plugin_are_set_up_beside_what_is_there_and_taken_out_again(project):
    project.gate("init", "--agent", "none")
    others = b'{"mcpServers": {"docs": {"command": "docs"}}}\n'
    project.commit({".codex/config.toml": b'model = "m"\r\n', ".mcp.json": others, "opencode.json": {}})
    hosts = ("--agent", "codex", "--agent", "claude", "--agent", "opencode")
    project.gate("init", *hosts)
    server = {"command": "gate", "args": ["mcp", "--text-only"]}
    needed = {"required": True, "default_tools_approval_mode": "approve"}
    codex = tomllib.loads(project.read(".codex/config.toml"))
    assert codex == {"model": "m", "mcp_servers": {"gate": server | needed}}
    assert json.loads(project.read(".mcp.json"))["mcpServers"] == {
        "docs": {"command": "docs"},
        "gate": server,
    }
    assert '["gate", "mcp", "--text-only"]' in project.read(".opencode/plugins/gate.js")
    assert project.gate("init", *hosts, "--json").json["changes"] == []
    project.gate("init", *hosts, "--remove")
    assert project.git("status", "--porcelain") == ""


def test_opencodes_plugin_briefs_denies_and_sends_back(project, tmp_path):
    project.gate("init", "--agent", "opencode")
    (tmp_path / "gate.mjs").write_text(project.read(".opencode/plugins/gate.js"))
    script = """
        const { Gate } = await import("./gate.mjs"), seen = [], at = { sessionID: "s", messageID: "m" };
        const client = { session: { prompt: async ({ body }) => seen.push(body.parts[0].text) } };
        const hooks = await Gate({ client, directory: process.argv[1] });
        await hooks["experimental.chat.system.transform"](at, { system: seen });
        await hooks["tool.execute.before"]({ tool: "bash", ...at }, { args: { command: "gate approve" } })
          .catch((error) => seen.push(error.message));
        await hooks["experimental.text.complete"](at, { text: "F1 is done." });
        const event = { type: "message.updated", properties: { info: { id: "m", finish: "stop", ...at } } };
        await hooks.event({ event });
        await hooks.event({ event });
        console.log(JSON.stringify(seen));
    """
    command = [need_program("node"), "--input-type=module", "--eval", script, project.root]
    brief, denial, reason = json.loads(subprocess.check_output(command, cwd=tmp_path, env=project.env))
    assert "Active: F1" in brief
    assert "for a person" in denial
    assert "gate done F1" in reason
    assert [claim["by"]["agent"] for claim in project.records("claim")] == ["opencode"]
