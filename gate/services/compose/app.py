"""Services of `kind: app`: built from the tree being judged, in a new container for each feature."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from functools import partial
from pathlib import Path

from gate.project.config import Config, Service
from gate.services.app import Readiness, app_failed
from gate.services.compose.app_environment import app_environment, redirect_host
from gate.services.compose.cli import Model
from gate.services.compose.health import dormant, patience
from gate.services.compose.isolate import host_names, isolate_service
from gate.services.compose.mounts import Mounts, source_of
from gate.services.compose.project import ComposeProject
from gate.services.compose.source import ComposeSource
from gate.services.kinds.other import Ports, Relayed
from gate.services.net import START_SECONDS, wait_until
from gate.services.pool import Pool
from gate.services.shares import Server, Shares
from gate.services.variables import prefix_of
from gate.system import interrupts
from gate.system.errors import BadRequest, BrokenEnvironment
from gate.system.scratch import remove_tree
from gate.system.workdir import Workdir


class ContainerApps:
    def __init__(
        self,
        config: Config,
        workdir: Workdir,
        source: ComposeSource,
        project: ComposeProject,
        ports: Mapping[str, Sequence[int]],
        copies: Path,
    ) -> None:
        self._services = config.services
        self._apps = [service for service in config.services if service.kind == "app"]
        self._top = workdir.top
        self._model = source.model
        self._project = project
        self._ports = ports
        self._copies = copies
        self._slots = Pool(lambda number: "" if number == 1 else f"-gate{number}")
        for app in self._apps:
            _refuse_ready_made(app.name, source, workdir)
        # Their ports exist before the containers do, so an app can be told its own address.
        self.servers: dict[str, Server] = {
            app.name: Relayed(app.name, dict.fromkeys(ports[app.name])) for app in self._apps
        }

    @contextmanager
    def run(self, workdir: Workdir, log: Path, shares: Shares) -> Iterator[Mapping[str, str]]:
        serving = [app for app in self._apps if self._ports[app.name]]
        urls = {
            f"{prefix_of(app) if number else ''}APP_URL": shares[app.name].address.fields["url"]
            for number, app in enumerate(serving)
        }
        log.write_bytes(b"")
        with self._slots.borrow() as suffix, ExitStack() as running:
            folder = self._copies / f"app-{os.urandom(4).hex()}"
            running.callback(remove_tree, folder)
            mounts = Mounts(workdir, folder)
            services = {
                app.name + suffix: self._definition(app.name, suffix, workdir, mounts, shares, urls)
                for app in self._apps
            }
            for name in services:
                running.callback(self._stop, name, log)
            self._start(list(services), self._project.write(f"apps{suffix}", services), log)
            for app in self._apps:
                self._connect(app, app.name + suffix, shares[app.name], log)
            yield urls

    def _definition(
        self, app: str, suffix: str, workdir: Workdir, mounts: Mounts, shares: Shares, urls: Mapping[str, str]
    ) -> Model:
        original = _moved(self._model["services"][app], self._top, workdir.top)
        service = isolate_service(app + suffix, original, self._project.identity, mounts, self._ports[app])
        service["healthcheck"] = dormant(service.get("healthcheck"))
        env = app_environment(app, self._services, shares, self._model, self._ports) | dict(urls)
        if suffix:
            # Its aliases, and those of the apps it calls, belong to the first world's containers.
            service["networks"] = dict.fromkeys(service.get("networks", ()))
            for other in self._apps:
                hosts = host_names(other.name, self._model["services"][other.name])
                env |= redirect_host(env, hosts, other.name + suffix)
        service["environment"] = {key: value.replace("$", "$$") for key, value in env.items()}
        # Anonymous, so that nothing one container left in a volume, such as old code, reaches the next.
        service["volumes"] = [self._unshared(mount, app) for mount in service["volumes"]]
        return service

    def _unshared(self, mount: Model, app: str) -> Model:
        others = (definition for name, definition in self._model["services"].items() if name != app)
        shared = {other.get("source") for definition in others for other in definition.get("volumes", [])}
        is_owned = (
            mount.get("volume", {}).get("nocopy") and mount.get("source") in self._project.model["volumes"]
        )
        if mount["type"] == "volume" and mount.get("source") not in shared and not is_owned:
            return {"type": "volume", "target": mount["target"]}
        return mount

    def _start(self, names: list[str], file: Path, log: Path) -> None:
        output = self._project.try_up(file, names)
        if not output.ok:
            log.write_text(output.stdout + output.stderr)
            raise app_failed(
                f"the app {', '.join(names)} did not build or start",
                log,
                "Mend it until `docker compose up --build` works from a fresh clone.",
            )

    def _connect(self, app: Service, name: str, share: object, log: Path) -> None:
        own, state = self._ports[app.name], self._project.state(name)
        published = state.ports if state else {}
        if failure := self._wait(app, name, published):
            self._stop(name, log)
            fix = f"Make it serve on 0.0.0.0:{own[0]}." if own else "Mend what its log complains of."
            raise app_failed(f"the app {app.name} {failure}", log, fix)
        assert isinstance(share, Ports)
        for port, relay in share.relays.items():
            relay.target = self._project.engine.host, published[port]

    def _wait(self, app: Service, name: str, published: Mapping[int, int]) -> str | None:
        """Returns what went wrong. A worker has no port, and is ready once it runs."""
        project, own, ready = self._project, self._ports[app.name], app.options.get("ready")
        allowed = patience(self._model["services"][app.name].get("healthcheck"))
        seconds = app.options.get("timeout", max(START_SECONDS, allowed))
        if not project.running(name) or not set(own) <= set(published):
            return "exited before it was ready"
        if own:
            readiness = Readiness(ready, published[own[0]], (project.engine.host,), proxied=True)
            if (failure := readiness.wait(lambda: project.running(name), seconds)) or ready:
                return failure
        state = project.state(name)
        if state and state.health_check:
            passes = partial(project.engine.passes, state, seconds)
            if not wait_until(lambda: not project.running(name) or passes(), seconds):
                return f"did not pass its health check within {seconds:g} s"
        return None if project.running(name) else "exited before it was ready"

    def _stop(self, name: str, log: Path) -> None:
        with interrupts.held(), suppress(BrokenEnvironment), log.open("ab") as file:
            file.write(self._project.engine.logs(self._project.state(name)))
            self._project.remove(name)


def _moved(definition: Model, old: Path, new: Path) -> Model:
    """The same service in another checkout, such as the baseline's."""
    moved = deepcopy(definition)
    places = [(mount, "source") for mount in moved.get("volumes", []) if mount["type"] == "bind"]
    for holder, key in [*places, (moved.get("build", {}), "context")]:
        if (path := Path(holder.get(key, "").replace("$$", "$"))).is_relative_to(old):
            holder[key] = str(new / path.relative_to(old)).replace("$", "$$")
    return moved


def _refuse_ready_made(name: str, source: ComposeSource, workdir: Workdir) -> None:
    definition = source.model["services"][name]
    binds = [source_of(mount) for mount in definition.get("volumes", []) if mount["type"] == "bind"]
    if "build" not in definition and not any(path.is_relative_to(workdir.top) for path in binds):
        raise BadRequest(
            f"the app {name} has no `build`, and mounts none of the project",
            why="A ready-made image is not the commit being judged.",
            fix=f"Give {name} a `build:` section.",
            file=source.file,
        )
