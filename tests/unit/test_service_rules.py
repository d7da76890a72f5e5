import pytest

from gate.project.config import Config, Migrations, Service
from gate.services.compose.app_environment import redirect_database, redirect_host
from gate.services.compose.health import patience, quickened
from gate.services.compose.secrets import secrets_in
from gate.services.compose.settings import own_ports, settings_of_container
from gate.services.compose.start_order import plan
from gate.services.kinds.postgres.login import Login
from gate.services.kinds.postgres.statistics import Sample, shows_use
from gate.services.kinds.registry import KINDS
from gate.services.relay import Traffic
from gate.services.shares import Address
from gate.services.variables import check_templates, exports, without_inherited
from gate.system.errors import BadRequest, BrokenEnvironment

DB, MAIL = Service("db", "postgres", {}, {}), Service("mail", "mail", {}, {})
POOLED = {1: "at start-up"}


@pytest.mark.parametrize(
    ("window", "used"),
    [
        pytest.param([Sample(POOLED, 9, 1, 0), Sample(POOLED, 12, 1, 0)], False, id="autovacuum"),
        pytest.param(
            [Sample(POOLED, 9, 1, 0), Sample(POOLED, 30, 1, 5)], False, id="start-up's late figures"
        ),
        pytest.param([Sample(POOLED, 9, 1, 0), Sample({}, 30, 1, 5)], False, id="the idle pool closes"),
        pytest.param([Sample(POOLED, 9, 1, 0), Sample(POOLED, 10, 2, 0)], False, id="only connects"),
        pytest.param(
            [Sample(POOLED, 9, 1, 0), Sample({1: "later"}, 9, 1, 0)], True, id="pooled, not flushed"
        ),
        pytest.param([Sample(POOLED, 9, 1, 0), Sample(POOLED, 11, 2, 1)], True, id="between two samples"),
        pytest.param(
            [Sample(POOLED | {2: None}, 9, 2, 0), Sample(POOLED, 10, 2, 1)], True, id="silent, then gone"
        ),
    ],
)
def test_what_counts_as_use_of_a_database(window, used):
    assert shows_use(Sample(POOLED, 9, 1, 0), window) is used


def test_the_late_figures_of_a_pool_that_has_only_pinged_are_not_use():
    pinged, silent = Sample({1: ""}, 1, 1, 0), Sample({1: None}, 1, 1, 0)
    assert not shows_use(pinged, [pinged, Sample({}, 2, 1, 0.1)])
    assert shows_use(silent, [silent, Sample({}, 2, 1, 0.1)])


def test_a_messages_end_is_seen_once_wherever_the_chunks_are_cut():
    stream = b"DATA\r\none\r\n..\r\n.\r\nDATA\r\ntwo\r\n.\r\nQUIT\r\n"
    for size in range(1, 12):
        traffic = Traffic()
        for start in range(0, len(stream), size):
            traffic.add(stream[start : start + size])
        assert traffic.messages == 2


def test_credentials_are_escaped_in_urls_alone():
    templates = {
        "URL": "postgresql+psycopg://{user}:{password}@{host}:{port:5432}/{database}",
        "RAW": "{password}",
    }
    address = Login("127.0.0.1", "6000", "a b", "p@/:%", "shop").address()
    env = exports([DB._replace(env=templates)], {"db": address})
    assert env["URL"] == "postgresql+psycopg://a%20b:p%40%2F%3A%25@127.0.0.1:6000/shop"
    assert (env["RAW"], env["PGPASSWORD"]) == ("p@/:%", "p@/:%")
    assert Login.from_url(env["DATABASE_URL"], {}) == Login("127.0.0.1", "6000", "a b", "p@/:%", "shop")


def test_a_second_database_is_exported_behind_its_name():
    addresses = {name: Address(standard={"DATABASE_URL": name}) for name in ("db", "audit-log")}
    env = exports([DB, DB._replace(name="audit-log")], addresses)
    assert env == {"DATABASE_URL": "db", "AUDIT_LOG_DATABASE_URL": "audit-log"}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgres://u:p@h/d?sslmode=require", "postgresql://u:p@h:5432/d?sslmode=require"),
        ("postgresql+asyncpg://u@[::1]:6000/d", "postgresql+asyncpg://u:given@[::1]:6000/d"),
        (
            "postgres://u:a?b@h/d?schema=app&sslmode=require",
            "postgresql://u:a%3Fb@h:5432/d?sslmode=require&schema=app",
        ),
        ("postgresql:///d?host=/run/pg&user=u", "postgresql://u:given@/d?host=%2Frun%2Fpg&port=5432"),
    ],
)
def test_an_external_url_keeps_its_meaning(url, expected):
    assert Login.from_url(url, {"PGPASSWORD": "given"}).url == expected


def test_a_bad_external_url_is_not_quoted():
    with pytest.raises(BrokenEnvironment) as raised:
        Login.from_url("mysql://root:hunter2@h/d", {})
    assert "hunter2" not in str(raised.value.problem)


def test_only_the_variables_of_configured_kinds_are_dropped():
    env = {"PGHOSTADDR": "", "PGP_KEY": "", "SMTP_PASSWORD": "", "SMTP_FROM": ""}
    assert list(without_inherited(env, [DB])) == ["PGP_KEY", "SMTP_PASSWORD", "SMTP_FROM"]
    assert list(without_inherited(env, [DB, MAIL])) == ["PGP_KEY", "SMTP_FROM"]


