"""Compose files as people write them, on a real engine."""

import json
import os
import subprocess
from contextlib import ExitStack, closing

import pytest

from gate.project.config import Service
from gate.services.compose import engine, leftovers
from gate.services.interface import AppFailed
from gate.services.net import request
from gate.system.errors import BadRequest, BrokenEnvironment, GateError
from gate.system.scratch import RunFolder, new_run
from gate.system.workdir import Workdir
from tests.support.needs import need, need_program
from tests.support.project import GATE
from tests.support.services import (
    COMPOSE_FILE,
    DB,
    MAIL,
    MAILPIT_IMAGE,
    PASSWORD,
    POSTGRES_IMAGE,
    docker,
    docker_objects,
    fetch,
    need_backend,
    query,
    send,
    site_at,
    stack_of,
    subjects,
)


@pytest.fixture(autouse=True)
def _engine():
    need_backend("compose")


def compose_stack(text, *services, **options):
    return stack_of(*services, backend="compose", files={"compose.yaml": text}, **options)


def shell(script):
    return f"image: {POSTGRES_IMAGE}\n    entrypoint: {json.dumps(['sh', '-c', script])}"


def test_slow_init_scripts_and_one_shot_services_finish_first_and_a_bare_up_changes_nothing():
    # As the official image does: first a server that answers on its socket alone.
    slow_start = (
        "initdb -N -A trust -U postgres /tmp/d; echo 'host all all all trust' >> /tmp/d/pg_hba.conf;"
        "postgres -D /tmp/d -h '' -p 6543 & until pg_isready -p 6543; do sleep 0.1; done; sleep 1;"
        "psql -p 6543 -c 'CREATE TABLE made (by text)'; kill $$!; wait; exec postgres -D /tmp/d -h '*'"
    )
    text = f"""
services:
  db:
    {shell(slow_start)}
    user: postgres
    container_name: shop-database
    depends_on: {{wait-for-disk: {{condition: service_completed_successfully}}}}
    environment: {{PGPORT: 6543}}
  seed:
    {shell("psql -h shop-database -p 6543 -U postgres -c 'INSERT INTO made VALUES (current_user)'")}
    depends_on: [db]
  wait-for-disk:
    {shell("true")}
  unrelated:
    image: not/to-be-pulled
    ports: ["80:80"]
"""
    with compose_stack(text, DB) as stack, stack.world() as world:
        assert query(world.env, "SELECT count(*) FROM made") == [(1,)]
        env = os.environ | world.env
        before = docker("compose", "ps", "--quiet", env=env)
        docker("compose", "up", "--detach", "--wait", env=env)
        assert docker("compose", "ps", "--quiet", env=env) == before != ""
        stack.ensure_alive()
    assert docker_objects(world.env["COMPOSE_PROJECT_NAME"]) == []


def test_another_service_is_reached_through_templates_and_its_connections_are_counted():
    text = f"""
services:
  web:
    image: {MAILPIT_IMAGE}
    profiles: [optional]
    healthcheck: {{test: [CMD, /mailpit, readyz], interval: 5m}}
"""
    web = Service("web", "other", {"WEB_URL": "http://{host}:{port:8025}/readyz"}, {})
    with compose_stack(text, web) as stack, stack.world() as busy, stack.world() as idle:
        fetch(idle.env["WEB_URL"])
        busy.start_counting()
        idle.start_counting()
        fetch(busy.env["WEB_URL"])
        assert [world.usage(["web"])[0].summary for world in (busy, idle)] == [
            "1 connection",
            "0 connections",
        ]
        docker("compose", "kill", "web", env=os.environ | busy.env)
        with pytest.raises(BrokenEnvironment, match=r"web stopped working.*exited with code 137"):
            stack.ensure_alive()


def test_containers_write_to_copies_of_a_working_trees_files(repo):
    script = (
        "read a </conf/a; test $$a = committed; test ! -e /state/old; echo new >/conf/a; echo new >/state/new"
    )
    text = f"""
services:
  setup:
    {shell("set -e; " + script)}
    user: "0"
    volumes: ["${{PWD}}/conf:/conf", "./state:/state", "./absent:/absent"]
"""
    repo.commit({"compose.yaml": text, "conf/a": "committed\n", "state/old": "mine", ".gitignore": "state/"})
    with stack_of(Service("setup", "other", {}, {}), backend="compose", site=site_at(repo.root)):
        pass
    assert (repo.git("status", "--short"), os.listdir(repo.root / "state")) == ("", ["old"])  # noqa: PTH208
    assert not (repo.root / "absent").exists()


