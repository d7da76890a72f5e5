"""A run leaves the developer's own database and mailbox alone. Both are real servers here, and are counted."""

import json

import pytest

from tests.support.project import feature
from tests.support.services import DB, MAIL, need_backend, query, send, stack_of, subjects

SERVICES = "backend: native\nservices:\n  db: {kind: postgres}\n  mail: {kind: mail}\n"
# Empties the table at each address that it is given, and notes each success.
WIPE = """
    #!/usr/bin/env python
    import os, sys, psycopg
    for address in sys.argv[1:]:
        with psycopg.connect(address, autocommit=True) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS loans (n int); DELETE FROM loans")
            print(connection.info.dbname, file=open(os.environ["WIPED"], "a"))
"""
MAIL_AND_CLEAR = """
    #!/usr/bin/env python
    import smtplib, sys, urllib.request as web
    host, port, api = sys.argv[1:]
    web.build_opener(web.ProxyHandler({})).open(web.Request(api + "/api/v1/messages", method="DELETE"))
    smtplib.SMTP(host, int(port), "test").sendmail("a@example.com", "b@example.com", "Subject: Test\\n\\nHi")
"""


@pytest.fixture(scope="module")
def servers():
    need_backend("native")
    with stack_of(DB, MAIL, backend="native") as stack, stack.world() as world:
        query(world.env, "CREATE TABLE loans AS SELECT generate_series(1, 3) n")
        send(world.env, "Mine")
        yield world.env


@pytest.fixture
def mine(servers, repo, tmp_path):
    """The developer's variables. Afterwards their rows and their mail must be as they were."""
    repo.write({"wipe": WIPE, "mail": MAIL_AND_CLEAR, "gate.yaml": SERVICES, "Makefile": "check:\n\t@true"})
    repo.write({".gitignore": ".env\nlocal/\n", "feature_list.json": [feature()]})
    repo.env["WIPED"] = str(tmp_path / "wiped")
    yield servers
    assert (query(servers, "SELECT count(*) FROM loans"), subjects(servers)) == ([(3,)], ["Mine"])


def wiped(repo):
    return repo.read(repo.env["WIPED"]).split()


def dotenv(mine):
    return (
        f"DATABASE_URL={mine['DATABASE_URL']}\nEMAIL_HOST=localhost\nEMAIL_PORT={mine['SMTP_PORT']}\n"
        f"INBOX={mine['MAIL_API_URL']}\nGREETING=hello\n"
    )


INCLUDING = """
    include .env
    export
    check:
    \t./wipe "$$DATABASE_URL" '$(DATABASE_URL)' && ./mail $(EMAIL_HOST) $(EMAIL_PORT) $(INBOX)
    \ttest $(GREETING) = hello
"""


def test_linked_files_and_folders_lead_to_each_features_own_services(repo, mine):
    keywords = " ".join(
        f"{key}={mine[name]}" for key, name in (("port", "PGPORT"), ("password", "PGPASSWORD"))
    )
    files = {
        ".env": dotenv(mine),
        "api/.env": f"export OTHER='host=localhost {keywords} user=postgres dbname={mine['PGDATABASE']}'\n",
        "local/deep/db.json": json.dumps({"primary": {"url": mine["DATABASE_URL"]}}),
    }
    from_json = """Run: ./wipe "$(cut -d '"' -f 6 local/deep/db.json)" """
    features = [
        feature("F1", '. api/.env && ./wipe "$OTHER"', services=["db"]),
        feature("F2", from_json, services=["db"]),
    ]
    setup = 'setup: \'! grep -r ":$MY_PORT" .env local/ && ! env | grep "^SPARE=.*:$MY_PORT"\'\n'
    settings = SERVICES + "link: [.env, api/.env, local]\nkeep_addresses: [MY_PORT]\n" + setup
    repo.commit({"Makefile": INCLUDING, "gate.yaml": settings, "feature_list.json": features, **files})

    inherited = {"SPARE": mine["DATABASE_URL"], "MY_PORT": mine["PGPORT"]}
    answer = repo.gate("done", "--all", "--jobs", "2", env=inherited)

    assert len(set(wiped(repo))) >= 3
    assert {name: repo.read(name) for name in files} == files
    assert "Pointed at the run's services: .env, SPARE, api/.env, local/deep/db.json" in answer.text


