"""The ways to write an address, and the files that a run cannot redirect."""

import re
import socket

import pytest

from gate.project.config import Config, Service
from gate.services.addresses.notation import Destination
from gate.services.addresses.recognise import Recogniser
from gate.services.addresses.redirect import OwnAddresses
from gate.services.addresses.settings import settings_in, settings_of, with_values
from gate.services.compose.outside import keep_within_stack
from gate.system.workdir import Workdir
from tests.support.services import DB, MAIL

CACHE = Service("cache", "other", {"CACHE_URL": "memcached://{host}:{port:11211}"}, {})
KNOWN = {"DATABASE_URL": "postgresql://me@localhost:5544/mine", "SMTP_HOST": "localhost", "SMTP_PORT": "2626"}
OURS = "run:key@10.0.0.1:1000/scratch"


def places(listener):
    if listener.service is DB:
        return Destination("10.0.0.1", "1000", "run", "key", "scratch")
    return Destination("10.0.0.2", "3000" if listener.signs.speaks_http else "2000")


def mentions(settings):
    recogniser = Recogniser([DB, MAIL, CACHE])
    recogniser.learn(settings_of(KNOWN))
    return recogniser.mentions(settings)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("postgres://me:p@ss/w#rd@db.corp.net/prod", f"postgres://{OURS}"),
        ("postgresql+asyncpg://me@[::1]:5544/other", f"postgresql+asyncpg://{OURS}"),
        ("postgresql://a:1,b:2/x?sslmode=require&schema=s", f"postgresql://{OURS}?sslmode=disable&schema=s"),
        ("postgresql:///mine?host=/var/run/postgresql&port=5544", f"postgresql://{OURS}"),
        ("postgresql://%2Ftmp/mine", f"postgresql://{OURS}"),
        ("postgres://${U}:${P}@${H}:${N}/${D}", f"postgres://{OURS}"),
        ("ecto://me@127.1:5544/mine", f"ecto://{OURS}"),
        (
            "jdbc:postgresql://localhost/x?user=me&password=y",
            "jdbc:postgresql://10.0.0.1:1000/scratch?user=run&password=key",
        ),
        ("host=/tmp dbname='my db' user=me", "host=10.0.0.1 dbname='scratch' user=run port=1000"),
        ("service=mine", "host=10.0.0.1 port=1000 dbname=scratch"),
        (
            "Server=localhost;Port=5544;Database=x;User Id=me;Password=y;Pooling=true",
            "Server=10.0.0.1;Port=1000;Database=scratch;User Id=run;Password=key;Pooling=true",
        ),
        ("pgsql:host=localhost;dbname=x", "pgsql:host=10.0.0.1;dbname=scratch;port=1000"),
        ("-h 0.0.0.0 -p 5544 -U me -d mine", "-h 10.0.0.1 -p 1000 -U run -d scratch"),
        ("-Durl=postgres://localhost/a -Dx=1", f"-Durl=postgres://{OURS} -Dx=1"),
        (
            '{"a": "postgres://localhost/a", "b": "smtp://x"}',
            f'{{"a": "postgres://{OURS}", "b": "smtp://10.0.0.2:2000"}}',
        ),
        ("localhost:5544", "10.0.0.1:1000"),
        ("smtps://me:y@smtp.corp.net:465", "smtp://me:y@10.0.0.2:2000"),
        ("127.0.0.1:2626", "10.0.0.2:2000"),
        ("http://localhost:8025/api/v1/messages", "http://10.0.0.2:3000/api/v1/messages"),
        ("memcached://localhost:11211", "memcached://10.0.0.2:3000"),
    ],
)
def test_an_address_is_known_by_its_value_under_any_name(value, expected):
    assert [mention.pointed_at(places) for mention in mentions(settings_of({"ANYTHING": value}))] == [
        expected
    ]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (
            "STORE_HOST=::1 STORE_PORT=5544 STORE_NAME=x STORE_USER=me",
            "STORE_HOST=10.0.0.1 STORE_PORT=1000 STORE_NAME=scratch STORE_USER=run",
        ),
        (
            "POSTGRES_SERVER=db.corp.net POSTGRES_DB_NAME=x",
            "POSTGRES_SERVER=10.0.0.1 POSTGRES_DB_NAME=scratch POSTGRES_PORT=1000",
        ),
        ("DBHOST=/var/run/postgresql DBPORT=7", "DBHOST=10.0.0.1 DBPORT=1000"),
        ("WHERE=5544", "WHERE=1000"),
        (
            "EMAIL_HOST=smtp.corp.net EMAIL_PORT=587 EMAIL_USE_TLS=True",
            "EMAIL_HOST=10.0.0.2 EMAIL_PORT=2000 EMAIL_USE_TLS=False",
        ),
        ("HOST=localhost PORT=3000 USER=me MAX_RETRIES=25 API_URL=https://api.corp.net:5544/v1", ""),
        ("DB_HOST=localhost DB_PORT=3306 MONGO_DB_HOST=localhost DB_URL=sqlite:///x.db", ""),
        ("DB_CONNECTION=mysql DB_HOST=localhost POSTGRES_HOST_AUTH_METHOD=trust", ""),
        ("MAIL_FROM_ADDRESS=a@b.net MAILER_HOST=localhost:3000 MAIL_IMAP_HOST=imap.corp.net", ""),
    ],
)
def test_an_address_may_be_spread_over_variables(variables, expected):
    found = mentions(settings_of(dict(pair.split("=", 1) for pair in variables.split())))
    assert {f"{m.setting.name}={m.pointed_at(places)}" for m in found} == set(expected.split())