@pytest.mark.parametrize("template", ["{hots}", "{port:x}", "{port:0}", "{password}", "{host:1}"])
def test_an_unknown_placeholder_is_refused(template):
    with pytest.raises(BadRequest, match=r"services\.cache\.env\.URL has the unknown placeholder"):
        check_templates(Service("cache", "other", {"URL": template}, {}))


STACK = {
    "db": {},
    "migrate": {"depends_on": {"db": {}}},
    "seed": {"depends_on": {"migrate": {"condition": "service_completed_successfully"}}},
    "roles": {"depends_on": {"db": {}}, "restart": "no"},
    "worker": {"depends_on": {"db": {}}},
    "queue": {},
    "web": {"depends_on": {"queue": {}, "migrate": {"condition": "service_completed_successfully"}}},
}


def test_a_run_starts_what_is_named_what_that_needs_and_the_jobs_that_prepare_it():
    planned = plan(Config(services=(DB,)), STACK)
    assert planned.waves == [["db"], ["migrate", "roles"], ["seed"]]
    assert planned.one_shots == {"migrate", "roles", "seed"}


def test_a_job_of_any_name_runs_if_it_is_the_servers_client_or_is_declared():
    def after_db(image, *command):
        return {"image": image, "command": command, "depends_on": {"db": {}}}

    services = {
        "db": {"image": "postgres"},
        "tables": after_db("postgres", "psql", "-f", "tables.sql"),
        "backup": after_db("postgres", "sh", "-c", "while true; do pg_dump; done"),
        "load": after_db("loader"),
    }
    planned = plan(Config(services=(DB,)), services)
    assert (planned.one_shots, planned.unsure) == ({"tables"}, ["backup", "load"])
    declared = Service("load", "other", {}, {"once": True})
    assert plan(Config(services=(DB, declared)), services).one_shots == {"tables", "load"}


def test_the_gates_migrations_replace_the_files_own():
    config = Config(services=(DB, Service("web", "app", {}, {})), migrations=Migrations("up"))
    planned = plan(config, STACK)
    assert (planned.waves, planned.stranded) == ([["db", "queue"], ["roles"]], ["seed"])


def test_a_health_check_is_asked_sooner_but_given_as_long():
    check = {"test": ["CMD", "true"], "interval": "1m30s", "retries": 2, "start_period": "20s"}
    assert quickened(check) == {"test": ["CMD", "true"], "interval": "2s", "retries": 100}
    assert patience(quickened(check)) == patience(check) == 200


@pytest.mark.parametrize(
    ("service", "definition", "ports"),
    [
        (DB, {"command": ["postgres", "-p", "5433"]}, [5433]),
        (DB, {"command": ["-c", "port=5434"]}, [5434]),
        (DB._replace(options={"port": 1}), {}, [1]),
        (MAIL, {"ports": [{"target": 25}, {"target": 80}]}, [25, 80]),
        (MAIL, {"environment": {"MP_SMTP_BIND_ADDR": "0.0.0.0:2500"}}, [2500, 8025]),
    ],
)
def test_a_services_own_ports(service, definition, ports):
    assert own_ports(service, definition) == ports


def test_a_password_may_come_from_a_secret_or_a_mounted_file(tmp_path):
    (tmp_path / "pw").write_text("hidden\n")
    model = {"secrets": {"pw": {"file": str(tmp_path / "pw")}}}
    mount = {"type": "bind", "source": str(tmp_path), "target": "/run/secrets"}
    for granted in ({"secrets": [{"source": "pw"}]}, {"volumes": [mount]}):
        definition = {"environment": {"POSTGRES_PASSWORD_FILE": "/run/secrets/pw"}, **granted}
        assert KINDS["postgres"].credentials(settings_of_container(definition, model)) == (
            "postgres",
            "hidden",
            "postgres",
        )


def test_what_a_compose_file_keeps_secret(tmp_path):
    (tmp_path / "key").write_text("in-a-file\n")
    services = {
        "db": {"environment": {"POSTGRES_USER": "app", "POSTGRES_PASSWORD": "app", "TOKEN_TTL": "60"}},
        "cache": {"command": ["redis-server", "--requirepass", "an-option", "--port", "6380"]},
        "seed": {"command": ["psql", "postgresql://u:in-a-url@db"]},
    }
    model = {"services": services, "secrets": {"key": {"file": str(tmp_path / "key")}}}
    assert secrets_in(model) == {"in-a-file", "an-option", "in-a-url"}
    assert Login("h", "1", "postgres", "postgres", "d").secrets == set()


def test_an_apps_own_settings_are_pointed_at_the_world():
    env = {
        "DATABASE_URL": "postgresql+psycopg://u:p@db:5432/shop?x=1",
        "JDBC": "jdbc:postgresql://db/shop",
        "OTHER": "postgresql://u@db2/shop",
        "DB_NAME": "shop",
        "DB_USER": "shop",
        "MAIL_HOST": "smtp",
        "MAIL_MAILER": "smtp",
        "MAILER_DSN": "smtp://smtp:1025",
    }
    assert redirect_database(env, {"db"}, "shop", "copy") == {
        "DATABASE_URL": "postgresql+psycopg://u:p@db:5432/copy?x=1",
        "JDBC": "jdbc:postgresql://db/copy",
        "DB_NAME": "copy",
    }
    assert redirect_host(env, {"smtp"}, "twin") == {"MAIL_HOST": "twin", "MAILER_DSN": "smtp://twin:1025"}
