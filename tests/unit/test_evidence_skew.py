"""The other value that a broken Python function gives."""

import datetime
import enum
import runpy
import threading
from collections import namedtuple
from decimal import Decimal

import flask
import pytest
from starlette.responses import JSONResponse

from gate.guards.evidence.marks import RUNTIME

runtime = runpy.run_path(str(RUNTIME / "marks.py"))
skew = runtime["skew"]
Size, Point = enum.Enum("Size", "SMALL LARGE"), namedtuple("Point", "x y")


@pytest.mark.parametrize(
    ("value", "other"),
    [
        (True, False),
        (Decimal("1.50"), Decimal("2.50")),
        ("Zed 19", "Afe 20"),
        ("", "x"),
        ('{"n": 1}', '{"n": 2}'),
        (Size.LARGE, Size.SMALL),
        (datetime.date(2020, 1, 31), datetime.date(2020, 2, 1)),
        (Point(1, None), Point(2, None)),
        ({"all": [{1}], "none": []}, {"all": [{2}], "none": []}),
        (("page", 200), ("qbhf", 200)),
        ((5, 200), (6, 201)),
    ],
)
def test_a_result_becomes_another_of_its_type(value, other):
    assert (skew(value), type(skew(value))) == (other, type(value))


@pytest.mark.parametrize(
    ("value", "other"),
    [
        ("http://127.0.0.1:80/a", "http://127.0.0.1:80/b"),
        ("/srv/data/a.txt", "/srv/data/b.uyu"),
        ("/srv", "/srv"),
        ("127.0.0.1", "127.0.0.1"),
        ({"pid": 7, "db_port": 80, "tries": 1}, {"pid": 7, "db_port": 80, "tries": 2}),
    ],
)
def test_it_never_names_another_host_process_or_folder(value, other):
    assert skew(value) == other


def test_what_hides_its_state_is_left_as_it_is():
    value = (threading.Lock(), threading.Thread())
    assert skew(value) is value


def test_a_response_keeps_its_status_and_gets_another_body():
    werkzeug, starlette = flask.Response('{"n":9}', 201), JSONResponse({"n": 9})
    other = skew(werkzeug)
    assert (other.status_code, other.data, other.content_length) == (201, b'{"n": 10}', 9)
    assert (skew(starlette).body, skew(starlette).headers.get("content-length")) == (b'{"n": 10}', None)
    assert (werkzeug.data, werkzeug.content_length, starlette.body) == (b'{"n":9}', 7, b'{"n":9}')
