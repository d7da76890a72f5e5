"""Services without Docker: throwaway servers from local programs, on free loopback ports."""

from gate.project.config import Config, Service
from gate.services.kinds.init_scripts import InitScripts
from gate.services.kinds.kind import Startup
from gate.services.kinds.registry import KINDS
from gate.services.shares import Unavailable
from gate.system.workdir import Workdir


def check_possible(config: Config, reason: str) -> list[Service]:
    """Raises if a service cannot run here. Returns those that fall back to SQLite."""
    on_sqlite = []
    for service in config.services:
        kind = KINDS.get(service.kind)
        if not kind and not (service.kind == "app" and config.app):
            raise Unavailable(
                f"the service {service.name} needs Compose, but the backend is native: {reason}",
                why=f"Without Docker the gate can run only an `app:` command and these kinds: {', '.join(KINDS)}.",
                fix="Use Docker and a compose file, or run the services yourself and set GATE_BACKEND=external."
                f" If {service.name} is of one of those kinds, say so with `kind`.",
            ).of_services(service.name)
        if not kind or kind.runs_natively():
            continue
        if service.kind != "postgres" or service.options.get("fallback") != "sqlite":
            weaker = f" To accept a weaker proof, set `fallback: sqlite` on {service.name} in gate.yaml."
            raise Unavailable(
                f"the service {service.name} needs {kind.title}, whose server is not installed"
                f" (the backend is native: {reason})",
                why="Checks run against a real server, and the gate never swaps it for another unasked.",
                fix=f"Use Docker and a compose file, or {kind.install}.{weaker if service.kind == 'postgres' else ''}",
            ).of_services(service.name)
        on_sqlite.append(service)
    return on_sqlite


def sqlite_note(service: Service) -> str:
    return (
        f"{service.name} runs on SQLite, not PostgreSQL (fallback: sqlite):"
        " nothing that is particular to PostgreSQL is checked."
    )


def start(config: Config, workdir: Workdir, reason: str, startup: Startup) -> None:
    backend, on_sqlite = startup.backend, check_possible(config, reason)
    for service in config.services:
        if service in on_sqlite:
            from gate.services.kinds.postgres.sqlite_fallback import SqliteFiles

            backend.name = "sqlite"
            backend.servers[service.name] = SqliteFiles(service.name, startup.run)
            backend.notes.append(sqlite_note(service))
        elif kind := KINDS.get(service.kind):
            wanted = kind.has_databases and service.options.get("init_scripts", True)
            scripts = _init_scripts(service, config, workdir) if wanted else InitScripts()
            backend.servers[service.name] = kind.start_natively(service, scripts, startup)


def _init_scripts(service: Service, config: Config, workdir: Workdir) -> InitScripts:
    from gate.services.compose.without_engine import init_scripts_of

    return init_scripts_of(service.name, config, workdir)
