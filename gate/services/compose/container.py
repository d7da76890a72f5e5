"""Mail in containers. A world that opens while the first mailbox is taken gets a twin of that service."""

from collections.abc import Sequence

from gate.services.compose.cli import Model
from gate.services.compose.project import ComposeProject
from gate.services.kinds.mail.mailbox import Mailbox, MailServer
from gate.services.net import request, smtp_greets, wait_until
from gate.services.pool import Pool
from gate.services.variables import url_host

QUIET_MAILPIT = {"MP_DISABLE_VERSION_CHECK": "true", "MP_SMTP_DISABLE_RDNS": "true"}
"""Either look-up can stall for seconds on a machine that is offline."""

_API_SECONDS = 5


def container_mail(
    service: str, own: Sequence[int], project: ComposeProject, seconds: float, blind_spot: str
) -> tuple[MailServer, list[str]]:
    host = project.engine.host

    def start(number: int) -> Mailbox:
        name = service if number == 1 else f"{service}-gate{number}"
        if number > 1:
            project.up(project.write(name, {name: _twin(project.model["services"][service])}), [name])
        ports = project.ports(name, own)
        project.wait(
            name, lambda: smtp_greets(host, ports[own[0]]), seconds, f"SMTP greeting on port {own[0]}"
        )
        project.watch(name)
        api = f"http://{url_host(host)}:{ports[own[1]]}"
        has_api = wait_until(lambda: request("GET", api)[0], _API_SECONDS)
        return Mailbox(
            service,
            host,
            ports[own[0]],
            api if has_api else None,
            own_ports=(own[0], own[1]),
            container=name,
            published=ports,
        )

    pool = Pool(start)
    with pool.borrow() as first:
        return MailServer(pool.borrow, lambda: pool.items, blind_spot), first.notes


def _twin(definition: Model) -> Model:
    """With none of the original's network names, and none of its volumes, where its mail may lie."""
    twin = {key: value for key, value in definition.items() if key != "hostname"}
    twin["volumes"] = [
        {"type": "volume", "target": mount["target"]} if mount["type"] == "volume" else mount
        for mount in definition["volumes"]
    ]
    if "networks" in twin:
        twin["networks"] = dict.fromkeys(twin["networks"])
    return twin
