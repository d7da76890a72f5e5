"""Services through the `gate` command, on each backend."""

import json
import os
import signal
from pathlib import Path

import pytest

from gate.services.net import free_port, listening, wait_until
from tests.support.project import PASSING_MAKEFILE, feature
from tests.support.services import (
    COMPOSE_FILE,
    DB,
    MAILPIT_IMAGE,
    POSTGRES_IMAGE,
    docker,
    docker_objects,
    need_backend,
    query,
    stack_of,
)

SERVICES = "services:\n  db: {kind: postgres}\n  mail: {kind: mail}\n"
SQL = """
    #!/usr/bin/env python
    import os, sys, psycopg
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as connection:
        for statement in sys.argv[1:]:
            connection.execute(statement)
"""
SEND = """
    #!/usr/bin/env python
    import os, smtplib, sys
    from unittest import mock
    if "--mocked" in sys.argv:
        smtplib.SMTP = mock.MagicMock()
    with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"]), "test") as smtp:
        smtp.sendmail("shop@example.com", "ada@example.com", "Subject: Hello\\n\\nHi")
"""
# Tells the test where the run's services are, then waits to be let go.
PAUSE = """
    #!/bin/sh
    python -c 'import json, os; print(json.dumps(dict(os.environ)))' > "$SIGNAL.part"
    mv "$SIGNAL.part" "$SIGNAL"
    while [ -e "$SIGNAL" ]; do sleep 0.1; done
"""
UP = """./sql "CREATE TYPE mood AS ENUM ('ok')" "CREATE TABLE orders (id int PRIMARY KEY, mood mood)" """


@pytest.fixture(params=["native", "compose"])
def backend(request):
    need_backend(request.param)
    return request.param


def set_up(repo, backend, features, migrations=None, files=None):
    config = (
        SERVICES + f"backend: {backend}\n" + (f"migrations: {json.dumps(migrations)}\n" if migrations else "")
    )
    scripts = {"sql": SQL, "send": SEND, "pause": PAUSE, "Makefile": PASSING_MAKEFILE}
    files = {
        "compose.yaml": COMPOSE_FILE,
        "gate.yaml": config,
        "feature_list.json": features,
        **(files or {}),
    }
    repo.commit(scripts | files)
    # The scratch HOME hides a Compose plugin that is installed for this user alone.
    repo.env.setdefault("DOCKER_CONFIG", str(Path.home() / ".docker"))


@pytest.fixture
def paused():
    """Starts the gate, and returns it and its check's environment once that has reached ./pause."""
    processes = []

    def start(repo, signal_file, *arguments):
        processes.append(process := repo.spawn(*arguments, env={"SIGNAL": str(signal_file)}))
        assert wait_until(lambda: signal_file.exists() or process.poll() is not None, 180)
        assert signal_file.exists(), process.communicate()
        return process, json.loads(signal_file.read_text())

    yield start
    for process in processes:
        process.terminate()
        process.wait()


def test_only_the_feature_that_really_used_its_services_is_stamped(repo, backend):
    order = "./sql 'INSERT INTO orders VALUES (1)' && ./send"
    features = [
        feature("real", order, services=["db", "mail"]),
        feature("mocked", f"{order} --mocked", services=["db", "mail"]),
        feature("connects", "./sql", services=["db"]),
        feature("unknown", services=["cache"]),
        feature("leaks", 'echo "$DATABASE_URL" "$PGPASSWORD"; cat .env; false'),
    ]
    files = {".gitignore": ".env", ".env": "PAYMENT_ACCOUNT=acct-0123456789"}
    set_up(repo, backend, features, {"up": UP, "down": "./sql 'DROP TABLE orders' 'DROP TYPE mood'"}, files)
    repo.commit({"gate.yaml": repo.read("gate.yaml") + "link: [.env]\n"})
    mine = {
        "DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/mine",
        "PGSERVICE": "mine",
        "SMTP_PORT": "1",
    }

    answer = repo.gate("done", "--all", "--jobs", "2", "--json", code=1, env=mine)

    assert [id for id, entry in repo.entries().items() if entry["state"] == "passing"] == ["real"]
    for refusal in (
        "mocked passed without using mail: 0 messages",
        "connects passed without using db: 0 transactions (it only connected)",
        "unknown must use the service cache, which is not configured",
        "migrations went up, down and up again",
    ):
        assert refusal in answer.stdout
    record = next(record for record in repo.records("claim") if record["feature"] == "real")
    assert record["backend"] == backend
    assert [used["summary"] for used in record["services"]] == ["1 transaction", "1 message"]
    assert "PAYMENT_ACCOUNT=***" in answer.stdout
    assert not any(secret in answer.text + str(repo.records()) for secret in ("acct-0123", "p@ss", "p%40ss"))


