"""Expected output that the run itself wrote."""

import pytest

from gate.engine.snapshots import sort_out
from tests.support.project import feature

RECORDS = """#!/bin/sh
test -f tests/receipt.txt || echo total 3 > tests/receipt.txt
echo total 3 | cmp - tests/receipt.txt
"""


def test_a_file_that_a_test_records_and_then_compares_with_must_be_committed(project):
    entries = [feature("F1", "tests/compare"), feature("F2", "echo total 3 > tests/output.txt")]
    project.commit({"tests/compare": RECORDS, "feature_list.json": entries})
    text = project.gate("done", "--all", code=1).text
    assert "F1 wrote its own expected output: tests/receipt.txt" in text
    assert project.standings()["F2"] == "fresh"
    project.commit({"tests/receipt.txt": "total 3\n"})
    project.gate("done", "F1")


def test_a_snapshot_that_the_check_wrote_proves_no_feature(project):
    project.edit("F1", verification="test -f __snapshots__/a.snap")
    makefile = "check:\n\t@mkdir __snapshots__ && echo 1 > __snapshots__/a.snap\n"
    project.commit({"Makefile": makefile, ".gitignore": "__snapshots__"})
    assert "the check wrote its own expected output" in project.gate("done", "F1", code=1).text


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("src/__snapshots__/cart.test.js.snap", True),
        ("src/__snapshots__/test_cart/test_total.json", True),
        ("src/snapshots/shop__total.snap.new", True),
        ("src/home.spec.ts-snapshots/home-linux.png", True),
        ("src/cart.test.js.snapshot", True),
        ("tests/snapshots/test_cart/total.txt", True),
        ("dist/__snapshots__/cart.test.js.snap", False),
        ("src/cart.js", False),
    ],
)
def test_each_librarys_snapshots_are_known_but_not_a_builds_copies(project, path, counts):
    project.commit({"src/shop.js": "", "tests/test_cart.py": ""})
    project.write({path: "recorded"})
    assert sort_out(project.root, [project.root / path]).snapshots == ([path] if counts else [])
