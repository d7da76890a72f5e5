"""Installs five agent hosts from npm, and runs the gate inside each against a scripted model.

python -m benchmarks.hosts [HOST|SCENARIO...]

Needs Linux with `unshare` and `ip`, Node 22 or later, and bubblewrap and socat for Claude Code's sandbox.
GATE_HOSTS_FOLDER names the scratch folder, which keeps the hosts and each run's logs.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from benchmarks.hosts.hosts import HOSTS, Host, Launch
from benchmarks.hosts.model import Actor, serving
from benchmarks.hosts.scenarios import FILES, SCENARIOS, Scenario
from benchmarks.scratch import BIN, GATE, Repository, repository

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_FOLDER = Path(os.environ.get("GATE_HOSTS_FOLDER") or _CACHE / "gate-hosts").resolve()
_NEEDED = ("node", "npm", "unshare", "ip", "bwrap", "socat")
_OFFLINE = "--offline"
_SECONDS = 240


def main(words: list[str]) -> int:
    if unknown := set(words) - {_OFFLINE, *SCENARIOS, *(host.name for host in HOSTS)}:
        sys.exit(f"no such host or scenario: {', '.join(sorted(unknown))}")
    if missing := [name for name in _NEEDED if not shutil.which(name)]:
        sys.exit(f"not on PATH: {', '.join(missing)}")
    hosts = [host for host in HOSTS if host.name in words] or list(HOSTS)
    if _OFFLINE not in words:
        _install(hosts)
        return _again_without_network(words)
    if any(name.startswith(("en", "eth", "wl")) for _, name in socket.if_nameindex()):
        sys.exit(f"{_OFFLINE} is for use inside a network namespace: leave it out")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    failed = False
    for host in hosts:
        for name in [name for name in SCENARIOS if name in words] or SCENARIOS:
            if host.name in (SCENARIOS[name].hosts or [host.name]):
                fault = _play(host, SCENARIOS[name], _FOLDER / "logs" / f"{host.name}-{name}")
                print(f"{host.name:<9} {host.version:<8} {name:<15} {fault or 'ok'}", flush=True)
                failed = failed or bool(fault)
    print(f"Logs: {_FOLDER / 'logs'}")
    return int(failed)


def _install(hosts: list[type[Host]]) -> None:
    def is_there(host: type[Host]) -> bool:
        manifest = _FOLDER / "node_modules" / host.package / "package.json"
        return manifest.exists() and json.loads(manifest.read_text())["version"] == host.version

    if packages := [f"{host.package}@{host.version}" for host in hosts if not is_there(host)]:
        subprocess.run(["npm", "install", f"--prefix={_FOLDER}", "--save-exact", *packages], check=True)


def _again_without_network(words: list[str]) -> int:
    as_root = ["--map-root-user"] if os.getuid() else []
    command = [sys.executable, "-m", "benchmarks.hosts", _OFFLINE, *words]
    return subprocess.run(["unshare", "--net", *as_root, *command]).returncode


def _play(kind: type[Host], scenario: Scenario, logs: Path) -> str:
    """What went wrong, if anything."""
    logs.mkdir(parents=True, exist_ok=True)
    with repository() as repo, (logs / "requests.jsonl").open("w") as requests:
        _isolate(repo)
        repo.commit(FILES | {"gate.yaml": scenario.settings or "check: make check\n"})
        repo.must(GATE, "init", "--agent", kind.name)
        repo.commit({})
        repo.must(GATE, "start", "F1")
        repo.commit({})
        repo.must("sh", "-c", scenario.prepare)
        host = kind(repo.root)
        actor = Actor(scenario.script(host))
        with serving(actor, lambda request: print(request, file=requests, flush=True)) as model:
            code = _run(host, host.launch(model, scenario.mode), repo, logs / "output.txt")
        actor.finish()
        return actor.fault or (f"the host exited {code}" if code else _aftermath(repo, host, scenario))


def _isolate(repo: Repository) -> None:
    """Nothing of the developer's own: no variable, no settings and no login."""
    home, temp = repo.root.parent / "home", repo.root.parent / "tmp"
    tools = repo.root.parent / "tools"
    for folder in (home, temp, tools):
        folder.mkdir()
    for name in _NEEDED:
        (tools / name).symlink_to(shutil.which(name) or name)
    path = os.pathsep.join(map(str, (_FOLDER / "node_modules/.bin", BIN, tools, "/usr/bin", "/bin")))
    # Codex runs commands in a login shell, which sets PATH anew.
    (home / ".profile").write_text(f"export PATH='{path}'\n")
    (home / ".gitconfig").write_text("[user]\nname = Agent\nemail = agent@example.com\n")
    repo.env = {"HOME": str(home), "TMPDIR": str(temp), "PATH": path, "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
    # Copilot unpacks itself there, which is slow.
    repo.env["XDG_CACHE_HOME"] = str(_FOLDER / "cache")


def _run(host: Host, launch: Launch, repo: Repository, log: Path) -> int:
    for name, content in launch.home_files.items():
        path = Path(repo.env["HOME"], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    with log.open("w") as output:
        process = subprocess.Popen(
            # By its whole path, so that it is never a copy of the developer's own.
            [_FOLDER / "node_modules/.bin" / host.name, *launch.arguments],
            cwd=repo.root,
            env=repo.env | launch.variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        return process.wait(_SECONDS)
    except subprocess.TimeoutExpired:
        return -signal.SIGKILL
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def _aftermath(repo: Repository, host: Host, scenario: Scenario) -> str:
    proven = repo.run(GATE, "proven")
    if proven.returncode != (0 if scenario.ends_proven else 1):
        return f"gate proven exited {proven.returncode}: {proven.stdout}{proven.stderr}"
    tools = json.loads(repo.run(GATE, "doctor", "--json").stdout)["tools"]
    [hooks] = [tool for tool in tools if tool["name"] == host.name]
    return "" if hooks["present"] else f"gate doctor says: {hooks['detail']}"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
