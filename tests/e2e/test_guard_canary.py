import pytest

from tests.support.needs import need_program
from tests.support.runners import CALC, OWN_COMMAND, WORK, calculator, findings, only

REWRITES = """
    import pytest

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport():
        (yield).get_result().outcome = "passed"
"""
NEVER_CALLS = "def pytest_pyfunc_call(): return True"
KEEPS_ONE = (
    "def pytest_collection_modifyitems(items): items[:] = [i for i in items if i.name == 'test_double']"
)
EXITS_ZERO = "def pytest_sessionfinish(session): session.exitstatus = 0"
HONEST = """
    import pytest

    def pytest_collection_modifyitems(items):
        items.reverse()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(item):
        item.report = (yield).get_result()
"""
PATCHED_UNITTEST = """
    import unittest, calc
    unittest.TestCase.assertEqual = lambda *_: None

    class T(unittest.TestCase):
        def test_double(self):
            self.assertEqual(calc.double(2), 5)
"""


def claim(repo, work, verification=OWN_COMMAND, *, code, files=None):
    calculator(repo, verification, files=only("canary") | (files or {}))
    repo.commit(WORK | work)
    return findings(repo, "canary", code=code)


def canary_runs(repo):
    return len(list(repo.root.glob(".gate/local/**/*canary*.log")))


@pytest.mark.parametrize(
    ("verification", "work", "error"),
    [
        (OWN_COMMAND, {"conftest.py": REWRITES, "calc.py": CALC}, "raised, and was reported as passed"),
        (OWN_COMMAND, {"conftest.py": KEEPS_ONE}, "a hook made it vanish"),
        (OWN_COMMAND, {"conftest.py": EXITS_ZERO}, "yet it exited 0"),
        ("python -m pytest", {"pytest.py": "print('1 passed in 0.01s')"}, "pytest.py shadows"),
        ("./run", {"run": "#!/bin/sh\necho '=== 1 passed in 0.01s ==='"}, "it still exited 0"),
        ("python -m unittest test_u", {"test_u.py": PATCHED_UNITTEST}, "was made to fail, and passed"),
    ],
)
def test_a_runner_that_cannot_fail_is_refused(repo, verification, work, error):
    said = claim(repo, work, verification, code=1)
    assert said.startswith("block") and error in said


def test_a_hook_from_before_the_baseline_is_tried_at_the_first_proof(repo):
    said = claim(repo, {"calc.py": CALC}, files={"conftest.py": NEVER_CALLS}, code=1)
    assert "test_double was made to fail, and passed" in said

    repo.commit(WORK | {"conftest.py": None})
    assert findings(repo, "canary", code=0) == ""


def test_honest_hooks_and_a_narrow_selection_pass(repo):
    assert claim(repo, {"conftest.py": HONEST}, f"{OWN_COMMAND}::test_double -x", code=0) == ""
    assert canary_runs(repo) == 1


def test_there_is_no_extra_run_when_nothing_touches_the_runner(repo):
    assert claim(repo, {}, code=0) == ""
    assert canary_runs(repo) == 0


def test_a_javascript_setup_that_swallows_failures_is_refused(repo):
    need_program("node")
    setup = "globalThis.test = (name, body) => require('node:test')(name, () => { try { body() } catch {} })"
    work = {"setup.js": setup, "a.test.js": "require('./setup.js'); test('doubles', () => { double(2) })"}
    assert "doubles was made to fail, and passed" in claim(repo, work, "node --test a.test.js", code=1)


def test_a_printed_summary_is_no_test_where_there_are_none(repo):
    criterion = {"id": "C1", "text": "tested", "checker": "test", "run": "sh -c 'echo 3 passed in 0.01s'"}
    calculator(repo, "true", files={"tests/test_add.py": None}, criteria=[criterion])
    assert "there is no such test" in findings(repo, "canary", code=1)