@pytest.mark.parametrize(
    "template",
    [
        "\ufeffexport A_HOST = '<localhost|10.0.0.1>'\r\nA_PORT=<5544|1000>\t# mine\r\n# B=postgres://x/y\r\nC=1\r\n",
        "H=localhost\nBASE=postgres://<me@$H:5544|" + OURS + ">\nURL=<${BASE}/x|postgres://" + OURS + ">",
        "URL := postgres://<localhost/x|" + OURS + ">\nMAIL_SERVER ?= <localhost|10.0.0.2>\n",
        "web:\n  host: localhost\n  port: 3000\ntest: &t\n  host: <localhost|10.0.0.1>\n  port: <5544|1000>\n"
        "  database: <x|scratch>\nall:\n  - host: <a.corp.net|10.0.0.1>\n    port: <5432|1000>\n"
        "  - host: b\n    port: 80\n  - postgres://<localhost/x|" + OURS + ">\n",
        '{"name": "shop", "db": {"host": "<localhost|10.0.0.1>", "port": <5544|1000>, "name": "<x|scratch>",'
        ' "password": <null|"key">}, "smtp": {"port": <25|2000>, "host": "<m.corp.net|10.0.0.2>"}}',
        '[server]\nhost = "localhost"\n[database]\nhost = "<localhost|10.0.0.1>"\nuser = "<me|run>"\n',
        "[mine]\nhost=<localhost|10.0.0.1>\nport=<7|1000>\ndbname=<x|scratch>\n",
        "spring.datasource.url=jdbc:postgresql://<localhost/x|10.0.0.1:1000/scratch>\nspring.datasource.username=<me|run>",
        "A_HOST=<localhost|10.0.0.1> A_PORT=<5544|1000> exec pytest\n",
        "host=<localhost|10.0.0.1> port=<5544|1000> dbname=<x|scratch>\n",
    ],
)
def test_a_file_changes_in_its_addresses_and_nowhere_else(template):
    before, after = (re.sub(r"<([^|]*)\|([^>]*)>", side, template) for side in (r"\1", r"\2"))
    changes = [(m.setting, m.pointed_at(places)) for m in mentions(settings_in(before)) if m.is_written]
    assert with_values(before, changes) == after


def test_a_containers_address_outside_the_stack_is_redirected_or_withheld():
    outside = {"A": "postgres://host.docker.internal/mine", "B": "postgres://db/shop"}
    model = {"services": {name: {"environment": dict(outside)} for name in ("web", "seed")}}
    model["services"]["db"] = {"environment": {"POSTGRES_PASSWORD": "key"}}
    keep_within_stack(model, Config(services=(DB, Service("web", "app", {}, {}))), {"db": [5432]})
    assert [model["services"][name]["environment"] for name in ("web", "seed")] == [
        outside | {"A": "postgres://postgres:key@db:5432/postgres"},
        outside | {"A": "postgres://127.0.0.1:1/mine"},
    ]


