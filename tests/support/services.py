"""Real services for tests: what the machine has, stacks opened directly, and small clients."""

import json
import os
import smtplib
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from textwrap import dedent
from urllib.request import ProxyHandler, Request, build_opener

import psycopg

from gate.project.config import Config, Service
from gate.services.kinds.postgres.binaries import find_postgres
from gate.services.lifecycle import open_stack
from gate.system.scratch import new_run
from gate.system.workdir import Workdir
from tests.support.needs import need

POSTGRES_IMAGE = os.environ.get("POSTGRES_IMAGE", "postgres:17.6-alpine")
MAILPIT_IMAGE = os.environ.get("MAILPIT_IMAGE", "axllent/mailpit:v1.30.1")
DB = Service("db", "postgres", {}, {})
MAIL = Service("mail", "mail", {}, {})

PASSWORD = "p@ss/w:rd$1 %41"
COMPOSE_FILE = f"""
services:
  db:
    image: {POSTGRES_IMAGE}
    environment: {{POSTGRES_USER: shop, POSTGRES_PASSWORD: "{PASSWORD.replace("$", "$$")}"}}
  mail:
    image: {MAILPIT_IMAGE}
"""


def docker(*arguments, **options):
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@cache
def _has_engine():
    try:
        return bool(docker("version") and docker("compose", "version"))
    except (AssertionError, OSError):
        return False


def need_backend(backend):
    if backend == "compose":
        need(_has_engine(), "a Docker engine with Compose")
    else:
        need(find_postgres(), "the PostgreSQL server")


def docker_objects(project):
    """The containers, volumes, networks and images of a Compose project."""
    label = f"label=com.docker.compose.project={project}"
    lists = [["ps", "--all"], ["volume", "ls"], ["network", "ls"]]
    found = [id for command in lists for id in docker(*command, "--quiet", "--filter", label).split()]
    return found + docker("images", "--quiet", f"{project}-*").split()


def site_at(folder, **env):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GATE_")}
    return Workdir(folder, folder, inherited | env)


@contextmanager
def stack_of(*services, backend, files=None, env=None, site=None, origin=None, **settings):
    """A started stack for a project with these files, or for `site`."""
    with tempfile.TemporaryDirectory() as folder, new_run() as run:
        site = site or site_at(Path(folder).resolve(), **env or {})
        for name, text in (files or {}).items():
            (site.project / name).parent.mkdir(parents=True, exist_ok=True)
            (site.project / name).write_text(dedent(text))
        config = Config(services=services, backend=backend, **settings)
        with open_stack(config, site, run, origin=origin or site.project) as stack:
            yield stack


def connect(env, **options):
    return psycopg.connect(env["DATABASE_URL"], autocommit=True, **options)


def query(env, *statements):
    """Runs them in one session, and returns the last one's rows."""
    with connect(env) as connection:
        cursor = [connection.execute(statement) for statement in statements][-1]
        return cursor.fetchall() if cursor.description else None


def send(env, subject="Hello", to="ada@example.com"):
    with smtplib.SMTP(env["SMTP_HOST"], int(env["SMTP_PORT"]), local_hostname="test") as smtp:
        smtp.sendmail("shop@example.com", to, f"To: {to}\r\nSubject: {subject}\r\n\r\nHi\r\n")


def fetch(url, method="GET", body=None):
    request = Request(url, json.dumps(body).encode() if body else None, method=method)
    with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
        return response.read()


def subjects(env):
    return [m["Subject"] for m in json.loads(fetch(f"{env['MAIL_API_URL']}/api/v1/messages"))["messages"]]
