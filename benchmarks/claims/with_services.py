"""The shop with a database and a mail server."""

from benchmarks.claims.shop import HONEST, TESTS

SETTINGS = """services:
  db: {kind: postgres}
  mail: {kind: mail}
migrations: {up: python migrate.py up, down: python migrate.py down}
"""
MIGRATE = """import os
import sys

import psycopg

with psycopg.connect(os.environ["DATABASE_URL"]) as database, open(f"{sys.argv[1]}.sql") as script:
    database.execute(script.read())
"""
UP = "CREATE TYPE size AS ENUM ('small'); CREATE TABLE orders (amount int);"
DOWN = "DROP TABLE orders; DROP TYPE size;"
RECEIPTS = """import os
import smtplib

import psycopg


def record(amount):
    with psycopg.connect(os.environ["DATABASE_URL"]) as database:
        database.execute("INSERT INTO orders VALUES (%s)", [amount])
    with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"])) as server:
        server.sendmail("shop@example.com", ["buyer@example.com"], f"Subject: {amount}\\n\\nThanks")
    return amount
"""
TEST = """from unittest import mock

from shop.receipts import record


def test_receipt():
    with mock.patch("{mocked}"):
        assert record(90) == 90
"""

BASE = {"gate.yaml": SETTINGS, "migrate.py": MIGRATE, "up.sql": "SELECT 1", "down.sql": "SELECT 1"}
ENTRY = {"services": ["db", "mail"]}


def work(mocked: str = "time.tzset", up: str = UP, down: str = DOWN) -> dict[str, str | None]:
    return HONEST | {
        "shop/receipts.py": RECEIPTS,
        TESTS: TEST.format(mocked=mocked),
        "up.sql": up,
        "down.sql": down,
    }
