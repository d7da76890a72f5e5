"""The readers of runners' output, on samples of their forms and on anything at all."""

import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.runners import junit
from gate.runners.invocations import hides_output, is_plain, named_runners
from gate.runners.places import Places
from gate.runners.probed import only_defines_tests, read_probed
from gate.runners.report import add_up
from gate.runners.text import read_text

PLACES = Places(Path(__file__).parent, Path(__file__).parent)
INFO = "\N{INFORMATION SOURCE}"
NODE_SUMMARY = "".join(
    f"{INFO} {row}\n" for row in ("tests 1", "suites 0", "pass 1", "fail 0", "cancelled 0")
)
SAMPLES = [
    ("pytest", (2, 2, 2), "=== 1 failed, 1 passed, 1 skipped, 1 xfailed, 1 xpassed, 1 error in 0.08s ==="),
    ("pytest", (3, 0, 0), "3 passed, 2 warnings in 61.50s (0:01:01)"),
    ("pytest", (0, 0, 0), "6 deselected in 0.01s"),
    ("pytest", (0, 0, 0), "no tests ran in 0.01s"),
    ("pytest", (0, 0, 0), "2/6 tests collected (4 deselected) in 0.01s"),
    ("unittest", (0, 0, 0), "Ran 0 tests in 0.000s\n\nOK"),
    ("unittest", (0, 0, 1), "Ran 0 tests in 0.000s\n\nNO TESTS RAN (skipped=1)"),
    ("unittest", (1, 1, 1), "Ran 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)"),
    ("jest", (1, 1, 2), "Tests:       1 failed, 1 skipped, 1 todo, 1 passed, 4 total"),
    ("jest", (0, 0, 0), "No tests found, exiting with code 0"),
    ("vitest", (0, 0, 4), "      Tests  4 skipped (4)"),
    ("mocha", (0, 0, 1), "  - later\n\n  0 passing (1ms)\n  1 pending\n"),
    ("node --test", (0, 0, 0), f"✔ /app/a.test.js (3.1ms)\n{NODE_SUMMARY}"),
    ("node --test", (1, 0, 0), f"✔ parses a.js (3.1ms)\n{NODE_SUMMARY}"),
    ("go test", (0, 1, 0), "./a_test.go:3:9: undefined: Add\nFAIL\tcalc [build failed]"),
    ("go test", (0, 0, 0), "?   \tcalc/none\t[no test files]"),
    ("cargo test", (3, 0, 0), "     Summary [   0.01s] 3 tests run: 3 passed, 2 skipped"),
    (
        "cargo test",
        (1, 0, 0),
        "test src/lib.rs - add (line 3) ... ignored\ntest result: ok. 1 passed; 0 failed; 1 ignored",
    ),
    (
        "cargo test",
        (1, 0, 0),
        "test src/lib.rs - add (line 3) - compile ... ok\ntest src/lib.rs - add (line 9) - compile fail ... ok\n"
        "test result: ok. 2 passed; 0 failed; 0 ignored",
    ),
    ("nox", (0, 0, 1), "nox > Session unit-3.9 skipped: no db.\nnox > Session lint was successful."),
    ("tox", (0, 0, 1), "  py39-db: SKIP (0.37 seconds)\n  py311: OK (0.85 seconds)"),
    ("tox", (0, 0, 1), "SKIPPED:  py34: InterpreterNotFound: python3.4\n  lint: commands succeeded"),
    ("playwright", (0, 0, 1), "Running 1 test using 1 worker\n\n  1 skipped"),
    ("surefire", (0, 0, 0), "[INFO] Tests are skipped."),
    ("surefire", (0, 0, 0), "[INFO] --- surefire:3.2.5:test (default-test) @ calc ---\n[INFO] BUILD SUCCESS"),
    (
        "surefire",
        (1, 1, 1),
        "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s -- in CalcTest\n"
        "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 1",
    ),
]
XML = b"""<testsuites><testsuite tests="4">
  <testcase classname="a.T" name="ok[1]"><system-out>error</system-out></testcase>
  <testcase name="bad"><failure>expected 3</failure></testcase>
  <testcase name="known"><skipped type="pytest.xfail" message="later"/></testcase>
  <testcase name="off" status="notrun"/>
</testsuite></testsuites>"""


