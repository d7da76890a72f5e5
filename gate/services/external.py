"""Servers that somebody else started, such as a CI job's service containers."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING

from gate.project.config import Config, Service
from gate.services.kinds.mail.mailbox import Mailbox, MailServer
from gate.services.net import smtp_greets, wait_until
from gate.services.shares import Backend, Share, would_not_start
from gate.services.variables import Address, passwords_in, prefix_of
from gate.system.errors import BrokenEnvironment
from gate.system.scratch import RunFolder
from gate.system.workdir import Workdir

if TYPE_CHECKING:
    from gate.services.kinds.postgres.server import Postgres

# Short, as they are meant to be up already.
_WAIT_SECONDS = 10
_NEEDED = {"postgres": ["DATABASE_URL"], "mail": ["SMTP_HOST", "SMTP_PORT"]}


def _given(config: Config, env: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """For each service, its variables under their standard names. Raises if one is missing."""
    found = {}
    kinds = set()
    for service in config.services:
        if service.kind == "app":
            if config.app:
                continue
            raise BrokenEnvironment(
                f"the service {service.name} is of kind app, which the external backend cannot run",
                why="An app that is already running was not built from the commit being judged.",
                fix="Add `app: {run: ...}` to gate.yaml, or use the compose backend.",
            )
        later = service.kind in kinds and service.kind != "other"
        kinds.add(service.kind)
        prefix = prefix_of(service) if later else ""
        templates = [name for name, template in service.env.items() if "{" in str(template)]
        for name in _NEEDED.get(service.kind, templates):
            if not env.get(prefix + name):
                raise BrokenEnvironment(
                    f"{prefix}{name} is not set, so the service {service.name} cannot be found",
                    why="With `backend: external` the gate starts nothing: it uses the addresses given.",
                    fix=f"Export {prefix}{name}, or let the gate start the services: GATE_BACKEND=auto.",
                )
        found[service.name] = {k.removeprefix(prefix): v for k, v in env.items() if k.startswith(prefix)}
    return found


def check_possible(config: Config, env: Mapping[str, str]) -> None:
    """Raises if an address is missing or unreadable. Connects to nothing."""
    from gate.services.kinds.postgres.login import Login

    variables = _given(config, env)
    for service in config.services:
        if service.kind == "postgres":
            Login.from_url(variables[service.name]["DATABASE_URL"], variables[service.name])


def start(config: Config, workdir: Workdir, run: RunFolder, jobs: int, started: ExitStack) -> Backend:
    backend = Backend("external")
    variables = _given(config, workdir.env)
    for service in config.services:
        if service.kind == "postgres":
            server = started.enter_context(_database(service, variables[service.name], run))
            backend.servers[service.name] = server
            backend.secrets |= server.login.secrets
        elif service.kind == "mail":
            backend.servers[service.name] = _mail(service, variables[service.name], jobs, backend)
        elif service.kind == "other":
            backend.servers[service.name] = _Unseen(service.name)
            backend.secrets |= passwords_in(workdir.env.get(name, "") for name in service.env)
    return backend


def release(run: RunFolder) -> None:
    """Drops a dead run's scratch databases."""
    for file in run.folder.glob("external-*.json"):
        from gate.services.kinds.postgres.login import Login
        from gate.services.kinds.postgres.server import Postgres

        with suppress(ValueError), Postgres("", Login(**json.loads(file.read_text())), run) as server:
            server.drop_all()


@contextmanager
def _database(service: Service, env: Mapping[str, str], run: RunFolder) -> Iterator["Postgres"]:
    from gate.services.kinds.postgres.login import Login
    from gate.services.kinds.postgres.server import Postgres

    login = Login.from_url(env["DATABASE_URL"], env)
    memo = run.folder / f"external-{len(list(run.folder.glob('external-*')))}.json"
    memo.touch(0o600)
    memo.write_text(json.dumps(asdict(login)))
    with Postgres(service.name, login, run) as server:
        if failure := server.wait(lambda: True, service.options.get("timeout", _WAIT_SECONDS)):
            raise would_not_start(
                service.name, failure, fix="Start the server that DATABASE_URL names, or correct it."
            )
        try:
            yield server
        finally:
            server.drop_all()


def _mail(service: Service, env: Mapping[str, str], jobs: int, backend: Backend) -> MailServer:
    host, port = env["SMTP_HOST"], env["SMTP_PORT"]
    seconds = service.options.get("timeout", _WAIT_SECONDS)
    if (
        not port.isdecimal()
        or int(port) > 65535
        or not wait_until(lambda: smtp_greets(host, int(port)), seconds)
    ):
        fix = "Start the server that SMTP_HOST and SMTP_PORT name."
        raise would_not_start(service.name, f"no SMTP greeting from {host}:{port}", fix=fix)
    login = {name: value for name, value in env.items() if name.startswith(("SMTP_USER", "SMTP_PASS"))}
    box = Mailbox(service.name, host, int(port), env.get("MAIL_API_URL"), extra=login, spare_existing=True)
    backend.secrets |= passwords_in([env.get("MAIL_API_URL", "")])
    backend.secrets |= {value for name, value in login.items() if name.startswith("SMTP_PASS")}
    backend.notes += box.notes
    if jobs > 1:
        backend.notes.append(f"{service.name} is one external mailbox, so features take turns with it.")
    turn = threading.RLock()

    @contextmanager
    def borrow() -> Iterator[Mailbox]:
        with turn:
            yield box

    return MailServer(borrow, lambda: [box])


class _Unseen:
    """Its variables are in the environment already, and stay as they are."""

    def __init__(self, service: str) -> None:
        self._share = Share(service, Address())

    def share(self, kept: str | None) -> "nullcontext[Share]":
        return nullcontext(self._share)

    def ensure_alive(self) -> None:
        pass