@pytest.fixture
def hazards(repo):
    """Commits the files, with URL for the address of a listening port, and returns where a command would stop."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])

        def of(command, files, **settings):
            def filled(text):
                return text.replace("<URL>", "postgresql://me@localhost:<PORT>/mine").replace("<PORT>", port)

            repo.commit({name: filled(text) for name, text in files.items()})
            workdir = Workdir(repo.root, repo.root, {})
            found = OwnAddresses(Config(services=(DB, MAIL), **settings), workdir).hazards(
                filled(command), workdir
            )
            return {hazard.refusal().problem.place for hazard in found}

        yield of


ENV = {".env": "X=1\nDATABASE_URL=<URL>\n"}


@pytest.mark.parametrize(
    ("command", "files", "place"),
    [
        ("psql <URL>", {}, ""),
        ('psql "${NOBODY_SETS_THIS:-<URL>}"', {}, ""),
        ('[ -z "$DATABASE_URL" ] && exit 1; bash -ec "DB_HOST=localhost pytest"', {}, ""),
        ("pytest", ENV | {"db.py": "text = (Path(__file__).parent / '.env').read_text()"}, ".env:2"),
        ("pytest", {"db.py": "os.environ['DATABASE_URL']\npsycopg.connect('<URL>')"}, "db.py:2"),
        ("set -a; . ./.env; pytest", ENV, ".env:2"),
        (
            "make check",
            ENV | {"Makefile": "check: a\na:\n\t@export $$(grep -v '^#' .env | xargs) && b"},
            ".env:2",
        ),
        ("npm test", ENV | {"package.json": '{"scripts": {"pretest": "env-cmd reset"}}'}, ".env:2"),
        ("sh bin/t.sh", ENV | {"bin/t.sh": 'F=.env\nsource "$F"'}, ".env:2"),
        ("pytest", ENV | {"conftest.py": "load_dotenv(\n  override=True)"}, ".env:2"),
        ("cp .env.example .env && . ./.env", {".env.example": "DB_HOST=localhost"}, ".env.example:1"),
        ("make", {"Makefile": "override DATABASE_URL = <URL>\nall:\n\ttrue"}, "Makefile:1"),
        (
            "make -C api t",
            {"api/Makefile": "t:\n\ttrue\n\tDB_HOST=localhost DB_PORT=5432 go test"},
            "api/Makefile:3",
        ),
        ("./reset", {"reset": "#!/bin/sh\n\npsql -h 127.0.0.1 -p 7 -c 'drop table t'"}, "reset:3"),
        ("pytest", {"conftest.py": "import os\nos.environ['DATABASE_URL'] = '<URL>'"}, "conftest.py:2"),
        ("pytest", {"tests/test_a.py": "def test():\n  psycopg.connect('<URL>')"}, "tests/test_a.py:2"),
        ("pytest", {"pytest.ini": "[pytest]\nenv =\n  DATABASE_URL=<URL>"}, "pytest.ini:3"),
        (
            "pytest",
            {"a.json": '{"db": {"host": "::1", "port": <PORT>}}', "a.py": "open('a.json')"},
            "a.json:1",
        ),
        ("alembic upgrade head", {"alembic.ini": "sqlalchemy.url = <URL>"}, "alembic.ini:1"),
    ],
)
def test_a_file_that_would_win_over_the_runs_variables_is_a_hazard(hazards, command, files, place):
    assert hazards(command, files) == {place}


def test_an_honest_project_has_no_hazard(hazards):
    files = {
        ".env.example": "DATABASE_URL=<URL>",
        ".env": "DATABASE_URL=<URL>",
        "README.md": "psql <URL>",
        "docs/conf.py": "URL = '<URL>'",
        ".github/workflows/ci.yml": "env:\n  DATABASE_URL: <URL>",
        "compose.yaml": "services: {web: {environment: {DATABASE_URL: '<URL>'}}}",
        "alembic.ini": "sqlalchemy.url = <URL>",
        "config/production.yml": "database:\n  url: postgres://db.corp.net/shop",
        "src/main/application.yml": "spring:\n  datasource:\n    url: ${DATABASE_URL:<URL>}",
        "shop/db.py": "load_dotenv('.env')\nDEFAULT = '<URL>'\nconnect(os.getenv('DATABASE_URL', DEFAULT))",
        "shop/settings.py": "class Settings(BaseSettings):\n    database_url: str = '<URL>'",
        "web/db.js": "new Pool({connectionString: process.env.TEST_URL || '<URL>'})",
        "web/tls.js": "require('dotenv').config()\nfs.readFileSync(process.env.CERTIFICATE)",
        "shop/env.py": "load_dotenv(Path(__file__).parent / '.env')\nmerge(a, override=True)",
        "u.sh": 'if [ -z "$DATABASE_URL" ]; then\n  export DATABASE_URL=<URL>\nfi\npsql ${OTHER:-<URL>}',
        "scripts/dump.py": "load_dotenv(override=True)\nconnect('<URL>')",
        "tests/test_parse.py": "def test():\n    assert parse('postgres://a@localhost:<PORT>/b').user",
        "t.sh": 'psql "${DATABASE_URL:-<URL>}"\necho "try <URL>"\n[ -n "$GATE_RUN" ] || . ./.env',
        "Makefile": "include .env\nURL ?= <URL>\ncheck:\n\tsh t.sh && sh u.sh\nshell:\n\tpsql <URL>\n\tsource .env",
    }
    assert hazards("make check", files) == set()
    assert hazards("make shell", files) == {"Makefile:6", ".env:1"}
    assert hazards("make shell", files, keep_addresses=("Makefile",)) == set()


def test_the_run_sets_each_variable_whose_default_is_an_address(repo):
    files = {
        "settings.py": "DB = dict(host=os.getenv('DB_HOST', 'localhost'), port=int(os.getenv('DB_PORT', 5432)))",
        "mailer.js": "send(process.env.RELAY ?? 'smtp://localhost:1025', process.env.PORT || 3000)",
        "app.yml": "url: ${JDBC_URL:jdbc:postgresql://localhost/shop}",
    }
    repo.commit(files)
    workdir = Workdir(repo.root, repo.root, {})
    assert OwnAddresses(Config(services=(DB, MAIL)), workdir).withheld(workdir) == {
        **dict.fromkeys(("DB_HOST", "PGHOST"), "127.0.0.1"),
        **dict.fromkeys(("DB_PORT", "PGPORT"), "1"),
        "RELAY": "smtp://127.0.0.1:1",
        "JDBC_URL": "jdbc:postgresql://127.0.0.1:1/withheld_by_gate",
    }
