"""Mail without Docker: `mailpit` where it is installed, else the built-in server."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gate.project.config import Service
from gate.services.kinds.mail.mailbox import API_PORT, SMTP_PORT, Mailbox, MailServer
from gate.services.net import LOOPBACK, START_SECONDS, free_port, request, smtp_greets, wait_until
from gate.services.pool import Pool
from gate.services.programs import daemon
from gate.services.shares import would_not_start
from gate.system.log import tail_of
from gate.system.scratch import RunFolder

_FLAGS = (
    "--disable-version-check",
    "--smtp-disable-rdns",
    "--smtp-auth-accept-any",
    "--smtp-auth-allow-insecure",
)


@contextmanager
def local_mail(service: Service, run: RunFolder) -> Iterator[MailServer]:
    program = shutil.which("mailpit")
    own_ports = service.options.get("port", SMTP_PORT), service.options.get("api_port", API_PORT)
    with ExitStack() as started:

        def start(_number: int) -> Mailbox:
            if program:
                smtp, api = started.enter_context(mailpit(program, service.name, run))
            else:
                from gate.services.kinds.mail.builtin import builtin_server

                smtp, api = started.enter_context(builtin_server())
            return Mailbox(service.name, LOOPBACK, smtp, f"http://{LOOPBACK}:{api}", own_ports=own_ports)

        pool = Pool(start)
        yield MailServer(pool.borrow, lambda: pool.items)


@contextmanager
def mailpit(program: str, service: str, run: RunFolder) -> Iterator[tuple[int, int]]:
    """Yields the SMTP port and the API's."""
    smtp, api = free_port(), free_port()
    argv = [program, "--smtp", f"{LOOPBACK}:{smtp}", "--listen", f"{LOOPBACK}:{api}", *_FLAGS]
    with daemon(service, [*argv, "--database", str(run.folder / f"mailpit-{smtp}.db")], run) as process:

        def ready() -> bool:
            return smtp_greets(LOOPBACK, smtp) and request("GET", f"http://{LOOPBACK}:{api}/readyz")[0] == 200

        if not wait_until(lambda: ready() or not process.running, START_SECONDS) or not process.running:
            raise would_not_start(service, f"{program} did not come up", tail_of(process.log))
        yield smtp, api
