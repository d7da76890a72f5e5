"""The Docker engine: finding it, and looking at a run's containers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import docker
from docker.errors import DockerException

from gate.services.net import LOOPBACK, wait_until
from gate.system.errors import BrokenEnvironment
from gate.system.log import last_lines, plain_text

PROJECT_LABEL = "com.docker.compose.project"
SERVICE_LABEL = "com.docker.compose.service"
ENGINE_ERRORS = (DockerException, OSError)


class State(NamedTuple):
    id: str
    running: bool
    exit_code: int
    health: str | None
    health_check: list[str]
    """Its command, if it has one."""
    ports: dict[int, int]
    """The container's TCP ports, to where they are published."""
    env: dict[str, str]
    """The image's variables too."""


class Engine:
    def __init__(self, client: docker.DockerClient) -> None:
        self.api: Any = client.api
        self.close = client.close
        address = urlsplit(self.api.base_url)
        local = address.scheme == "http+docker" or address.hostname in ("localhost", LOOPBACK)
        self.host = LOOPBACK if local else str(address.hostname)
        """Where published ports are reached: elsewhere with Docker-in-Docker."""

    def state(self, project: str, service: str) -> State | None:
        labels = [
            f"{PROJECT_LABEL}={project}",
            f"{SERVICE_LABEL}={service}",
            "com.docker.compose.oneoff=False",
        ]
        with answering():
            for container in self.api.containers(all=True, filters={"label": labels}):
                try:
                    return _state(self.api.inspect_container(container["Id"]))
                except docker.errors.NotFound:
                    pass
        return None

    def passes(self, state: State, seconds: float) -> bool:
        """Runs the container's health check once."""
        try:
            check = self.api.exec_create(state.id, state.health_check)
            self.api.exec_start(check, detach=True)
            wait_until(lambda: self.api.exec_inspect(check)["ExitCode"] is not None, seconds)
            return bool(self.api.exec_inspect(check)["ExitCode"] == 0)
        except ENGINE_ERRORS:
            return False

    def logs(self, state: State | None, lines: int = 2000) -> bytes:
        try:
            return bytes(self.api.logs(state.id, tail=lines)) if state else b""
        except ENGINE_ERRORS:
            return b""

    def tail(self, state: State | None) -> str:
        return last_lines(plain_text(self.logs(state, 50)))


def connect() -> Engine:
    """The engine that the `docker` command uses: DOCKER_HOST, or else the current context."""
    try:
        client = docker.from_env(timeout=10, use_ssh_client=True)
    except (*ENGINE_ERRORS, ValueError) as error:
        denied = "Permission denied" in str(error)
        raise BrokenEnvironment(
            "this user may not use the Docker engine" if denied else "no Docker engine answers",
            why="The compose backend runs the services in containers.",
            fix="Start Docker"
            + (", or correct DOCKER_HOST" if os.environ.get("DOCKER_HOST") else "")
            + ": `docker version` must work. Or use local servers: GATE_BACKEND=native.",
        ) from None
    client.api.timeout = 60
    return Engine(client)


@contextmanager
def answering() -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        raise BrokenEnvironment(
            f"the Docker engine stopped answering: {error}",
            why="Without its services there is no verdict on the work.",
            fix="Start Docker, then run again.",
        ) from None


def _state(details: dict[str, Any]) -> State:
    status, published = details["State"], details["NetworkSettings"]["Ports"] or {}
    ports = {
        int(port[:-4]): int(to[0]["HostPort"])
        for port, to in published.items()
        if to and port.endswith("/tcp")
    }
    env = dict(pair.partition("=")[::2] for pair in details["Config"].get("Env") or ())
    health = (status.get("Health") or {}).get("Status")
    return State(
        details["Id"], status["Running"], status["ExitCode"], health, _check(details["Config"]), ports, env
    )


def _check(config: dict[str, Any]) -> list[str]:
    form, *command = (config.get("Healthcheck") or {}).get("Test") or ["NONE"]
    return [*(config.get("Shell") or ["/bin/sh", "-c"]), *command] if form == "CMD-SHELL" else command
