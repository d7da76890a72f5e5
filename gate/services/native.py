"""Services without Docker: throwaway servers from local programs, on free loopback ports."""

from contextlib import ExitStack

from gate.project.config import Config, Service
from gate.services.kinds.mail.local import local_mail
from gate.services.kinds.postgres.binaries import INSTALL_POSTGRES, find_postgres
from gate.services.shares import Backend
from gate.system.errors import BrokenEnvironment
from gate.system.scratch import RunFolder


def check_possible(config: Config, reason: str) -> list[Service]:
    """Raises if a service cannot run here. Returns those that fall back to SQLite."""
    for service in config.services:
        if service.kind == "other" or (service.kind == "app" and not config.app):
            raise BrokenEnvironment(
                f"the service {service.name} needs Compose, but the backend is native: {reason}",
                why="Without Docker the gate can run PostgreSQL, a mail server and an `app:` command only.",
                fix="Use Docker and a compose file, or run the services yourself and set GATE_BACKEND=external."
                f" If {service.name} is PostgreSQL or a mail server, say so with `kind`.",
            )
    lacking = [service for service in config.services if service.kind == "postgres" and not find_postgres()]
    for service in lacking:
        if service.options.get("fallback") != "sqlite":
            raise BrokenEnvironment(
                f"the service {service.name} needs PostgreSQL, whose server is not installed"
                f" (the backend is native: {reason})",
                why="Checks run against a real database, and the gate never swaps it for another unasked.",
                fix=f"Use Docker and a compose file, or {INSTALL_POSTGRES}. To accept a weaker proof,"
                f" set `fallback: sqlite` on {service.name} in gate.yaml.",
            )
    return lacking


def sqlite_note(service: Service) -> str:
    return (
        f"{service.name} runs on SQLite, not PostgreSQL (fallback: sqlite):"
        " nothing that is particular to PostgreSQL is checked."
    )


def start(config: Config, run: RunFolder, reason: str, started: ExitStack) -> Backend:
    on_sqlite = check_possible(config, reason)
    backend = Backend("sqlite" if on_sqlite else "native")
    for service in config.services:
        if service in on_sqlite:
            from gate.services.kinds.postgres.sqlite_fallback import SqliteFiles

            backend.servers[service.name] = SqliteFiles(service.name, run)
            backend.notes.append(sqlite_note(service))
        elif service.kind == "postgres":
            from gate.services.kinds.postgres.local import local_postgres

            server, daemon = started.enter_context(local_postgres(service, run))
            backend.servers[service.name] = server
            backend.secrets |= server.login.secrets
            backend.checks = [*backend.checks, daemon.ensure_alive]
        elif service.kind == "mail":
            backend.servers[service.name] = started.enter_context(local_mail(service, run))
    return backend