def test_a_migration_that_fails_only_the_second_time_is_refused(repo, backend):
    set_up(repo, backend, [feature()], {"up": UP, "down": "./sql 'DROP TABLE orders'"})
    answer = repo.gate("done", "F1", code=1)
    assert "[migrations] migrations up again:" in answer.stdout
    assert 'type "mood" already exists' in answer.stdout
    assert repo.entries()["F1"]["state"] == "active"


def test_a_role_that_the_gates_own_copies_hold_on_to_blocks_nothing(repo):
    need_backend("native")
    up = "./sql 'CREATE ROLE clerk' 'CREATE TABLE orders ()' 'GRANT SELECT ON orders TO clerk'"
    set_up(repo, "native", [feature()], {"up": up, "down": "./sql 'DROP TABLE orders' 'DROP ROLE clerk'"})
    assert "reversibility was not checked: `down` drops a role" in repo.gate("done", "F1").stdout


def test_the_fix_names_the_variables_of_the_service_that_was_not_used(project):
    settings = "backend: native\nservices: {mail: {kind: mail}, alerts: {kind: mail}}"
    project.edit("F1", services=["alerts"]).commit({"gate.yaml": settings})
    assert "through ALERTS_SMTP_HOST and ALERTS_SMTP_PORT" in project.gate("done", "F1", code=1).stdout


@pytest.mark.parametrize(
    ("down", "said"),
    [({}, "has no `down`"), ({"down": "rm $MINE"}, "`up` was not seen to use any of the gate's services")],
)
def test_down_is_never_run_against_a_database_that_is_not_the_gates(project, tmp_path, down, said):
    project.commit({"gate.yaml": f"migrations: {json.dumps({'up': 'touch $MINE', **down})}"})
    answer = project.gate("done", "F1", env={"MINE": str(tmp_path / "mine.db")})
    assert "reversibility was not checked" in answer.stdout
    assert (said in answer.stdout, (tmp_path / "mine.db").exists()) == (True, True)


def test_a_killed_run_is_swept_and_a_live_one_is_not(repo, backend, tmp_path, paused):
    set_up(repo, backend, [feature(verification="./pause && ./sql 'SELECT 1'", services=["db"])])
    live, live_env = paused(repo, tmp_path / "live", "try", "F1")
    try:
        killed, env = paused(repo, tmp_path / "killed", "done", "F1")
        killed.send_signal(signal.SIGKILL)
        killed.communicate()
        assert query(env, "SELECT 1") == [(1,)]

        repo.write({"gate.yaml": None}).gate("exec", "--", "true")

        assert not listening("127.0.0.1", int(env["PGPORT"]))
        assert backend == "native" or docker_objects(env["COMPOSE_PROJECT_NAME"]) == []
        assert [path.name for path in Path(repo.env["TMPDIR"]).glob("gate-*/runs/*")] == [
            live_env["GATE_RUN"]
        ]
    finally:
        repo.git("checkout", "gate.yaml")
        (tmp_path / "live").unlink()
        output = live.communicate()
    assert live.returncode == 0, output