def test_the_file_is_found_above_the_project_and_only_the_ignored_env_file_is_brought_along(tmp_path):
    for tree in ("mine", "checkout"):
        (tmp_path / tree / "api").mkdir(parents=True)
        (tmp_path / tree / "docker-compose.yml").write_text('services: {mail: {image: "${IMAGE:?}"}}')
    (tmp_path / "mine/.env").write_text(f"IMAGE={MAILPIT_IMAGE}")
    (tmp_path / "mine/docker-compose.override.yml").write_text("services: {mail: {image: not/used}}")
    site = Workdir(tmp_path / "checkout", tmp_path / "checkout/api", os.environ.copy())
    with stack_of(MAIL, backend="auto", site=site, origin=tmp_path / "mine/api") as stack:
        assert stack.backend == "compose"
        assert ["uncommitted .env" in stack.notes[0], "override.yml is not committed" in stack.notes[1]] == [
            1,
            1,
        ]


def test_only_a_service_that_starts_needs_its_env_file():
    text = f"services: {{mail: {{image: {MAILPIT_IMAGE}}}, web: {{image: not/used, env_file: .env.web}}}}"
    with compose_stack(text, MAIL) as stack:
        assert stack.backend == "compose"
    needed = text.replace("mail: {", "mail: {depends_on: [web], ")
    with pytest.raises(BadRequest) as raised, compose_stack(needed, MAIL):
        pass
    assert raised.value.problem.fix.endswith("link: [.env.web]")


def test_the_ignored_env_file_serves_env_file_and_secrets_and_its_values_are_masked(tmp_path):
    script = "read key </run/secrets/key; echo $$key $$ACCOUNT $${#key} $${#ACCOUNT}; exit 1"
    text = f"""
services:
  setup:
    {shell(script)}
    profiles: [infrastructure]
    env_file: .env
    secrets: [key]
  web: {{image: not/used, depends_on: [setup], ports: ["${{WEB:-80}}:80"]}}
secrets: {{key: {{environment: SIGNING}}}}
"""
    for tree in ("mine", "checkout"):
        (tmp_path / tree).mkdir()
        (tmp_path / tree / "compose.yaml").write_text(text)
    places = {"site": site_at(tmp_path / "checkout"), "origin": tmp_path / "mine"}
    for more, tail in {"": "*** *** 4 9", "WEB=n0t4y0uZ1": "invalid hostPort: ***"}.items():
        (tmp_path / "mine/.env").write_text(f"SIGNING='a$bc'\nACCOUNT=x7Kq9Zp2w\n{more}")
        with (
            pytest.raises(GateError) as raised,
            stack_of(Service("setup", "other", {}, {}), backend="compose", **places),
        ):
            pass
        assert tail in raised.value.problem.tail


def test_a_service_that_will_not_start_shows_its_log_without_the_password():
    override = f"services:\n  db:\n    {shell('echo no room for $$POSTGRES_PASSWORD; exit 7')}"
    files = {"compose.yaml": COMPOSE_FILE, "compose.override.yaml": override}
    with pytest.raises(BrokenEnvironment) as raised, stack_of(DB, backend="compose", files=files):
        pass
    problem = raised.value.problem
    assert problem.error == "the service db would not start: its container exited with code 7"
    assert (problem.tail, PASSWORD in str(problem)) == ("no room for ***", False)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (
            "{services: {db: {image: x, volumes: ['data:/d']}}, volumes: {data: {external: true}}}",
            BrokenEnvironment,
            "db cannot be isolated: it uses the external volume data",
        ),
        ("services: {db: {image: x, network_mode: host}}", BrokenEnvironment, "network_mode: host"),
        ("services: {db: {image: x, network_mode: none}}", BadRequest, "db has no ports of its own"),
        (
            "{services: {db: {image: x, secrets: [pw]}}, secrets: {pw: {file: keys/pw}}}",
            BadRequest,
            "db reads keys/pw, which is not in the commit",
        ),
        ("services: {postgres: {image: x}}", BadRequest, r"db is not in compose.yaml \(it has: postgres\)"),
        ("services: {db: {imag: x}}", BadRequest, "Compose cannot read this file"),
    ],
)
def test_refusals(text, error, message):
    with pytest.raises(error, match=message), compose_stack(text, DB):
        pass


