import os

import pytest

from gate.project.masking import secrets_of
from gate.project.project import Project
from gate.system.redact import Redactor, secrets_in_dotenv, secrets_in_environment


def test_a_secret_is_masked_as_written_and_as_escaped_in_a_url():
    assert Redactor(["p@ss word"]).text("p@ss word, p%40ss%20word, p%40ss+word") == "***, ***, ***"


def test_a_short_secret_does_not_eat_into_other_words():
    assert Redactor(["test"]).text("pytest logs in with test") == "pytest logs in with ***"


def test_passwords_are_masked_where_nobody_named_them():
    text = "PGPASSWORD=s3cret psql postgresql://app:s3cret@db/app TOKEN=$TOKEN"
    assert Redactor().text(text) == "PGPASSWORD=*** psql postgresql://app:***@db/app TOKEN=$TOKEN"


def test_the_longest_path_wins_and_only_whole_names_match():
    redactor = Redactor(paths={"/home/a": "~", "/home/a/shop": "."})
    assert redactor.text("/home/a/shop/x /home/a/shop2 /home/ann") == "./x ~/shop2 /home/ann"


def test_a_neighbour_with_a_suffix_is_another_folder():
    redactor = Redactor(paths={"/tmp/shop": "."})
    assert redactor.text("/tmp/shop.venv/bin, in /tmp/shop.") == "/tmp/shop.venv/bin, in .."


def test_dotenv_values_count_unless_too_short_to_be_secret():
    text = 'DEBUG=true\nexport DB_PASS=abc # why\nURL="redis://:pw1@cache"\n# OLD=commented\nEMPTY=\nNEXT=1\n'
    assert secrets_in_dotenv(text) == {"abc", "redis://:pw1@cache", "pw1"}


def test_only_variables_named_like_secrets_count():
    env = {"API_TOKEN": "abcdef", "EDITOR": "emacsclient", "PWD": "/somewhere"}
    assert secrets_in_environment(env) == {"abcdef"}


@pytest.mark.parametrize(
    "line",
    [
        "\ufeffACCOUNT={}",
        "ACCOUNT={}\t# local",
        "ACCOUNT: {}",
        "export ACCOUNT := {}\r\n",
        "ACCOUNT = '{}' # it's mine",
        "ACCOUNT=`{}`",
        "ACCOUNT={}#local",
        "ACCOUNT={}\nACCOUNT=",
        "BROKEN LINE\nACCOUNT={}",
    ],
)
def test_a_secret_is_found_however_its_line_is_written(line):
    assert "k7Rw92xq" in secrets_in_dotenv(line.format("k7Rw92xq"))


def test_plain_words_and_addresses_are_no_secrets_unless_named_so():
    plain = "localhost development us-east-1 127.0.0.1 http://localhost:3000/api/v1 noreply@shop.example.com"
    lines = [f"SETTING={value}" for value in plain.split()]
    lines += ["TOKEN_TYPE=bearer", "DB_PASSWORD=swordfish", "HOOK=https://chat.example.com/hook/Zk81Xq7w"]
    assert secrets_in_dotenv("\n".join(lines)) == {"swordfish", "https://chat.example.com/hook/Zk81Xq7w"}


def test_every_env_file_counts_but_not_what_is_committed(project):
    project.commit(
        {
            ".gitignore": ".env\nprivate/",
            "compose.yaml": "POSTGRES_PASSWORD: postgres",
            "backend/test.env": "API_KEY=test-key-4711\nEDITED_KEY=",
            "backend/.env": "DB_PASSWORD=postgres\nAPI_KEY=test-key-4711\nPASS=swordfish".encode("utf-16"),
            "private/prod.env": "ACCOUNT=k7Rw92xq",
        }
    )
    project.write({"backend/test.env": "EDITED_KEY=m3Tz55pd"})
    found = secrets_of(Project.find(project.root)) - secrets_in_environment(os.environ)
    assert found == {"swordfish", "k7Rw92xq", "m3Tz55pd"}
