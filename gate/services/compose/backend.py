"""The compose backend: start each wave of services, and prove each one ready by using it."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from gate.project.config import Config, Service
from gate.services.compose import leftovers
from gate.services.compose.app import ContainerApps
from gate.services.compose.cli import Model, find_compose
from gate.services.compose.container import RunningContainer
from gate.services.compose.engine import connect
from gate.services.compose.health import patience
from gate.services.compose.isolate import ON_DEMAND, Identity, is_shared, isolate, refuse_shared
from gate.services.compose.mounts import Mounts
from gate.services.compose.outside import keep_within_stack
from gate.services.compose.project import ComposeProject
from gate.services.compose.settings import own_ports, settings_of_container
from gate.services.compose.source import ComposeSource, masking, read_source
from gate.services.compose.start_order import StartOrder, plan
from gate.services.compose.visibility import require_mounts_seen
from gate.services.kinds.kind import Startup
from gate.services.kinds.other import Relayed
from gate.services.kinds.registry import KINDS
from gate.services.net import START_SECONDS, listening
from gate.services.shares import Server, Unavailable
from gate.services.variables import ports_named
from gate.system.workdir import Workdir

_ONE_SHOT_SECONDS = 300.0
# Docker doubles its pause each time, so this many take about half a minute.
_MOST_RETRIES = 8


def start(config: Config, workdir: Workdir, origin: Path, startup: Startup) -> None:
    compose, run, backend = find_compose(), startup.run, startup.backend
    engine = startup.cleanup.enter_context(closing(connect()))
    leftovers.sweep(engine)
    identity = Identity(leftovers.project_name(run), leftovers.labels_of(run), engine.host)
    source = read_source(compose, identity.project, config, workdir, origin)
    backend.notes += source.notes
    backend.secrets |= source.secrets
    (folder := leftovers.compose_folder(run)).mkdir(mode=0o700, exist_ok=True)
    project = ComposeProject(compose, engine, identity, folder, {**source.env, "GATE_RUN": run.id})
    startup.cleanup.callback(leftovers.remove, engine, run)
    with masking(backend.secrets):
        _Start(config, workdir, source, project, startup).everything()


class _Start:
    def __init__(
        self,
        config: Config,
        workdir: Workdir,
        source: ComposeSource,
        project: ComposeProject,
        startup: Startup,
    ) -> None:
        self.config, self.workdir, self.source, self.project = config, workdir, source, project
        self.startup, self.run, self.backend = startup, startup.run, startup.backend
        self.definitions = source.model["services"]
        self.services = {service.name: service for service in config.services}
        self.plan: StartOrder = plan(config, self.definitions)
        self.blind_spot = "the app's container reaches it directly" if self.plan.apps else ""
        self.ports = {
            name: own_ports(service, self.definitions[name], source.model)
            for name, service in self.services.items()
        }

    def everything(self) -> None:
        project, backend = self.project, self.backend
        refuse_shared(self.source.model, [*self.plan.started, *self.plan.apps], self.source.file)
        keep_within_stack(self.source.model, self.config, self.ports)
        project.model = self._isolated(Mounts(self.workdir, leftovers.copies_folder(self.run) / "stack"))
        require_mounts_seen(project, [*self.plan.started, *self.plan.apps], self.workdir)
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
            self._start_wave(file, wave)
        for prepared in backend.once_prepared:
            prepared()
        backend.checks.append(project.ensure_alive)
        backend.env = {
            "COMPOSE_PROJECT_NAME": project.identity.project,
            "COMPOSE_FILE": str(file),
            "COMPOSE_PROFILES": "",
        }

    def _start_wave(self, file: Path, wave: list[str]) -> None:
        """As in Compose, a dependency with `required: false` may fail."""
        if required := [name for name in wave if name not in self.plan.optional]:
            self.project.up(file, required)
        for name in required:
            self._make_ready(name)
        for name in (name for name in wave if name in self.plan.optional):
            try:
                self.project.up(file, [name])
                self._make_ready(name)
            except Unavailable as failure:
                self.backend.notes.append(f"{failure.problem.error}. It is not required, so the run went on.")

    def _isolated(self, mounts: Mounts) -> Model:
        """The rest of the file is kept on demand, so that a check's `docker compose run` is isolated too."""
        names = [name for name in self.definitions if not is_shared(self.source.model, name)]
        model = isolate(self.source.model, names, self.project.identity, mounts, self.ports)
        for name, definition in model["services"].items():
            if name not in self.plan.started or name in self.plan.one_shots:
                definition["profiles"] = [ON_DEMAND]
            if name in self.plan.one_shots:
                definition["restart"] = _retries(self.definitions[name])
            if kind := name in self.services and KINDS.get(self.services[name].kind):
                added = kind.container_variables(
                    settings_of_container(self.definitions[name], self.source.model)
                )
                definition["environment"] = definition.get("environment", {}) | added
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
        if service and (kind := KINDS.get(service.kind)):
            self.backend.servers[name] = kind.attach_container(
                service, self._container(name, seconds), self.startup
            )
        else:
            self.project.wait_for_health(name, seconds)
            if service:
                self.backend.servers[name] = self._other(service, seconds)
        self.project.watch(name)

    def _container(self, name: str, seconds: float) -> RunningContainer:
        """Its settings include those that its image brings."""
        if state := self.project.state(name):
            self.definitions[name]["environment"] = {k: v.replace("$", "$$") for k, v in state.env.items()}
        settings = settings_of_container(self.definitions[name], self.source.model)
        return RunningContainer(self.project, name, self.ports[name], settings, seconds, self.blind_spot)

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


def _retries(job: Model) -> str:
    """A job that the file has Docker try again is tried again here, though not for ever."""
    policy = job.get("deploy", {}).get("restart_policy", {})
    when, _, most = job.get(
        "restart", f"{policy.get('condition')}:{policy.get('max_attempts', '')}"
    ).partition(":")
    return f"on-failure:{most or _MOST_RETRIES}" if when == "on-failure" else "no"
