"""The same expectations of real Mailpit and of the built-in server that stands in for it."""

import json
import re
import smtplib
from email.message import EmailMessage
from urllib.error import HTTPError
from urllib.parse import quote

import pytest

from gate.services.kinds.mail.builtin import builtin_server
from gate.services.kinds.mail.local import mailpit
from gate.services.kinds.mail.mailbox import Mailbox, MailServer
from gate.services.pool import Pool
from gate.system.scratch import new_run
from tests.support.needs import need_program
from tests.support.services import fetch, send, subjects


@pytest.fixture(scope="module", params=["mailpit", "builtin"])
def ports(request):
    with new_run() as run:
        server = (
            builtin_server() if request.param == "builtin" else mailpit(need_program("mailpit"), "mail", run)
        )
        with server as ports:
            yield ports


@pytest.fixture
def env(ports):
    env = {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": ports[0], "MAIL_API_URL": f"http://127.0.0.1:{ports[1]}"}
    fetch(f"{env['MAIL_API_URL']}/api/v1/messages", "DELETE")
    return env


def api(env, route, method="GET", body=None):
    answer = fetch(f"{env['MAIL_API_URL']}/api/v1/{route}", method, body)
    return json.loads(answer) if answer.startswith(b"{") else answer


def send_invoice(env):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Cc"] = (
        "The Shop <shop@example.com>",
        "Zoë <zoe@example.com>",
        "cc@example.com",
    )
    mail["Subject"], mail["Message-ID"] = "Votre reçu du jour", "<r1@example.com>"
    mail.set_content("Total: 5 €\n.\nhttp://shop.test/r?token=" + "x" * 200 + "\n")
    mail.add_alternative("<p>Thanks</p>", subtype="html")
    mail.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="invoice.pdf")
    with smtplib.SMTP(env["SMTP_HOST"], env["SMTP_PORT"], "test") as smtp:
        smtp.login("anybody", "anything")
        smtp.send_message(mail, to_addrs=["zoe@example.com", "cc@example.com", "hidden@example.com"])


def test_a_message_is_read_in_full(env):
    send_invoice(env)
    (listed,) = api(env, "messages")["messages"]
    assert (listed["Read"], listed["Attachments"], listed["Snippet"]) == (False, 1, "Thanks")
    message = api(env, f"message/{listed['ID']}")
    for found in (listed, message):
        assert (found["Subject"], found["MessageID"]) == ("Votre reçu du jour", "r1@example.com")
        assert found["From"] == {"Name": "The Shop", "Address": "shop@example.com"}
        assert found["To"] == [{"Name": "Zoë", "Address": "zoe@example.com"}]
        assert [person["Address"] for person in found["Bcc"]] == ["hidden@example.com"]
    assert message["Text"].splitlines() == ["Total: 5 €", ".", "http://shop.test/r?token=" + "x" * 200]
    assert message["HTML"].strip() == "<p>Thanks</p>"
    (file,) = message["Attachments"]
    assert (file["FileName"], api(env, f"message/latest/part/{file['PartID']}")) == ("invoice.pdf", b"%PDF")
    assert api(env, "message/latest/headers")["Cc"] == ["cc@example.com"]
    assert b"invoice.pdf" in api(env, "message/latest/raw")
    assert api(env, "messages")["unread"] == 0


def test_the_list_is_newest_first_and_paged(env):
    for subject in "abc":
        send(env, subject)
    page = api(env, "messages?start=1&limit=1")
    assert (subjects(env), page["total"], [m["Subject"] for m in page["messages"]]) == (
        ["c", "b", "a"],
        3,
        ["b"],
    )


def test_search(env):
    send_invoice(env)
    send(env, "Hello")
    invoice, hello = ["Votre reçu du jour"], ["Hello"]
    expected = {
        "to:ZOE@example.com": invoice,
        'to:"ada@example.com"': hello,
        "-to:ada": invoice,
        "to:ada subject:jour": [],
        'subject:"du jour"': invoice,
        "bcc:hidden": invoice,
        "addressed:cc@example.com": invoice,
        "has:attachment": invoice,
        "thanks": invoice,
        "is:unread": hello + invoice,
        "nothing-like-it": [],
    }
    pages = {query: api(env, f"search?query={quote(query)}") for query in expected}
    assert {query: [m["Subject"] for m in page["messages"]] for query, page in pages.items()} == expected
    assert (pages["thanks"]["messages_count"], pages["thanks"]["total"]) == (1, 2)


def test_deleting_does_not_lower_the_count_of_messages_received(env):
    before = api(env, "info")["RuntimeStats"]["SMTPAccepted"]
    for subject in ("one", "two", "three"):
        send(env, subject)
    api(env, "messages", "DELETE", {"IDs": [api(env, "message/latest")["ID"]]})
    api(env, "search?query=subject:one", "DELETE")
    assert subjects(env) == ["two"]
    api(env, "messages", "DELETE")
    assert (subjects(env), api(env, "info")["RuntimeStats"]["SMTPAccepted"] - before) == ([], 3)


