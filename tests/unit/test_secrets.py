import pytest

from gate.system.secrets import find_secrets, redact
from tests.support.tokens import GITHUB_TOKEN, KEY_HEADER, NOISE, PRIVATE_KEY


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f'TOKEN = "{GITHUB_TOKEN}"', "a GitHub token"),
        (f"https://{GITHUB_TOKEN}@github.com/a/b", "a GitHub token"),
        ("id: AKIA" + NOISE[:16].upper(), "an AWS access key"),
        (f"AWS_SECRET_ACCESS_KEY={NOISE[:40]}", "an AWS secret key"),
        ("sk_" + "live_" + NOISE[:24], "a Stripe key"),
        ("sk-" + "ant-api03-" + NOISE, "an Anthropic key"),
        ("xoxb-" + "1234567890-" + NOISE[:24], "a Slack token"),
        (PRIVATE_KEY, "a private key"),
        (PRIVATE_KEY.replace("\n", "\\n"), "a private key"),
        (PRIVATE_KEY.replace("\n", '\\n" +\n  "'), "a private key"),
        (f"{KEY_HEADER}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,1A\n\n{NOISE}\n", "a private key"),
    ],
)
def test_keys_and_tokens_are_certain_and_redacted(text, kind):
    assert [(secret.kind, secret.certain) for secret in find_secrets(text)] == [(kind, True)]
    assert NOISE[:12].lower() not in (redact(text) + repr(find_secrets(text))).lower()


@pytest.mark.parametrize(
    "text",
    [
        f'password = "{NOISE[:16]}"',
        f"API_KEY={NOISE[:24]}",
        f"postgres://app:{NOISE[:12]}@db.internal.net/app",
        "sk_" + "test_" + NOISE[:24],
        "ghp_" + "FAKE" + NOISE[:32],
    ],
)
def test_look_alikes_are_only_suspect(text):
    assert [secret.certain for secret in find_secrets(text)] == [False]


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "GITHUB_TOKEN=ghp_" + "x" * 36,
        'api_key = "your-api-key-123"',
        'token = os.environ["SERVICE_2_TOKEN"]',
        "postgres://app:password@localhost/app",
        f'if text.startswith("{KEY_HEADER}"):\n    return parse_the_private_key(text)',
        f"{KEY_HEADER}\n...\n",
        f"task-{NOISE}",
        f'"integrity": "sha512-{NOISE}"',
    ],
)
def test_placeholders_and_documented_examples_are_nothing(text):
    assert find_secrets(text) == []


def test_a_name_that_is_only_about_a_credential_holds_none():
    assert find_secrets("TOKEN_URL = '/oauth2/v1/token'\ntokenizer = 'bert-base-uncased-v2'\n") == []
