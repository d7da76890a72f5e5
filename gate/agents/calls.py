"""Running a command for an MCP tool. The text of an answer is the report, and its structure the JSON."""

import json
import os
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from gate.agents.jobs import POLL_SECONDS, Job, gate_command
from gate.init.host_names import HOSTS
from gate.project.claimant import current_agent
from gate.project.project import Project
from gate.system.errors import BadRequest, GateError, Problem
from gate.terminal.text import Style, problem_lines


class Calls:
    def __init__(self, folder: Path, chosen_list: Path | None) -> None:
        self._folder, self._chosen_list = folder, chosen_list

    async def quick(self, context: Context, directory: str | None, *arguments: str) -> CallToolResult:
        try:
            folder = self._folder_of(directory)
        except GateError as error:
            return _refusal(arguments[0], error)
        with tempfile.NamedTemporaryFile("r", prefix="gate-mcp-", errors="replace") as report:
            command = gate_command("--text-to", report.name, *self._as_json(*arguments))
            ended = await anyio.run_process(
                command, cwd=folder, env=_environment(context), stdin=subprocess.DEVNULL, check=False
            )
            return _answer(json.loads(ended.stdout), report.read())

    async def long(
        self, context: Context, directory: str | None, seconds: float, *arguments: str
    ) -> CallToolResult:
        """Always detached, so that a call which the host cuts short loses nothing."""
        deadline, env = anyio.current_time() + seconds, _environment(context)
        try:
            folder = self._folder_of(directory)
            job = await run_sync(
                lambda: Job.launch(self._root(folder), self._as_json(*arguments), cwd=folder, env=env)
            )
            return await _follow(context, job, deadline)
        except GateError as error:
            return _refusal(arguments[0], error)

    async def resume(
        self, context: Context, directory: str | None, seconds: float, job_id: str | None
    ) -> CallToolResult:
        deadline = anyio.current_time() + seconds
        try:
            return await _follow(context, Job.find(self._root(self._folder_of(directory)), job_id), deadline)
        except GateError as error:
            return _refusal("wait", error)

    def _as_json(self, command: str, *rest: str) -> list[str]:
        return [command, "--json", *([f"--list={self._chosen_list}"] if self._chosen_list else []), *rest]

    def _root(self, folder: Path) -> Path:
        return Project.find(folder, self._chosen_list).root

    def _folder_of(self, directory: str | None) -> Path:
        folder = self._folder / (directory or "")
        if not folder.is_dir():
            why = "The gate finds its project from a folder."
            raise BadRequest(
                f"{folder} is not a folder", why=why, fix="Leave `directory` out, or correct it."
            )
        return folder


async def _follow(context: Context, job: Job, deadline: float) -> CallToolResult:
    told = 0
    while True:
        running, stages = job.running, job.progress
        for number, stage in enumerate(stages[told:], told + 1):
            await context.report_progress(number, None, stage)
        told = len(stages)
        if not running:
            return _answer(job.result() | {"job": job.id}, job.report())
        if anyio.current_time() >= deadline:
            text = (
                f'Still running, so nothing is proven yet. For the result, call `wait` with job "{job.id}".'
            )
            return _answer(job.pending_json(), text)
        await anyio.sleep(POLL_SECONDS)


def _environment(context: Context) -> dict[str, str]:
    """Hosts start a server with few variables, so the client's name may be all that says who claims."""
    client = context.session.client_params
    name = client.client_info.name.lower() if client else ""
    agent = current_agent() or next((host for host in HOSTS if host in name), None)
    return {**os.environ, **({"GATE_AGENT": agent} if agent else {})}


def _refusal(command: str, error: GateError) -> CallToolResult:
    document = {"command": command, "ok": False, "exit_code": int(error.exit_code)}
    return _answer({**document, "error": asdict(error.problem)}, "")


def _answer(document: dict[str, Any], report: str) -> CallToolResult:
    """A gap report is an answer like any other. Only a request that could not be carried out is an error."""
    failed = "error" in document
    text = "\n".join(problem_lines(Problem(**document["error"]), Style())) if failed else report
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=document, is_error=failed
    )
