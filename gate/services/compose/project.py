"""A run's own Compose project: starting its containers, and knowing whether they live."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from gate.services.compose.cli import Compose, Model
from gate.services.compose.engine import Engine, State, answering
from gate.services.compose.isolate import Identity
from gate.services.net import wait_until
from gate.services.programs import Output
from gate.services.shares import died, would_not_start
from gate.system.errors import BrokenEnvironment

# It may have to pull or build images.
_UP_SECONDS = 30 * 60
_PROGRESS = re.compile(r"^ *(Network|Volume|Container) \S+ +(Creat|Start)(ing|ed) *\n", re.MULTILINE)


class ComposeProject:
    def __init__(
        self, compose: Compose, engine: Engine, identity: Identity, folder: Path, env: Mapping[str, str]
    ) -> None:
        self.engine = engine
        self.identity = identity
        self.folder = folder
        self.model: Model = {}
        self._compose = compose
        self._env = env
        self._watched: dict[str, State] = {}

    def write(self, name: str, services: Model | None = None) -> Path:
        """The model, with `services` added or replaced. Compose's own merging would append to their lists."""
        path = self.folder / f"{name}.json"
        # It holds the passwords.
        path.touch(0o600)
        path.write_text(
            json.dumps(self.model | {"services": self.model["services"] | (services or {})}, indent=2)
        )
        return path

    def try_up(self, file: Path, names: Sequence[str]) -> Output:
        """Builds every time, as the tree may be another commit's. The layer cache makes that cheap."""
        arguments = ("up", "--detach", "--no-deps", "--build", "--quiet-pull", *names)
        output = self._compose.run(
            self.identity.project, [file], *arguments, env=self._env, timeout=_UP_SECONDS
        )
        return output._replace(stderr=_PROGRESS.sub("", output.stderr))

    def up(self, file: Path, names: Sequence[str]) -> None:
        if not (output := self.try_up(file, names)).ok:
            failed = ", ".join([name for name in names if not self.running(name)] or names)
            fix = "Mend what Compose reports. Where images cannot be pulled, try GATE_BACKEND=native."
            raise would_not_start(failed, "`docker compose up` failed", output.tail, fix)

    def state(self, name: str) -> State | None:
        return self.engine.state(self.identity.project, name)

    def running(self, name: str) -> bool:
        return bool((state := self.state(name)) and state.running)

    def ports(self, name: str, needed: Sequence[int]) -> dict[int, int]:
        state = self.state(name)
        if not state or not state.running or not set(needed) <= set(state.ports):
            raise self.failure(name, "its ports were not published")
        return state.ports

    def wait(self, name: str, ready: Callable[[], object], seconds: float, waiting_for: str) -> None:
        if not wait_until(lambda: not self.running(name) or ready(), seconds) or not self.running(name):
            raise self.failure(name, f"no {waiting_for} within {seconds:g} s")

    def wait_for_health(self, name: str, seconds: float) -> None:
        """With no health check there is nothing to wait for."""

        def health() -> str | None:
            return state.health if (state := self.state(name)) else None

        if health():
            self.wait(name, lambda: health() != "starting", seconds, "passing health check")
            if health() == "unhealthy":
                raise self.failure(name, "its health check fails")
        elif (state := self.state(name)) and state.exit_code:
            raise self.failure(name, "it exited")

    def wait_for_exit(self, name: str, seconds: float) -> None:
        wait_until(lambda: not self.running(name), seconds)
        if not (state := self.state(name)) or state.running or state.exit_code:
            raise self.failure(
                name, f"it had not finished after {seconds:g} s (if it never does, set `once: false`)"
            )

    def failure(self, name: str, reason: str) -> BrokenEnvironment:
        """If it has exited, that is the reason."""
        state = self.state(name)
        return would_not_start(
            name, reason if state and state.running else _end_of(state), self.engine.tail(state)
        )

    def watch(self, name: str) -> None:
        if state := self.state(name):
            self._watched[name] = state

    def remove(self, name: str) -> None:
        if state := self.state(name):
            with answering():
                self.engine.api.remove_container(state.id, v=True, force=True)

    def ensure_alive(self) -> None:
        for name, before in list(self._watched.items()):
            now = self.state(name)
            # With no port, it may be a job that nothing marked as running once.
            if now and not now.running and not now.exit_code and not before.ports:
                continue
            if not now or not now.running:
                raise died(name, _end_of(now), self.engine.tail(now))
            if (now.id, now.ports) != (before.id, before.ports):
                raise died(name, "it was restarted on other ports", self.engine.tail(now))


def _end_of(state: State | None) -> str:
    return f"its container exited with code {state.exit_code}" if state else "its container is gone"
