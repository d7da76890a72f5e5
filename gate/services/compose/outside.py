"""Addresses in a container's settings that lead out of the run's stack, such as to `host.docker.internal`."""

from collections.abc import Mapping, Sequence

from gate.project.config import Config
from gate.services.addresses.notation import Destination
from gate.services.addresses.recognise import Listener, Recogniser, is_local
from gate.services.addresses.settings import settings_of
from gate.services.compose.cli import Model
from gate.services.compose.isolate import host_names
from gate.services.compose.secrets import environment_of
from gate.services.compose.settings import settings_of_container
from gate.services.kinds.registry import KINDS
from gate.services.net import CLOSED_PORT, LOOPBACK


def keep_within_stack(model: Model, config: Config, ports: Mapping[str, Sequence[int]]) -> None:
    """An app's are pointed at the stack's own services. Any other container's lead to a closed port."""
    definitions = model["services"]
    inside = [host for name, definition in definitions.items() for host in host_names(name, definition)]
    recogniser = Recogniser(config.services, inside)
    apps = {service.name for service in config.services if service.kind == "app"}

    def in_stack(listener: Listener) -> Destination:
        name, kind = listener.service.name, KINDS.get(listener.service.kind)
        if not kind:
            return Destination(name, str(listener.signs.ports[0]))
        login = kind.credentials(settings_of_container(definitions[name], model))
        return Destination(name, str(ports[name][kind.signs.index(listener.signs)]), *login or ())

    for name, definition in definitions.items():
        env = {
            key: value
            for key, value in environment_of(definition).items()
            if key not in config.keep_addresses
        }
        for mention in recogniser.mentions(settings_of(env)):
            # In a container, loopback is the container itself.
            if mention.endpoint.host.endswith(".internal") or not is_local(mention.endpoint.host):
                value = mention.pointed_at(
                    in_stack if name in apps else lambda _: Destination(LOOPBACK, CLOSED_PORT)
                )
                definition["environment"][mention.setting.name] = value.replace("$", "$$")
