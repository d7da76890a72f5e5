"""For `gate doctor`: whether the hooks of each host that has them have ever fired in this working tree."""

from pathlib import Path

from gate.agents.hooks.guarded import mark_of
from gate.agents.hooks.main import EVENTS
from gate.doctor.checkup import Tool
from gate.init.host_settings import KNOWN
from gate.init.hosts import installed_hosts
from gate.project.project import Project


def hook_checks(project: Project) -> list[Tool]:
    return [_check(project, host) for host in installed_hosts(project)]


def _check(project: Project, host: str) -> Tool:
    silent = [event for event in EVENTS if not Path(mark_of(str(project.root), host, event)).exists()]
    fired = [event for event in EVENTS if event not in silent]
    if not fired:
        return Tool(host, False, "its hooks are installed, but have never fired here", KNOWN[host].needs)
    detail = f"hooks that have fired here: {', '.join(fired)}"
    if silent:
        detail += f"; never: {', '.join(silent)}"
    return Tool(host, "stop" in fired, detail, None if "stop" in fired else KNOWN[host].needs)