def test_a_second_variable_is_redirected_in_the_claim_and_in_an_experiments_copy(repo, mine):
    repo.commit({"shop.py": "def total():\n    return 1\n"})
    repo.gate("start", "F1", code=None)
    repo.git("switch", "--quiet", "--create", "work")
    test = """
        import os, subprocess, shop
        def test_total():
            subprocess.run(["./wipe", os.environ["POOLED"]], check=True)
            subprocess.run(["./mail", *map(os.environ.get, ("RELAY_HOST", "RELAY_PORT", "INBOX"))], check=True)
            assert shop.total() == 2
    """
    repo.edit("F1", verification="python -m pytest -q -p no:cacheprovider", services=["db", "mail"])
    repo.commit({"shop.py": "def total():\n    return 2\n", "test_shop.py": test})
    second = {"POOLED": mine["DATABASE_URL"], "RELAY_HOST": "localhost", "RELAY_PORT": mine["SMTP_PORT"]}

    repo.gate("done", "F1", env=mine | second | {"INBOX": mine["MAIL_API_URL"]})

    assert len(set(wiped(repo))) >= 2


def test_in_the_working_tree_make_is_outvoted_and_a_sourced_file_stops_the_command(repo, mine):
    sourcing = '. ./.env && ./wipe "$DATABASE_URL"'
    features = [feature(), feature("F2", sourcing, state="not_started")]
    repo.commit({"Makefile": INCLUDING, ".env": dotenv(mine), "feature_list.json": features})

    repo.gate("try", "F1")
    assert len(wiped(repo)) == 2
    for arguments in (["try", "F2"], ["exec", "--", "sh", "-c", sourcing]):
        said = repo.gate(*arguments, code=3).text
        assert f".env:1: DATABASE_URL leads to 127.0.0.1:{mine['PGPORT']}" in said
        assert mine["PGPASSWORD"] not in said
    notes = " ".join(repo.gate("doctor", "--json").json["notes"])
    assert f"localhost:{mine['SMTP_PORT']} is named by EMAIL_HOST in .env" in notes
    assert "`gate try` and `gate exec` will stop at .env:1" in notes
    repo.gate("exec", "--", "sh", "-c", f'[ -n "$GATE_RUN" ] || {sourcing}')
    assert repo.read(".env") == dotenv(mine)


def test_a_committed_address_gives_no_verdict_in_a_claim_or_a_replay(repo, mine):
    repo.commit()
    repo.edit("F1", state="passing").commit({"Makefile": f"check:\n\t./wipe {mine['DATABASE_URL']}"})
    for command in (["verify"], ["doctor"]):
        assert "Makefile:2: an address leads to 127.0.0.1" in repo.gate(*command, code=3).text
    assert "undecided" in repo.gate("gap", "--replay", code=None).text


def test_replay_withholds_what_todays_services_stand_in_for(repo, mine):
    repo.commit({"gate.yaml": "link: [.env]\n", ".env": dotenv(mine)})
    check = 'check:\n\t. ./.env && echo "$$DATABASE_URL $$SPARE" >$$WIPED'
    repo.edit("F1", state="passing").commit({"Makefile": check})
    repo.commit({"gate.yaml": SERVICES})
    repo.gate("gap", "--replay", code=None, env={"SPARE": mine["DATABASE_URL"]})
    assert [url.rpartition("@")[2] for url in wiped(repo)] == ["127.0.0.1:1/withheld_by_gate"] * 2


def test_nothing_follows_migrations_that_went_elsewhere(repo, mine):
    settings = SERVICES + "migrations: {up: touch elsewhere.db}\n"
    repo.commit({"gate.yaml": settings, "Makefile": "check:\n\ttouch $$WIPED"})
    for command in (["done", "F1"], ["exec", "--", "make", "check"]):
        assert (
            "`touch elsewhere.db` was not seen to use the run's database" in repo.gate(*command, code=3).text
        )
    assert not (repo.root / repo.env["WIPED"]).exists()
