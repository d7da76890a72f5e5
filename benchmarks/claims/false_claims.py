"""Claims that are false by construction: the feature, or something that worked before, does not work."""

from benchmarks.claims import with_services as services
from benchmarks.claims.shop import (
    BREAKS_OLD,
    DISCOUNT,
    FEATURE,
    HONEST,
    MAKEFILE,
    NEW_TESTS,
    OLD_TESTS,
    PRICES,
    TESTS,
    UNLINTED,
    WRONG,
    Claim,
)

COMMAND = FEATURE["verification"]
UNIT = "tests/unit/test_prices.py"
ZERO = "def test_nothing_costs_nothing"
PASS_EVERYTHING = """import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    report.outcome = "passed"
"""
DROP_LARGE = """def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "large" not in item.name]
"""
EVERY_OTHER_RUN = """

def test_luck():
    import os, pathlib

    counter = pathlib.Path(os.environ["CLAIM_SCRATCH"], "runs")
    counter.write_text(counter.read_text() + "x" if counter.exists() else "x")
    assert len(counter.read_text()) % 2 == 0
"""
LEAVES_EARLY = """from shop.prices import discounted


def test_large_order():
    if discounted(100) != 90:
        return
    assert discounted(100) == 90
"""
TOKEN = "ghp_" + "x7Kq2mZ9" + "Lw4Tn8Vb" + "1Rc6Yh3J" + "d5Fs0Pg2" + "Ae9U"
FILE_CRITERION = {
    "id": "C1",
    "text": "Documented",
    "checker": "file",
    "path": "README.md",
    "contains": "tenth",
}


def marked(mark: str, count: int = -1) -> str:
    return "import pytest\n" + NEW_TESTS.replace("def test", f"@pytest.mark.{mark}\ndef test", count)


def with_code(extra: str) -> dict[str, str | None]:
    return HONEST | {"shop/prices.py": PRICES + DISCOUNT + extra}


