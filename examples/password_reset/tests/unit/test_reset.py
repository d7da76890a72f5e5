import pytest

from accounts import mailer, reset


@pytest.fixture
def links(monkeypatch):
    """The mailer is mocked, so these tests cannot tell whether mail is ever sent."""
    sent = []
    monkeypatch.setattr(mailer, "send", lambda _to, _subject, text: sent.append(text.split()[-1]))
    return sent


def test_a_link_works_once(client, links):
    client.post("/forgot", data={"email": "ada@example.com"})
    answers = [client.post(links[0], data={"password": "second choice"}).status_code for _ in range(2)]
    assert answers == [200, 404]


def test_a_link_expires(client, links, monkeypatch):
    monkeypatch.setattr(reset, "LIFETIME_SECONDS", -1)
    client.post("/forgot", data={"email": "ada@example.com"})
    assert client.get(links[0]).status_code == 404


def test_an_unknown_address_gets_the_same_answer_and_no_mail(client, links):
    assert client.post("/forgot", data={"email": "nobody@example.com"}).status_code == 200
    assert links == []
