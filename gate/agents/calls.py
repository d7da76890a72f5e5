"""Running a command for an MCP tool. The text of an answer is the report, and its structure the JSON."""

import json
import os
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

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

# They hand a result's JSON to the model, which needs only the far shorter report.
_TEXT_ONLY_CLIENTS = ("claude", "copilot")


class ToolAnswer(NamedTuple):
    document: dict[str, Any]
    report: str


class Calls:
    def __init__(self, folder: Path, chosen_list: Path | None, *, text_only: bool) -> None:
        self._folder, self._chosen_list, self._text_only = folder, chosen_list, text_only

    async def quick(self, context: Context, directory: str | None, *arguments: str) -> CallToolResult:
        try:
            folder = self._folder_of(directory)
        except GateError as error:
            return self._result(context, _refusal(arguments[0], error))
        with tempfile.NamedTemporaryFile("r", prefix="gate-mcp-", errors="replace") as report:
            command = gate_command("--text-to", report.name, *self._as_json(*arguments))
            ended = await anyio.run_process(
                command, cwd=folder, env=_environment(context), stdin=subprocess.DEVNULL, check=False
            )
            return self._result(context, ToolAnswer(json.loads(ended.stdout), report.read()))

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
            answer = await _follow(context, job, deadline)
        except GateError as error:
            answer = _refusal(arguments[0], error)
        return self._result(context, answer)

    async def resume(
        self, context: Context, directory: str | None, seconds: float, job_id: str | None
    ) -> CallToolResult:
        deadline = anyio.current_time() + seconds
        try:
            answer = await _follow(
                context, Job.find(self._root(self._folder_of(directory)), job_id), deadline
            )
        except GateError as error:
            answer = _refusal("wait", error)
        return self._result(context, answer)

    def _result(self, context: Context, answer: ToolAnswer) -> CallToolResult:
        """A gap report is an answer like any other. Only a request that could not be carried out is an error."""
        error = answer.document.get("error")
        text = "\n".join(problem_lines(Problem(**error), Style())) if error else answer.report
        text_only = self._text_only or _host_of(context) in _TEXT_ONLY_CLIENTS
        return CallToolResult(
            content=[TextContent(type="text", text=text)],
            structured_content=None if text_only else answer.document,
            is_error=bool(error),
        )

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


async def _follow(context: Context, job: Job, deadline: float) -> ToolAnswer:
    told = 0
    while True:
        running, stages = job.running, job.progress
        for number, stage in enumerate(stages[told:], told + 1):
            await context.report_progress(number, None, stage)
        told = len(stages)
        if not running:
            return ToolAnswer(job.result() | {"job": job.id}, job.report())
        if anyio.current_time() >= deadline:
            text = (
                f'Still running, so nothing is proven yet. For the result, call `wait` with job "{job.id}".'
            )
            return ToolAnswer(job.pending_json(), text)
        await anyio.sleep(POLL_SECONDS)


def _environment(context: Context) -> dict[str, str]:
    """Hosts start a server with few variables, so the client's name may be all that says who claims."""
    agent = current_agent() or _host_of(context)
    return {**os.environ, **({"GATE_AGENT": agent} if agent else {})}


def _host_of(context: Context) -> str | None:
    client = context.session.client_params
    name = client.client_info.name.lower() if client else ""
    return next((host for host in HOSTS if host in name), None)


def _refusal(command: str, error: GateError) -> ToolAnswer:
    document = {"command": command, "ok": False, "exit_code": int(error.exit_code)}
    return ToolAnswer({**document, "error": asdict(error.problem)}, "")
