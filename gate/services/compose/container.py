"""One running container, as a kind of service sees it."""

from collections.abc import Callable, Mapping, Sequence

from gate.services.compose.cli import Model
from gate.services.compose.project import ComposeProject
from gate.services.kinds.kind import ContainerSettings
from gate.system.errors import BrokenEnvironment


class RunningContainer:
    def __init__(
        self,
        project: ComposeProject,
        name: str,
        own_ports: Sequence[int],
        settings: ContainerSettings,
        seconds: float,
        blind_spot: str,
    ) -> None:
        self._project = project
        self.name, self.host, self.own_ports = name, project.engine.host, own_ports
        self.settings, self.seconds, self.blind_spot = settings, seconds, blind_spot
        self.published: Mapping[int, int] = project.ports(name, own_ports)

    def running(self) -> bool:
        return self._project.running(self.name)

    def wait(self, ready: Callable[[], object], waiting_for: str) -> None:
        self._project.wait(self.name, ready, self.seconds, waiting_for)

    def failure(self, reason: str) -> BrokenEnvironment:
        return self._project.failure(self.name, reason)

    def twin(self, number: int) -> "RunningContainer":
        if number == 1:
            return self
        project, name = self._project, f"{self.name}-gate{number}"
        project.up(project.write(name, {name: _twin(project.model["services"][self.name])}), [name])
        project.watch(name)
        return RunningContainer(project, name, self.own_ports, self.settings, self.seconds, self.blind_spot)


def _twin(definition: Model) -> Model:
    """With none of the original's network names, and none of its volumes, where its data may lie."""
    twin = {key: value for key, value in definition.items() if key != "hostname"}
    twin["volumes"] = [
        {"type": "volume", "target": mount["target"]} if mount["type"] == "volume" else mount
        for mount in definition["volumes"]
    ]
    if "networks" in twin:
        twin["networks"] = dict.fromkeys(twin["networks"])
    return twin
