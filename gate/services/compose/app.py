"""Services of `kind: app`: built from the tree being judged, in a new container for each feature."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gate.model.config import Config, Service
from gate.model.errors import BadRequest, BrokenEnvironment
from gate.services.app import Readiness, app_failed
from gate.services.compose.cli import Model
from gate.services.compose.isolate import isolate_service, private
from gate.services.compose.mounts import Mounts, source_of
from gate.services.compose.project import Project
from gate.services.compose.source import Source
from gate.services.compose.wiring import app_environment
from gate.services.net import START_SECONDS
from gate.services.parts import Server, Shares
from gate.services.pool import Pool
from gate.services.relayed import Ports, Relayed
from gate.services.variables import prefix_of
from gate.workspace import interrupts
from gate.workspace.scratch import remove_tree
from gate.workspace.site import Site


class ContainerApps:
    def __init__(
        self,
        config: Config,
        site: Site,
        source: Source,
        project: Project,
        ports: Mapping[str, Sequence[int]],
    ) -> None:
        self._services = config.services
        self._apps = [service for service in config.services if service.kind == "app"]
        self._top = site.top
        self._model = source.model
        self._project = project
        self._ports = ports
        self._slots = Pool(lambda number: "" if number == 1 else f"-gate{number}")
        for app in self._apps:
            _refuse_ready_made(app.name, source, site)
        # Their ports exist before the containers do, so an app can be told its own address.
        self.servers: dict[str, Server] = {
            app.name: Relayed(app.name, dict.fromkeys(ports[app.name])) for app in self._apps
        }

    @contextmanager
    def run(self, site: Site, log: Path, shares: Shares) -> Iterator[Mapping[str, str]]:
        urls = {
            f"{prefix_of(app) if number else ''}APP_URL": shares[app.name].address.fields["url"]
            for number, app in enumerate(self._apps)
        }
        log.write_bytes(b"")
        with self._slots.borrow() as suffix, ExitStack() as running:
            mounts = self._project.folder / f"app-{os.urandom(4).hex()}"
            running.callback(remove_tree, mounts)
            model = self._definitions(site, shares, urls, suffix, Mounts(site, mounts))
            file = self._project.write(f"apps{suffix}", model)
            for name in model["services"]:
                running.callback(self._stop, name, log)
            self._start(list(model["services"]), file, log)
            for app in self._apps:
                self._connect(app, app.name + suffix, shares[app.name], log)
            yield urls

    def _definitions(
        self, site: Site, shares: Shares, urls: Mapping[str, str], suffix: str, mounts: Mounts
    ) -> Model:
        identity, services = self._project.identity, {}
        for app in self._apps:
            name, original = app.name + suffix, _moved(self._model["services"][app.name], self._top, site.top)
            service = isolate_service(name, original, identity, mounts, self._ports[app.name])
            env = app_environment(app.name, self._services, shares, self._model, self._ports) | dict(urls)
            service["environment"] = {key: value.replace("$", "$$") for key, value in env.items()}
            # Anonymous, so that nothing one container left in a volume, such as old code, reaches the next.
            service["volumes"] = [self._unshared(mount, app.name) for mount in service["volumes"]]
            services[name] = service
        return {"services": services, "volumes": private(mounts.volumes, identity)}

    def _unshared(self, mount: Model, app: str) -> Model:
        others = (definition for name, definition in self._model["services"].items() if name != app)
        shared = {other.get("source") for definition in others for other in definition.get("volumes", [])}
        if mount["type"] == "volume" and mount.get("source") not in shared:
            return {"type": "volume", "target": mount["target"]}
        return mount

    def _start(self, names: list[str], file: Path, log: Path) -> None:
        # Every time, as the tree may be another commit's. An unchanged one comes from the layer cache.
        output = self._project.run("up", "--detach", "--no-deps", "--build", *names, also=[file])
        if not output.ok:
            log.write_text(output.stdout + output.stderr)
            raise app_failed(
                f"the app {', '.join(names)} did not build or start",
                log,
                "Mend it until `docker compose up --build` works from a fresh clone.",
            )

    def _connect(self, app: Service, name: str, share: object, log: Path) -> None:
        project, own = self._project, self._ports[app.name]
        state, ready = project.state(name), app.options.get("ready")
        failure: str | None = "exited before it was ready"
        if state and own[0] in state.ports:
            seconds = app.options.get("timeout", START_SECONDS)
            readiness = Readiness(ready, state.ports[own[0]], (project.engine.host,), proxied=True)
            failure = readiness.wait(lambda: project.running(name), seconds)
            if not failure and not ready:
                try:
                    project.wait_for_health(name, seconds)
                except BrokenEnvironment:
                    failure = "did not pass its health check"
        if failure or not state:
            self._stop(name, log)
            raise app_failed(f"the app {app.name} {failure}", log, f"Make it serve on 0.0.0.0:{own[0]}.")
        assert isinstance(share, Ports)
        for port, relay in share.relays.items():
            relay.target = project.engine.host, state.ports[port]

    def _stop(self, name: str, log: Path) -> None:
        with interrupts.held(), suppress(BrokenEnvironment), log.open("ab") as file:
            file.write(self._project.engine.logs(self._project.state(name)))
            self._project.remove(name)


def _moved(definition: Model, old: Path, new: Path) -> Model:
    """The same service in another checkout, such as the baseline's."""
    before, after = (json.dumps(str(top).replace("$", "$$"))[:-1] for top in (old, new))
    text = json.dumps(definition).replace(f"{before}/", f"{after}/").replace(f'{before}"', f'{after}"')
    moved: Model = json.loads(text)
    return moved


def _refuse_ready_made(name: str, source: Source, site: Site) -> None:
    definition = source.model["services"][name]
    binds = [source_of(mount) for mount in definition.get("volumes", []) if mount["type"] == "bind"]
    if "build" not in definition and not any(path.is_relative_to(site.top) for path in binds):
        raise BadRequest(
            f"the app {name} has no `build`, and mounts none of the project",
            why="A ready-made image is not the commit being judged.",
            fix=f"Give {name} a `build:` section.",
            file=source.file,
        )