def test_an_app_is_built_from_each_tree_it_is_given_and_wired_to_the_world(tmp_path):
    # Any program that listens will do, and this image has one.
    serve = "initdb -N -A trust /tmp/d >/dev/null && exec postgres -D /tmp/d -h '*' -p 8000"
    for tree, script in {
        "head": f'psql "$STORE" -c "CREATE TABLE head ()" && {serve}',
        "base": "echo base cannot serve; exit 1",
    }.items():
        (tmp_path / tree).mkdir()
        (tmp_path / tree / "start").write_text(script)
        (tmp_path / tree / "Dockerfile").write_text(
            f'FROM {POSTGRES_IMAGE}\nCOPY start /app\nUSER postgres\nENTRYPOINT ["sh", "/app"]\n'
            'HEALTHCHECK --interval=10ms CMD psql "$STORE" -c "INSERT INTO head DEFAULT VALUES"'
        )
    (tmp_path / "head/compose.yaml").write_text(f"""
services:
  db: {{image: {POSTGRES_IMAGE}, environment: {{POSTGRES_PASSWORD: secret}}}}
  web:
    build: .
    image: gate-test-developers-image
    ports: ["8000:8000"]
    environment: {{STORE: "postgresql://postgres:secret@db/postgres"}}
    depends_on: [db]
""")
    head, log = site_at(tmp_path / "head"), tmp_path / "log"
    with stack_of(DB, Service("web", "app", {}, {}), backend="compose", site=head) as stack:
        with stack.world() as world:
            with world.app(head, log) as app:
                world.start_counting()
                through_app = {"DATABASE_URL": app["APP_URL"].replace("http://", "postgresql://postgres@")}
                with pytest.raises(Exception, match=r"no pg_hba\.conf entry"):
                    query(through_app, "SELECT 1")
            assert [used.used for used in world.usage(["db", "web"])] == [False, True]
            assert query(world.env, "SELECT count(*) FROM head") == [(1,)], (
                "one health check, before counting"
            )
            assert "CREATE TABLE" in log.read_text()
        with (
            stack.world() as world,
            pytest.raises(AppFailed) as raised,
            world.app(site_at(tmp_path / "base"), log),
        ):
            pass
    problem = raised.value.problem
    assert (problem.error, problem.tail) == ("the app web exited before it was ready", "base cannot serve")
    assert docker("images", "--quiet", "gate-test-developers-image") == ""
    assert docker_objects(world.env["COMPOSE_PROJECT_NAME"]) == []


def test_apps_in_parallel_worlds_each_get_a_container_and_a_mailbox(tmp_path):
    # The app is a Mailpit that passes what it receives on to the mail service, by a link's alias.
    (tmp_path / "Dockerfile").write_text(f"FROM {MAILPIT_IMAGE}\nENV MP_SMTP_RELAY_ALL=true")
    (tmp_path / "compose.yaml").write_text(f"""
services:
  mail: {{image: {MAILPIT_IMAGE}}}
  builder: {{build: ., image: gate-test-never-pulled}}
  web:
    image: gate-test-never-pulled
    ports: [8025]
    security_opt: [no-new-privileges]
    links: ["mail:outgoing"]
    environment: {{MP_SMTP_RELAY_HOST: outgoing, MP_SMTP_RELAY_PORT: 1025}}
""")
    web = Service("web", "app", {}, {"ready": "/readyz"})
    site = site_at(tmp_path)
    with stack_of(MAIL, web, backend="compose", site=site) as stack, ExitStack() as opened:
        worlds = [opened.enter_context(stack.world()) for _ in range(2)]
        for number, world in enumerate(worlds):
            app = opened.enter_context(world.app(site, tmp_path / f"{number}.log"))
            world.start_counting()
            mail = {"From": {"Email": "a@example.com"}, "To": [{"Email": "b@example.com"}], "Text": "Hi"}
            fetch(f"{app['APP_URL']}/api/v1/send", "POST", mail | {"Subject": f"World {number}"})
        assert [subjects(world.env) for world in worlds] == [["World 0"], ["World 1"]]
        assert [used.summary for used in worlds[1].usage(["mail", "web"])] == ["1 message", "1 connection"]


def test_a_dead_run_whose_folder_is_gone_is_swept_by_its_labels(tmp_path):
    with new_run() as live, closing(engine.connect()) as client:
        dead = RunFolder(os.urandom(6).hex(), tmp_path / "gone")
        for run in (live, dead):
            labels = leftovers.labels_of(run) | {engine.PROJECT_LABEL: leftovers.project_name(run)}
            client.api.create_volume(labels=labels)
        leftovers.sweep(client)
        assert [len(docker_objects(leftovers.project_name(run))) for run in (live, dead)] == [1, 0]
        leftovers.remove(client, live)