@pytest.mark.parametrize(
    ("route", "status"), [("message/latest", 404), ("message/x", 404), ("search?query=", 400)]
)
def test_errors(env, route, status):
    with pytest.raises(HTTPError) as raised:
        api(env, route)
    assert raised.value.code == status


def send_newsletter(env):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "news@example.com", "bob+Promo@example.com", "50% off_now"
    mail["X-Tags"], mail["List-Unsubscribe"] = "weekly, Big Sale", "<https://shop.test/stop>"
    mail["Message-ID"] = "<n1@example.com>"
    mail.set_content("Only in plain")
    page = '<p>Co<b>upon</b> &amp; <a href="https://shop.test/go">more</a></p><img src="cid:logo">'
    mail.add_alternative(page, subtype="html")
    mail.get_payload()[1].add_related(b"PNG", "image", "png", cid="<logo>")
    with smtplib.SMTP(env["SMTP_HOST"], env["SMTP_PORT"], "test") as smtp:
        smtp.send_message(mail)


def answers(smtp, port, routes):
    """Each route's status and body, less what differs between two deliveries of the same mail."""
    env = {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": smtp, "MAIL_API_URL": f"http://127.0.0.1:{port}"}
    send_invoice(env)
    send_newsletter(env)
    ids = [message["ID"] for message in api(env, "messages")["messages"]]

    def comparable(pairs):
        return {
            key: value or None for key, value in pairs if key not in ("Created", "Date", "Size", "Received")
        }

    def answer(route):
        try:
            body = fetch(env["MAIL_API_URL"] + quote(route, safe="/?=&")).decode()
        except HTTPError as error:
            return error.code
        body = re.sub(
            r"={15}\d+==", "boundary", body.replace(ids[0], "newsletter").replace(ids[1], "invoice")
        )
        return json.loads(body, object_pairs_hook=comparable) if body.startswith("{") else body

    return {route: answer(route) for route in routes}


def test_the_built_in_server_answers_as_mailpit_does():
    queries = """to:zoe to:ZOË to:nobody to: -to: !from:news cc:cc bcc:hidden reply-to:x addressed:shop@ to:bob+promo
        subject:50%now subject:REÇU subject:off_ message-id:r1 tag:promo tag:week is:tagged -is:tagged is:nothing
        has:inline has:attachment coupon plain total shop.test/go href invoice.pdf hidden "& -""".split()
    views = (
        "/api/v1/message/latest",
        "/view/latest.txt",
        "/view/latest.html",
        "/api/v1/message/latest/headers",
    )
    routes = [
        f"/api/v1/search?query={query}" for query in (*queries, 'tag:"big sale"', '"& more"', "zoe jour")
    ]
    routes += [
        f"/api/v1/messages?{paging}" for paging in ("limit=0", "start=9", "limit=x&start=-1", "query=to:x")
    ]
    routes += [
        "/view/latest.txt",
        "/api/v1/search?query=is:unread",
        "/view/x.txt",
        "/api/v1/message/latest/part/9",
    ]
    routes += [f"{view}?query={query}" for view in views for query in ("to:zoe", "to:bob", "to:nobody", "")]
    with new_run() as run, mailpit(need_program("mailpit"), "mail", run) as real, builtin_server() as ours:
        expected, found = answers(*real, routes), answers(*ours, routes)
    assert expected["/view/latest.txt?query=to:nobody"] == 404
    for route in routes:
        assert found[route] == expected[route], route


def test_what_the_built_in_server_lacks_is_an_error():
    routes = [
        "tags",
        "messages?before=2020-01-01",
        "message/latest?query=after:2020/01/01",
        "message/latest/link-check",
    ]
    with builtin_server() as ports:
        assert set(answers(*ports, [f"/api/v1/{route}" for route in routes]).values()) == {501}


def world_of(box):
    pool = Pool(lambda _: box)
    return MailServer(pool.borrow, list).share(None)


def test_mail_that_an_external_server_already_held_is_left_there(env):
    send(env, "The developer's")
    box = Mailbox("mail", "127.0.0.1", env["SMTP_PORT"], env["MAIL_API_URL"], spare_existing=True)
    with world_of(box) as share:
        send(env, "The test's")
        assert share.usage().summary == "1 message"
    assert subjects(env) == ["The developer's"]
    assert "already held mail" in box.notes[0]


def test_messages_to_a_server_with_no_known_api_are_counted_on_the_way(env):
    with world_of(Mailbox("mail", "127.0.0.1", env["SMTP_PORT"], None)) as share:
        smtplib.SMTP(share.address.standard["SMTP_HOST"], share.address.standard["SMTP_PORT"], "test").quit()
        assert share.usage().used is False
        send(share.address.standard)
        send_invoice(share.address.standard)
        assert share.usage().summary == "2 messages"
    assert len(subjects(env)) == 2
