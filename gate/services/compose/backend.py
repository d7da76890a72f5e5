"""The compose backend: start each wave of services, and prove each one ready by using it."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from gate.project.config import Config, Service
from gate.services.compose import leftovers
from gate.services.compose.app import ContainerApps
from gate.services.compose.cli import Model, find_compose
from gate.services.compose.engine import connect
from gate.services.compose.health import patience
from gate.services.compose.isolate import ON_DEMAND, Identity, is_shared, isolate, refuse_shared
from gate.services.compose.mail import QUIET_MAILPIT, container_mail
from gate.services.compose.mounts import Mounts
from gate.services.compose.outside import keep_within_stack
from gate.services.compose.project import ComposeProject
from gate.services.compose.settings import credentials, own_ports
from gate.services.compose.source import ComposeSource, masking, read_source
from gate.services.compose.start_order import StartOrder, plan
from gate.services.kinds.other import Relayed
from gate.services.net import START_SECONDS, listening
from gate.services.shares import Backend, Server
from gate.services.variables import ports_named
from gate.system.scratch import RunFolder
from gate.system.workdir import Workdir

_ONE_SHOT_SECONDS = 300.0


def start(config: Config, workdir: Workdir, run: RunFolder, origin: Path, started: ExitStack) -> Backend:
    compose = find_compose()
    engine = started.enter_context(closing(connect()))
    leftovers.sweep(engine)
    identity = Identity(leftovers.project_name(run), leftovers.labels_of(run), engine.host)
    source = read_source(compose, identity.project, config, workdir, origin)
    backend = Backend("compose", notes=source.notes, secrets=source.secrets)
    (folder := leftovers.compose_folder(run)).mkdir(mode=0o700)
    project = ComposeProject(compose, engine, identity, folder, {**source.env, "GATE_RUN": run.id})
    started.callback(leftovers.remove, engine, run)
    with masking(backend.secrets):
        _Start(config, workdir, run, source, project, backend, started).everything()
    return backend


class _Start:
    def __init__(
        self,
        config: Config,
        workdir: Workdir,
        run: RunFolder,
        source: ComposeSource,
        project: ComposeProject,
        backend: Backend,
        started: ExitStack,
    ) -> None:
        self.config, self.workdir, self.run, self.source = config, workdir, run, source
        self.project, self.backend, self.started = project, backend, started
        self.definitions = source.model["services"]
        self.services = {service.name: service for service in config.services}
        self.plan: StartOrder = plan(config, self.definitions)
        self.blind_spot = "the app's container reaches it directly" if self.plan.apps else ""
        self.ports = {
            name: own_ports(service, self.definitions[name]) for name, service in self.services.items()
        }

    def everything(self) -> None:
        project, backend = self.project, self.backend
        refuse_shared(self.source.model, [*self.plan.started, *self.plan.apps], self.source.file)
        keep_within_stack(self.source.model, self.config, self.ports)
        project.model = self._isolated(Mounts(self.workdir, leftovers.copies_folder(self.run) / "stack"))
        if self.plan.apps:
            apps = ContainerApps(
                self.config, self.workdir, self.source, project, self.ports, leftovers.copies_folder(self.run)
            )
            backend.servers |= apps.servers
            backend.app = apps.run
        file = project.write("compose")
        backend.notes += [
            f"{name} in {self.source.file} was not started. If it prepares the others, "
            f"add `{name}: {{once: true}}` under `services` in gate.yaml."
            for name in self.plan.unsure
        ]
        backend.notes += [
            f"{name} in {self.source.file} was not run: it waits for a job that `migrations` replaces."
            " If it is needed, do its work in `migrations.up`."
            for name in self.plan.stranded
        ]
        for wave in self.plan.waves:
            project.up(file, wave)
            for name in wave:
                self._make_ready(name)
        for server in backend.servers.values():
            if adopt := getattr(server, "adopt", None):
                adopt()
        backend.checks = [project.ensure_alive]
        backend.env = {
            "COMPOSE_PROJECT_NAME": project.identity.project,
            "COMPOSE_FILE": str(file),
            "COMPOSE_PROFILES": "",
        }

    def _isolated(self, mounts: Mounts) -> Model:
        """The rest of the file is kept on demand, so that a check's `docker compose run` is isolated too."""
        names = [name for name in self.definitions if not is_shared(self.source.model, name)]
        model = isolate(self.source.model, names, self.project.identity, mounts, self.ports)
        for name, definition in model["services"].items():
            if name not in self.plan.started or name in self.plan.one_shots:
                definition["profiles"] = [ON_DEMAND]
            if name in self.services and self.services[name].kind == "mail":
                definition["environment"] = definition.get("environment", {}) | QUIET_MAILPIT
        return model

    def _make_ready(self, name: str) -> None:
        service = self.services.get(name)
        options: Mapping[str, float] = service.options if service else {}
        if name in self.plan.one_shots:
            self.project.wait_for_exit(name, options.get("timeout", _ONE_SHOT_SECONDS))
            if service:
                self.backend.servers[name] = Relayed(name, {})
            return
        seconds = options.get(
            "timeout", max(START_SECONDS, patience(self.definitions[name].get("healthcheck")))
        )
        if service and service.kind == "postgres":
            self.backend.servers[name] = self._postgres(service, seconds)
        elif service and service.kind == "mail":
            self.backend.servers[name], notes = container_mail(
                name, self.ports[name], self.project, seconds, self.blind_spot
            )
            self.backend.notes += notes
        else:
            self.project.wait_for_health(name, seconds)
            if service:
                self.backend.servers[name] = self._other(service, seconds)
        self.project.watch(name)

    def _postgres(self, service: Service, seconds: float) -> Server:
        """By a query over TCP: during its init scripts the image's server answers on its socket alone."""
        from gate.services.kinds.postgres.login import Login
        from gate.services.kinds.postgres.server import Postgres

        name, own = service.name, self.ports[service.name][0]
        port = self.project.ports(name, [own])[own]
        login = Login(
            self.project.engine.host, str(port), *credentials(self.definitions[name], self.source.model)
        )
        self.backend.secrets |= login.secrets
        server = self.started.enter_context(Postgres(name, login, self.run))
        if failure := server.wait(lambda: self.project.running(name), seconds):
            raise self.project.failure(name, failure)
        return server

    def _other(self, service: Service, seconds: float) -> Server:
        name, host = service.name, self.project.engine.host
        uses_main = any("{port}" in str(template) for template in service.env.values())
        own = self.ports[name] if uses_main else ports_named(service)
        published = self.project.ports(name, own) if own else {}
        for port in own:
            self.project.wait(
                name,
                partial(listening, host, published[port], proxied=True),
                seconds,
                f"answer on port {port}",
            )
        return Relayed(name, {port: (host, published[port]) for port in own}, self.blind_spot)