def test_the_engine_is_that_of_the_current_context(tmp_path, monkeypatch):
    endpoint = docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    for name, host in {"real": endpoint, "stopped": f"unix://{tmp_path}/none.sock"}.items():
        docker("context", "create", name, "--docker", f"host={host}")
    docker("context", "use", "real")
    with closing(engine.connect()) as client:
        assert client.api.info()["ID"] == docker("info", "--format", "{{.ID}}")
    docker("context", "use", "stopped")
    with pytest.raises(BrokenEnvironment, match="no Docker engine answers"):
        engine.connect()


def test_what_compose_runs_the_gate_runs(tmp_path):
    """A login in the image, an owner for the data, a retried job, optional services, and several `.env`."""
    container = docker("create", POSTGRES_IMAGE)
    login = ["-c", "ENV POSTGRES_USER=baked POSTGRES_PASSWORD=in-the-image"]
    docker("commit", *login, container, image := "gate-test/with-login")
    docker("rm", "--volumes", container)
    optional = {"condition": "service_started", "required": False}
    inner = {
        "db": {"image": image, "environment": {"POSTGRES_DB": "${NAME:?}"}},
        "seed": {
            "image": image,
            "user": "1000:1000",
            "volumes": ["./state:/state"],
            "restart": "on-failure",
            "depends_on": ["db"],
            "entrypoint": ["sh", "-c", "[ -O /state ] && [ -f /tmp/tried ] || { : >/tmp/tried; exit 1; }"],
        },
    }
    outer = {
        "mail": {
            "image": MAILPIT_IMAGE,
            "environment": {"MP_WEBROOT": "/inbox/", "MP_UI_AUTH": "ada:p@ss"},
            "profiles": ["test"],
            "depends_on": {"tracing": optional, "metrics": optional},
        },
        "tracing": {"image": "gate-test/absent", "pull_policy": "never", "profiles": ["debug"]},
        "metrics": {"image": "gate-test/absent", "pull_policy": "never"},
        "web": {"image": image, "env_file": "absent.env", "profiles": ["dev"], "ports": ["80"]},
    }
    for name, text in {".env": "COMPOSE_FILE=base.yaml:more.yaml", "infra/.env": "NAME=shop"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    files = {
        "base.yaml": "include: [infra/db.yaml]",
        "infra/db.yaml": json.dumps({"services": inner}),
        "more.yaml": json.dumps({"services": outer}),
    }
    with stack_of(DB, MAIL, backend="compose", files=files, origin=tmp_path) as stack:
        assert [note.split()[2] for note in stack.notes if "would not start" in note] == ["metrics"]
        for _ in range(2):
            with stack.world() as world:
                send(world.env)
                listing = world.env["MAIL_API_URL"].replace("://", "://ada:p%40ss@") + "/api/v1/messages"
                assert json.loads(request("GET", listing)[1])["total"] == 1
                assert query(world.env, "SELECT user, 'shop' IN (SELECT datname FROM pg_database)") == [
                    ("baked", True)
                ]


def test_an_absent_env_file_stops_no_other_service_on_compose_2(tmp_path, monkeypatch):
    (plugins := tmp_path / "cli-plugins").mkdir()
    (plugins / "docker-compose").symlink_to(need_program("docker-compose-2"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    web = {"image": MAILPIT_IMAGE, "env_file": [".env", "${OTHER:-other.env}"], "ports": ["80"]}
    files = {"compose.yaml": json.dumps({"services": {"mail": {"image": MAILPIT_IMAGE}, "web": web}})}
    with stack_of(MAIL, backend="compose", files=files) as stack, stack.world() as world:
        send(world.env)
        assert subjects(world.env) == ["Hello"]


@pytest.mark.parametrize("kind", ["mail", "app"])
def test_an_engine_that_cannot_see_the_temporary_folder_gives_no_verdict(project, kind):
    need(subprocess.run(["unshare", "--mount", "true"]).returncode == 0, "a mount namespace")
    service = {"image": MAILPIT_IMAGE, "volumes": ["./seed:/seed:ro"]}
    files = {"compose.yaml": {"services": {"one": service}}, "seed/1.sql": ""}
    project.commit(files | {"gate.yaml": f"backend: compose\nservices: {{one: {{kind: {kind}}}}}"})
    hidden = f'mount -t tmpfs none "$TMPDIR" && exec {GATE} done F1'
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", hidden],
        cwd=project.root,
        env=project.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3, done.stdout
    assert (
        f"engine cannot see {project.env['TMPDIR']}, from which the service one mounts files" in done.stdout
    )
