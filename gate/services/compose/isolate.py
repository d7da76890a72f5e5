"""A compose model in which nothing is shared with the developer's stack or with another run.

A project name of its own is not enough: fixed ports, `container_name`, explicit volume and network
names, image tags and bind mounts all mean the same thing under every project name.
"""

from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from gate.services.compose.cli import Model
from gate.services.compose.health import quickened
from gate.services.compose.mounts import Mounts, holds_database, source_of
from gate.services.net import LOOPBACK
from gate.system.errors import BrokenEnvironment

Definition = dict[str, Any]

ON_DEMAND = "gate-on-demand"
"""The profile of what a bare `docker compose up` must leave alone."""

_DROPPED = (
    *("container_name", "depends_on", "develop", "external_links", "label_file", "links"),
    *("logging", "mac_address", "profiles", "scale"),
)


class Identity(NamedTuple):
    project: str
    labels: Mapping[str, str]
    host: str
    """Where the engine's published ports are reached."""


def refuse_shared(model: Model, names: Iterable[str], file: str) -> None:
    for name in names:
        if found := _shared_by(model["services"][name], model.get("volumes") or {}):
            raise BrokenEnvironment(
                f"the service {name} cannot be isolated: it uses {found}",
                why="That is shared with your own stack, and the gate never touches your containers or data.",
                fix="Remove it, or commit a compose file without it and name that in gate.yaml:"
                " compose: [compose.gate.yaml]",
                file=file,
            )


def isolate_service(
    name: str, original: Mapping[str, Any], identity: Identity, mounts: Mounts, ports: Collection[int] = ()
) -> Definition:
    service = {key: deepcopy(value) for key, value in original.items() if key not in _DROPPED}
    # The project's own labels would have a proxy such as Traefik send the developer's requests here.
    service["labels"] = {key: value.replace("$", "$$") for key, value in identity.labels.items()}
    service["restart"] = "no"
    for key in ("replicas", "restart_policy"):
        service.get("deploy", {}).pop(key, None)
    # One with no value would be taken from whoever runs `up`, and so differ between the gate and a check.
    service["environment"] = {k: v for k, v in (service.get("environment") or {}).items() if v is not None}
    if "healthcheck" in service:
        service["healthcheck"] = quickened(service["healthcheck"])
    if "build" in service:
        service["image"] = f"{identity.project}-{name.lower()}"
        service.pop("pull_policy", None)
        for key in ("tags", "cache_to"):
            service["build"].pop(key, None)
    if "network_mode" not in service:
        service["networks"] = _networks(name, original)
    service["ports"] = _ports(original, ports, identity.host)
    service["volumes"] = [
        mounts.replace(
            mount, is_data=holds_database(mount, service["environment"]), user=service.get("user", "")
        )
        if mount["type"] == "bind"
        else mount
        for mount in service.get("volumes", [])
    ]
    return service


def isolate(
    model: Model,
    names: Iterable[str],
    identity: Identity,
    mounts: Mounts,
    ports: Mapping[str, Collection[int]],
) -> Model:
    def writes(name: str) -> bool:
        volumes = model["services"][name].get("volumes", [])
        return any(mount["type"] == "bind" and not mount.get("read_only") for mount in volumes)

    services = {
        name: isolate_service(name, model["services"][name], identity, mounts, ports.get(name, ()))
        for name in sorted(names, key=writes, reverse=True)
    }
    return {
        "services": services,
        "networks": _private(["default", *model.get("networks", ())], identity),
        "volumes": {
            name: volume | mounts.volumes.get(name, {})
            for name, volume in _private([*model.get("volumes", ()), *mounts.volumes], identity).items()
        },
        **{key: model[key] for key in ("configs", "secrets") if key in model},
    }


def _private(names: Iterable[str], identity: Identity) -> Model:
    """Volumes or networks with no name, driver or address range of their own."""
    labels = {key: value.replace("$", "$$") for key, value in identity.labels.items()}
    return {name: {"labels": labels} for name in names}


def tcp_ports(service: Mapping[str, Any]) -> list[int]:
    return [port["target"] for port in service.get("ports", []) if port.get("protocol", "tcp") == "tcp"]


def host_names(name: str, service: Mapping[str, Any]) -> set[str]:
    """Every name by which other containers reach it."""
    aliases = {alias for network in _networks(name, service).values() for alias in network["aliases"]}
    return {name, *aliases, *filter(None, [service.get("hostname")])}


def _networks(name: str, service: Mapping[str, Any]) -> Model:
    # Other services may reach it by its container's name.
    former = [service["container_name"]] if "container_name" in service else []
    networks = service.get("networks") or {"default": None}
    return {key: {"aliases": [*(value or {}).get("aliases", []), *former]} for key, value in networks.items()}


def _ports(service: Mapping[str, Any], needed: Collection[int], host: str) -> list[Model]:
    ports = {(port["target"], port.get("protocol", "tcp")) for port in service.get("ports", [])}
    where = {"host_ip": LOOPBACK} if host == LOOPBACK else {}
    ports |= {(port, "tcp") for port in needed}
    return [{"target": target, "protocol": protocol, **where} for target, protocol in sorted(ports)]


def _shared_by(service: Mapping[str, Any], volumes: Mapping[str, Any]) -> str | None:
    for mount in service.get("volumes", []):
        if mount["type"] == "volume" and (volumes.get(mount.get("source")) or {}).get("external"):
            return f"the external volume {mount['source']}"
        if mount["type"] == "bind" and (
            source_of(mount).is_socket() or mount["source"].endswith("docker.sock")
        ):
            return f"the socket {mount['source']}"
    if service.get("network_mode") == "host":
        return "`network_mode: host`"
    for key in ("network_mode", "pid", "ipc", "volumes_from"):
        for value in service[key] if isinstance(service.get(key), list) else [service.get(key, "")]:
            if value.startswith("container:"):
                return f"`{key}: {value}`"
    return None


def is_shared(model: Model, name: str) -> bool:
    return _shared_by(model["services"][name], model.get("volumes") or {}) is not None
