"""`kind: mail`: a server that delivers to nobody, with a whole mailbox for each world."""

import re
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gate.project.config import Service
from gate.services.kinds.init_scripts import InitScripts
from gate.services.kinds.kind import (
    EXTERNAL_SECONDS,
    Container,
    ContainerSettings,
    Kind,
    Signs,
    Startup,
    port_in,
)
from gate.services.kinds.mail.local import local_mail
from gate.services.kinds.mail.mailbox import API_PORT, SMTP_PORT, Mailbox, MailServer, mail_address
from gate.services.net import CLOSED_PORT, LOOPBACK, passwords_in, request, smtp_greets, url_host, wait_until
from gate.services.pool import Pool
from gate.services.shares import Address, Server, would_not_start

_API_SECONDS = 5


class Mail(Kind):
    title = "Mailpit"
    placeholders = ("host", "port", "url")
    main_variables = ("SMTP_HOST", "SMTP_PORT")
    further_variables = ("MAIL_API_URL",)
    owned_variables = re.compile(r"MAIL_API_URL|SMTP_(HOST|SERVER|PORT|URL|URI|USER|USERNAME|PASS|PASSWORD)")
    signs = (
        Signs(
            r"smtps?|submission", (SMTP_PORT, 2525, 25, 465, 587), r"e?mail|mailer|mailpit|mailhog|maildev"
        ),
        Signs(
            r"mailpit|mailhog|maildev|mailcatcher",
            (API_PORT, 1080),
            r"inbox|mailbox|e?mail|smtp",
            speaks_http=True,
        ),
    )
    install = "install Mailpit, for its whole API and web page: https://mailpit.axllent.org/docs/install/"

    def find_program(self) -> Path | None:
        return Path(path) if (path := shutil.which("mailpit")) else None

    def runs_natively(self) -> bool:
        """The built-in server stands in for Mailpit."""
        return True

    def start_natively(self, service: Service, scripts: InitScripts, startup: Startup) -> Server:
        return startup.cleanup.enter_context(local_mail(service, startup.run))

    def attach_external(self, service: Service, env: Mapping[str, str], startup: Startup) -> Server:
        host, port, backend = env["SMTP_HOST"], env["SMTP_PORT"], startup.backend
        seconds = service.options.get("timeout", EXTERNAL_SECONDS)
        if (
            not port.isdecimal()
            or int(port) > 65535
            or not wait_until(lambda: smtp_greets(host, int(port)), seconds)
        ):
            fix = "Start the server that SMTP_HOST and SMTP_PORT name."
            raise would_not_start(service.name, f"no SMTP greeting from {host}:{port}", fix=fix)
        login = {name: value for name, value in env.items() if name.startswith(("SMTP_USER", "SMTP_PASS"))}
        box = Mailbox(
            service.name, host, int(port), env.get("MAIL_API_URL"), extra=login, spare_existing=True
        )
        backend.secrets |= passwords_in([env.get("MAIL_API_URL", "")])
        backend.secrets |= {value for name, value in login.items() if name.startswith("SMTP_PASS")}
        backend.notes += box.notes
        if startup.jobs > 1:
            backend.notes.append(f"{service.name} is one external mailbox, so features take turns with it.")
        turn = threading.RLock()

        @contextmanager
        def borrow() -> Iterator[Mailbox]:
            with turn:
                yield box

        return MailServer(borrow, lambda: [box])

    def closed_address(self) -> Address:
        ports = dict.fromkeys((SMTP_PORT, API_PORT), int(CLOSED_PORT))
        return mail_address(LOOPBACK, int(CLOSED_PORT), f"http://{LOOPBACK}:{CLOSED_PORT}", ports)

    def own_ports(self, service: Service, settings: ContainerSettings) -> list[int]:
        told = settings.variable("MP_SMTP_BIND_ADDR", "MH_SMTP_BIND_ADDR", "MAILDEV_SMTP_PORT")
        smtp = port_in(told or settings.option("--smtp", "--smtp-port"))
        told = settings.variable("MP_UI_BIND_ADDR", "MH_API_BIND_ADDR", "MAILDEV_WEB_PORT")
        api = port_in(told or settings.option("--listen", "--web", "--http-port"))
        smtp = smtp or next(
            (port for port in (SMTP_PORT, 25, 2525, 587) if port in settings.ports), SMTP_PORT
        )
        usual = 1080 if re.search("maildev|mailcatcher", settings.image) else API_PORT
        api = api or next((port for port in (API_PORT, 1080, 80) if port in settings.ports), usual)
        return [smtp, service.options.get("api_port", api)]

    def container_variables(self, settings: ContainerSettings) -> dict[str, str]:
        # Either look-up can stall for seconds on a machine that is offline.
        return {"MP_DISABLE_VERSION_CHECK": "true", "MP_SMTP_DISABLE_RDNS": "true"}

    def attach_container(self, service: Service, container: Container, startup: Startup) -> Server:
        """A world that opens while the first mailbox is taken gets a twin of the container."""
        pool = Pool(lambda number: _mailbox_in(container.twin(number), service))
        with pool.borrow() as first:
            startup.backend.notes += first.notes
        return MailServer(pool.borrow, lambda: pool.items, container.blind_spot)


def _mailbox_in(container: Container, service: Service) -> Mailbox:
    own, settings = container.own_ports, container.settings
    smtp, web = (container.published[port] for port in own[:2])
    container.wait(lambda: smtp_greets(container.host, smtp), f"SMTP greeting on port {own[0]}")
    prefix = settings.option("--webroot", "-ui-web-path", "--base-pathname", "--http-path")
    prefix = prefix or settings.variable("MP_WEBROOT", "MH_UI_WEB_PATH", "MAILDEV_BASE_PATHNAME")
    api = f"http://{url_host(container.host)}:{web}/{prefix.strip('/')}"
    has_api = wait_until(lambda: request("GET", api)[0], _API_SECONDS)
    return Mailbox(
        service.name,
        container.host,
        smtp,
        api if has_api else None,
        login=_web_login(settings),
        own_ports=(own[0], own[1]),
        container=container.name,
        published=container.published,
    )


def _web_login(settings: ContainerSettings) -> str:
    """As `user:password`. One that is stored as a hash cannot be used."""
    if user := settings.option("--web-user") or settings.variable("MAILDEV_WEB_USER"):
        return f"{user}:{settings.option('--web-pass') or settings.variable('MAILDEV_WEB_PASS')}"
    logins = settings.read(settings.option("--ui-auth-file")) or settings.variable("MP_UI_AUTH")
    return next(iter(logins.split()), "")