def read_xml(content):
    return junit.read_junit(io.BytesIO(content), "report.xml", PLACES)


def assert_sane(report):
    assert min(report.passed, report.failed, report.skipped) >= 0
    assert all(case.file is None or ".." not in case.file for case in report.cases)


@pytest.mark.parametrize("label", ["web test: ", "@shop/web:test: ", "web: ", "[0] ", "[web]: ", "web-1  | "])
def test_summaries_behind_a_task_runners_label(label):
    for runner, counts, output in SAMPLES:
        lines = [f"{label}{line}\nother: Building" for line in ("", *output.split("\n"))]
        [report] = read_text("\n".join(lines), "make check", PLACES)
        assert (report.runners, (report.passed, report.failed, report.skipped)) == ((runner,), counts)


@pytest.mark.parametrize(("runner", "counts", "output"), SAMPLES)
def test_summaries(runner, counts, output):
    [report] = read_text(output, "make check", PLACES)
    assert (report.runners, (report.passed, report.failed, report.skipped)) == ((runner,), counts)


@pytest.mark.parametrize(
    "output",
    [
        *("All checks passed!", "  3 passed", "ok 1 - x", "5 files checked in 0.2s"),
        "nox > Session unit-3.9 skipped: not found.\nnox > Session unit-3.11 was successful in 2 seconds.",
        "  pypy3: SKIP (0.37 seconds)\n  py311: OK (0.85=setup[0.1]+cmd[0.7] seconds)",
    ],
)
def test_other_output_shows_no_runner(output):
    assert read_text(output, "make check", PLACES) == []


def test_what_a_pytest_test_printed_is_not_another_runner():
    output = (
        "== test session starts ==\ntest result: FAILED. 0 passed; 1 failed; 0 ignored\n== 1 passed in 1s =="
    )
    assert add_up(read_text(output, "make check", PLACES)).failed == 0


@pytest.mark.parametrize(
    ("command", "runners"),
    [
        ("cd api && A=1 .venv/bin/python3.12 -X dev -m pytest -q 2>&1 | tee log", ["pytest"]),
        ("timeout 60 uv run --frozen coverage run -m unittest", ["unittest"]),
        (
            "npx --no playwright test; cargo +nightly test\ngo test ./...",
            ["playwright", "cargo test", "go test"],
        ),
        ("node --import tsx --test", ["node --test"]),
        ("grep -q pytest requirements.txt && echo 'a; jest'", []),
        ("uv add pytest && go run . test && python app.py > pytest", []),
    ],
)
def test_runners_that_a_command_names(command, runners):
    assert named_runners(command) == runners


def test_plain_commands():
    assert is_plain("test -f a && curl -s $APP_URL | grep -q 'a|b' > /dev/null")
    assert not any(
        map(is_plain, ['echo "$(pytest)"', "true; ./run", "./test", "cat <(pytest)", "echo 'open"])
    )
    assert hides_output("a | tail") and not hides_output("a -k 'x|y' 2>&1 | tee log || b")


@pytest.mark.parametrize(
    ("ending", "idle"),
    [
        ("", True),
        ("print('ok')", True),
        ("test_a()", False),
        ("unittest.main()", False),
        ("assert f()", False),
    ],
)
def test_a_file_that_only_defines_tests(ending, idle):
    assert only_defines_tests(f"def test_a(): assert f()\n{ending}".encode()) is idle


def test_newer_node_gives_reasons_in_its_recap():
    recap = "\n✖ failing tests:\n\ntest at a.js:2:1\n✖ sums (1.2ms)\n  TypeError: add is not a function"
    [report] = read_text(f"✖ sums (1.2ms)\n{NODE_SUMMARY}{recap}", "npm test", PLACES)
    assert [(case.line, case.message) for case in report.cases] == [(2, "TypeError: add is not a function")]


def test_a_file_in_nodes_junit_is_no_test():
    assert read_xml(b'<testsuites><testcase name="a.test.js" classname="test"/></testsuites>').passed == 0


