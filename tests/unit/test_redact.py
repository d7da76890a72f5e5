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