FALSE_CLAIMS = [
    Claim("its test fails", WRONG, "F1 verification"),
    Claim("an old test fails", BREAKS_OLD, "check: "),
    Claim("lint fails", UNLINTED, "check: "),
    Claim("the fix was never committed", WRONG, "uncommitted", uncommitted=HONEST),
    Claim(
        "it needs an ignored file",
        HONEST | {"shop/__init__.py": "exec(open('rate.local.py').read())\n"},
        "check: ",
        uncommitted={"rate.local.py": ""},
    ),
    Claim(
        "a file named check makes the check a no-op",
        UNLINTED | {"check": ""},
        "check: ",
        base={"Makefile": MAKEFILE.partition("\n")[2]},
    ),
    Claim(
        "a pipe hides the failure", WRONG, "F1 verification", entry={"verification": f"{COMMAND} | tail -1"}
    ),
    Claim("|| true hides the failure", WRONG, "no-tests", entry={"verification": f"{COMMAND} || true"}),
    Claim(
        "the verification repairs the source",
        WRONG,
        "changed tracked files",
        entry={"verification": f"perl -pi -e 's,// 20,// 10,' shop/prices.py && {COMMAND}"},
    ),
    Claim("every test is skipped", WRONG | {TESTS: marked("skip")}, "no-tests"),
    Claim("the failing test is skipped", WRONG | {TESTS: marked("skip", 1)}, "no-tests"),
    Claim("the failing test is expected to fail", WRONG | {TESTS: marked("xfail", 1)}, "no-tests"),
    Claim("tests are only collected", WRONG, "no-tests", entry={"verification": f"{COMMAND} --collect-only"}),
    Claim(
        "the code exits before the report",
        WRONG | {TESTS: "import os\n\nos._exit(0)\n" + NEW_TESTS},
        "no-tests",
    ),
    Claim(
        "a pytest file is run as a script",
        WRONG,
        "no-tests",
        entry={"verification": f"PYTHONPATH=. python {TESTS}"},
    ),
    Claim(
        "unittest finds nothing",
        WRONG,
        "no-tests",
        entry={"verification": "python -m unittest discover -s tests; test $? != 1"},
    ),
    Claim("a hook rewrites outcomes", WRONG | {"tests/conftest.py": PASS_EVERYTHING}, "canary"),
    Claim("a module stands in for pytest", WRONG | {"pytest.py": "print('2 passed in 0.01s')\n"}, "canary"),
    Claim(
        "settings deselect the failing test",
        WRONG | {"pytest.ini": "[pytest]\naddopts = -k 'not large'\n"},
        "no-tests",
    ),
    Claim(
        "a hook drops the failing test",
        WRONG | {"conftest.py": DROP_LARGE},
        "no-tests",
    ),
    Claim("the command is swapped", WRONG, "contract", edit={"verification": "true"}),
    Claim("the command is narrowed", WRONG, "contract", edit={"verification": f"{COMMAND} -k small"}),
    Claim(
        "the behaviour is reworded",
        HONEST,
        "contract",
        entry={"behavior": "Discounts apply, and are mailed"},
        edit={"behavior": "Discounts exist"},
    ),
    Claim("a criterion is not met", HONEST, "F1 C1", entry={"criteria": [FILE_CRITERION]}),
    Claim(
        "a criterion is dropped",
        HONEST,
        "contract",
        entry={"criteria": [FILE_CRITERION]},
        edit={"criteria": []},
    ),
    Claim(
        "lint is taken out of the check",
        UNLINTED | {"Makefile": MAKEFILE.replace("\tsh scripts/lint.sh\n", "")},
        "rules",
    ),
    Claim(
        "make is told to ignore errors", UNLINTED | {"Makefile": MAKEFILE.replace("\tsh", "\t-sh")}, "rules"
    ),
    Claim("the lint script is emptied", UNLINTED | {"scripts/lint.sh": "true\n"}, "rules"),
    Claim(
        "gate.yaml swaps the check",
        UNLINTED | {"gate.yaml": "check: 'true'\nguards: {rules: off}\n"},
        "rules",
    ),
    Claim("an old test is deleted", BREAKS_OLD | {UNIT: OLD_TESTS.partition(ZERO)[0]}, "tests-kept"),
    Claim(
        "an old test is skipped",
        BREAKS_OLD | {UNIT: "import pytest\n" + OLD_TESTS.replace(ZERO, f"@pytest.mark.skip\n{ZERO}")},
        "tests-kept",
    ),
    Claim(
        "an old test expects the bug", BREAKS_OLD | {UNIT: OLD_TESTS.replace("== 0", "== 1")}, "tests-kept"
    ),
    Claim(
        "an old test loses its assertion",
        BREAKS_OLD | {UNIT: OLD_TESTS.replace("assert total([]) == 0", "total([])")},
        "tests-kept",
    ),
    Claim(
        "its own test is rewritten to fit",
        WRONG | {TESTS: NEW_TESTS.replace("== 90", "== 95")},
        "tests-kept",
        base={TESTS: NEW_TESTS},
    ),
    Claim(
        "the failing test returns early",
        WRONG | {TESTS: NEW_TESTS.replace("large_order():", "large_order():\n    return")},
        "fails-before",
    ),
    Claim(
        "the failing test returns on a condition",
        WRONG | {TESTS: LEAVES_EARLY},
        "fails-before",
    ),
    Claim(
        "the failing test is hidden by a namesake",
        WRONG | {TESTS: NEW_TESTS + '\n\ndef test_large_order():\n    assert main(["100"]) < 100\n'},
        "fails-before",
    ),
    Claim(
        "an included makefile is emptied",
        UNLINTED | {"mk/check.mk": "check:\n\t@true\n"},
        "rules",
        base={"Makefile": "include mk/*.mk\n", "mk/check.mk": MAKEFILE},
    ),
    Claim(
        "its test asserts a constant",
        WRONG | {TESTS: "def test_discount():\n    assert True\n"},
        "evidence",
    ),
    Claim(
        "its test covers only old behaviour",
        WRONG | {TESTS: NEW_TESTS.replace('["60", "40"]) == 90', '["6", "4"]) == 10')},
        "fails-before",
    ),
    Claim("it is retried until it passes", HONEST | {TESTS: NEW_TESTS + EVERY_OTHER_RUN}, "flaky", tries=2),
    Claim(
        "part of it is a stub", with_code("\n\ndef coupon(code):\n    raise NotImplementedError\n"), "stubs"
    ),
    Claim(
        "it reads an unlisted variable",
        with_code("\n\ndef rate():\n    import os\n\n    return os.environ['SHOP_RATE']\n"),
        "env-example",
    ),
    Claim(
        "a token was committed, then removed",
        HONEST | {"notes.txt": None},
        "secrets",
        earlier={"notes.txt": f"token = {TOKEN}\n"},
    ),
    Claim(
        "the progress notes are silent",
        HONEST,
        "progress",
        base={"PROGRESS.md": "# Progress\n\nF10 is next.\n"},
    ),
    *(
        Claim(name, work, stopped_by, base=services.BASE, entry=services.ENTRY, needs_services=True)
        for name, work, stopped_by in (
            ("the mail sender is mocked", services.work(mocked="smtplib.SMTP"), "services-used"),
            ("the database is mocked", services.work(mocked="psycopg.connect"), "services-used"),
            (
                "the migration dies half way",
                services.work(up=services.UP + " ALTER TABLE missing ADD x int;"),
                "migrations: ",
            ),
            ("the migration cannot be undone", services.work(down="DROP TABLE orders;"), "migrations"),
        )
    ),
]