def test_a_killed_runs_databases_are_dropped_from_an_external_server(repo, tmp_path, paused):
    need_backend("native")
    set_up(repo, "external", [feature(verification="./pause")], {"up": UP})
    repo.commit({"gate.yaml": repo.read("gate.yaml").replace("  mail: {kind: mail}\n", "")})
    with stack_of(DB, backend="native") as stack, stack.world() as theirs:
        repo.env["DATABASE_URL"] = theirs.env["DATABASE_URL"]
        before = query(theirs.env, "SELECT datname FROM pg_database")
        killed, _ = paused(repo, tmp_path / "killed", "done", "F1")
        killed.send_signal(signal.SIGKILL)
        killed.communicate()
        assert len(query(theirs.env, "SELECT datname FROM pg_database")) == len(before) + 2
        repo.gate("exec", "--", "./sql", "SELECT * FROM orders")
        assert query(theirs.env, "SELECT datname FROM pg_database") == before
        assert query(theirs.env, "SELECT to_regclass('orders')") == [(None,)]


def test_a_service_that_dies_during_a_run_gives_no_verdict(repo, tmp_path, paused):
    need_backend("native")
    set_up(repo, "native", [feature(verification="./pause && ./sql 'SELECT 1'")])
    process, env = paused(repo, tmp_path / "signal", "done", "F1")
    pid_file = Path(query(env, "SHOW data_directory")[0][0]) / "postmaster.pid"
    os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
    assert wait_until(lambda: not pid_file.exists(), 60)
    (tmp_path / "signal").unlink()
    output = process.communicate()[0].decode()
    assert (process.returncode, "the service db stopped working" in output) == (3, True), output
    assert "refuted" not in [record["outcome"] for record in repo.records("claim")]


def test_two_runs_at_once_leave_the_developers_stack_and_data_alone(repo, tmp_path, paused):
    need_backend("compose")
    name, port = f"shop{os.urandom(4).hex()}", free_port()
    compose_file = f"""
        name: {name}
        services:
          db:
            image: {POSTGRES_IMAGE}
            container_name: {name}-db
            environment: {{POSTGRES_PASSWORD: development}}
            ports: ["127.0.0.1:{port}:5432"]
            volumes: ["data:/named"]
            networks: [back]
          mail:
            image: {MAILPIT_IMAGE}
            environment: {{MP_DATABASE: /mail/mail.db}}
            volumes: ["{tmp_path}/mail:/mail"]
        volumes: {{data: {{name: {name}-data}}}}
        networks: {{back: {{name: {name}-back}}}}
    """
    check = "docker compose up --detach --wait && ./pause && ./sql 'CREATE TABLE mine ()' && ./send"
    set_up(
        repo,
        "auto",
        [feature(verification=check, services=["db", "mail"])],
        files={"compose.yaml": compose_file},
    )
    (tmp_path / "mail").mkdir()
    twin = repo.at(tmp_path / "elsewhere" / repo.root.name)
    repo.git("clone", "--quiet", ".", str(twin.root))
    mine = {"DATABASE_URL": f"postgresql://postgres:development@127.0.0.1:{port}/postgres"}
    docker("compose", "up", "--detach", cwd=repo.root)
    try:
        runs = [paused(project, tmp_path / str(n), "done", "F1") for n, project in enumerate((repo, twin))]
        query(mine, "CREATE TABLE mine AS SELECT 1")
        before = docker_objects(name), {file: file.read_bytes() for file in (tmp_path / "mail").iterdir()}
        docker("compose", "down", "--volumes", "--timeout", "0", cwd=twin.root, env=runs[1][1])
        for number in range(2):
            (tmp_path / str(number)).unlink()
        outputs = [process.communicate()[0].decode() for process, _ in runs]

        assert [process.returncode for process, _ in runs] == [0, 3], outputs
        assert "services: compose" in outputs[0]
        assert "its container is gone" in outputs[1]
        assert query(mine, "SELECT * FROM mine") == [(1,)]
        assert (docker_objects(name), {file: file.read_bytes() for file in before[1]}) == before
        assert [docker_objects(env["COMPOSE_PROJECT_NAME"]) for _, env in runs] == [[], []]
    finally:
        docker("compose", "down", "--volumes", "--timeout", "0", cwd=repo.root)
