import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.support.project import GATE, feature
from tests.support.requests import REASON, refused_change, reworded


def talk(project, script, name="codex-mcp-client", options=()):
    async def session():
        server = StdioServerParameters(
            command=GATE, args=["mcp", *options], cwd=project.root, env=project.env
        )
        async with Client(server, client_info=Implementation(name=name, version="1")) as client:
            await script(client)

    anyio.run(session)


def test_a_round_of_work_through_the_sdks_client(project):
    features = [feature("F1", "test -f export.py", "not_started"), feature("-2", state="not_started")]
    project.commit({"feature_list.json": features})
    project.git("worktree", "add", "--quiet", "../other")

    async def script(client):
        async def call(tool, **arguments):
            reply = await client.call_tool(tool, arguments)
            assert not reply.is_error, reply.content
            return reply.structured_content

        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"status", "start", "try", "done", "wait", "request", "block", "gap"}
        assert (await call("start"))["id"] == "F1"
        assert (await call("done", ids=["F1"]))["verdict"] == "GAP REPORT"
        assert (await call("try", id="-2"))["ok"]
        project.write({"export.py": "rows = []\n"})
        assert (await call("try"))["ok"]
        refused = await client.call_tool("done", {"ids": ["F1"]})
        assert refused.is_error
        assert "uncommitted changes: export.py" in refused.content[0].text
        project.commit()
        assert "VERIFIED 1/1 F1" in (await client.call_tool("done", {"ids": ["F1"]})).content[0].text
        assert (await call("block", id="-2", reason="--no sandbox"))["reason"] == "--no sandbox"
        assert [row["state"] for row in (await call("status"))["features"]] == ["passing", "blocked"]
        assert (await call("status", directory="../other"))["features"][0]["state"] == "not_started"
        assert (await client.call_tool("status", {"directory": "absent"})).is_error
        assert (await call("gap"))["gap"] == 1

    talk(project, script)
    assert {record["by"]["agent"] for record in project.records()} == {"codex"}


def test_a_long_run_outlives_the_call_and_the_server(project, tmp_path):
    project.edit("F1", verification=f"until test -f {tmp_path}/go; do sleep 0.05; done").commit()
    stages, jobs = [], []

    async def on_progress(progress, total, message):
        stages.append(message)

    async def script(client):
        reply = await client.call_tool(
            "done", {"ids": ["F1"], "wait_seconds": 0}, progress_callback=on_progress
        )
        jobs.append(reply.structured_content["job"])
        again = (await client.call_tool("wait", {"job": jobs[0], "wait_seconds": 0.2})).structured_content
        assert (again["state"], again["ok"]) == ("running", False)

    try:
        talk(project, script)
    finally:
        (tmp_path / "go").touch()
    assert stages
    assert "VERIFIED" in project.gate("wait", *jobs).stdout


def test_a_change_of_the_bar_is_requested_through_a_tool(project):
    reworded(project)
    digest = refused_change(project)

    async def script(client):
        unknown = await client.call_tool("request", {"digests": ["--help"], "reason": REASON})
        assert unknown.is_error
        assert "no run here has reported" in unknown.content[0].text
        await client.call_tool("request", {"digest": digest, "reason": REASON})
        done = await client.call_tool("done", {"ids": ["F1"]})
        assert done.structured_content["features"][0]["in_review"]
        status = await client.call_tool("status", {})
        assert [row["reason"] for row in status.structured_content["waiting"]] == [REASON]

    talk(project, script)
    assert project.records("request")[0]["by"]["agent"] == "codex"


@pytest.mark.parametrize(("client", "options"), [("claude-code", []), ("any-other", ["--text-only"])])
def test_a_model_gets_the_report_without_its_json(project, client, options):
    async def script(session):
        reply = await session.call_tool("status", {})
        assert reply.structured_content is None
        assert [part.text for part in reply.content] == [project.gate("status").stdout.rstrip("\n")]

    talk(project, script, client, options)