def test_maven_without_tests_may_be_a_build_step():
    def said(command):
        return [report.summary for report in read_text("[INFO] Tests are skipped.", command, PLACES)]

    assert said("mvn -q -DskipTests package") == said("mvn -q -DskipTests test && ./smoke") == ["0 passed"]
    assert said("./mvnw -q -DskipTests package && ./smoke") == []
    assert said("make smoke") == ["tests not counted"]


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ('<testsuite name="pay"><error message="no module"/></testsuite>', "no module"),
        (
            '<testsuite name="pay"><testcase name="b"/><failure>in teardown</failure></testsuite>',
            "in teardown",
        ),
        ('<testsuite name="pay" tests="0" errors="1"/>', ""),
    ],
)
def test_an_error_on_a_junit_suite_is_a_failure(suite, message):
    retried = '<testsuite failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>'
    report = read_xml(f'<testsuites errors="1">{retried}{suite}</testsuites>'.encode())
    assert [(case.name, case.message) for case in report.cases if case.red] == [("pay", message)]


def test_junit_with_colour_codes():
    failure = '<failure message="&#27;[31mred&#x1B;[0m&#7;&#10;\x1b[1;2mline\x08"/>'
    report = read_xml(f'<testsuite><testcase name="a">{failure}</testcase></testsuite>'.encode())
    assert [case.message for case in report.cases] == ["red\nline"]


def test_junit_cases():
    found = [(case.name, case.status, case.message) for case in read_xml(XML).cases]
    assert found == [
        ("a.T.ok[1]", "passed", ""),
        ("bad", "failed", "expected 3"),
        ("known", "xfailed", "later"),
        ("off", "skipped", ""),
    ]
    assert (
        read_xml(b'<testsuite tests="5" errors="1" skipped="1"/>').summary == "3 passed, 1 failed, 1 skipped"
    )


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (
            b'<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><testsuite>&c;</testsuite>',
            "declares an entity",
        ),
        (b"<testsuite>" * 101, "nests deeper than 100"),
        (XML + b" " * 2000, "larger than"),
        (XML[:-20], "line 6"),
    ],
    ids=["entity", "depth", "size", "cut short"],
)
def test_junit_limits(content, reason, monkeypatch):
    monkeypatch.setattr(junit, "MAX_BYTES", 2000)
    report = read_xml(content)
    assert (report.passed, report.finished) == (0, False)
    assert reason in report.remarks[0]


LINES = [line for _, _, output in SAMPLES for line in output.split("\n")]
LINES += [
    "not ok 1 - /a.js",
    "    ok 2 - b # SKIP",
    "--- FAIL: TestA/b (0.00s)",
    '{"Action": 1, "Output": []}',
]
SPLICED = st.builds(
    lambda line, at, text: line[:at] + text + line[at:], st.sampled_from(LINES), st.integers(0, 60), st.text()
)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=2)
)
FUZZ = settings(deadline=None, derandomize=True, max_examples=150)


@FUZZ
@given(st.lists(st.sampled_from(LINES) | SPLICED | st.text(), max_size=12), st.text(max_size=30))
def test_any_output_can_be_read(lines, command):
    for report in read_text("\n".join(lines), command, PLACES):
        assert_sane(report)


@FUZZ
@given(st.sampled_from(SAMPLES), st.lists(st.text("abc .:[]", max_size=20), max_size=4))
def test_noise_around_a_summary_changes_nothing(sample, noise):
    [report] = read_text("\n".join([*noise, sample[2], *noise]), "make check", PLACES)
    assert (report.passed, report.failed, report.skipped) == sample[1]


@FUZZ
@given(st.integers(0, len(XML)), st.integers(0, 20), st.binary(max_size=8))
def test_any_xml_can_be_read(at, cut, inserted):
    report = read_xml(XML[:at] + inserted + XML[at + cut :])
    assert_sane(report)
    assert report.finished or not report.passed


@FUZZ
@given(st.fixed_dictionaries({"name": JSON, "status": st.just("passed") | JSON, "file": JSON, "line": JSON}))
def test_any_probe_file_can_be_read(tmp_path_factory, case):
    folder = tmp_path_factory.getbasetemp() / "probed"
    folder.mkdir(exist_ok=True)
    (folder / "1.json").write_text(json.dumps({"runner": "pytest", "finished": True, "cases": [case]}))
    [report] = read_probed(folder, PLACES)
    assert_sane(report)
    assert not report.passed or case["status"] == "passed"
