"""Nothing is mocked here: the running app, its migrated database and a real mail server."""

import os
import re

import httpx


def test_a_forgotten_password_is_reset_by_mail():
    site = httpx.Client(base_url=os.environ["APP_URL"], trust_env=False, timeout=30)
    mail = httpx.Client(base_url=os.environ["MAIL_API_URL"], trust_env=False, timeout=30)
    ada = {"email": "ada@example.com"}
    site.post("/signup", data=ada | {"password": "long forgotten"}).raise_for_status()

    site.post("/forgot", data=ada).raise_for_status()
    found = mail.get("/api/v1/search", params={"query": "to:ada@example.com"}).json()["messages"]
    assert found, "no mail reached ada@example.com"
    link = re.search(r"http\S+", mail.get(f"/api/v1/message/{found[0]['ID']}").json()["Text"])[0]

    assert "Choose a new password" in site.get(link).text
    site.post(link, data={"password": "easy to remember"}).raise_for_status()

    assert site.post("/login", data=ada | {"password": "long forgotten"}).status_code == 401
    assert "Welcome" in site.post("/login", data=ada | {"password": "easy to remember"}).text
