"""Real test runners, for the tests of what the gate reads from them."""

from tests.support.needs import need, need_program
from tests.support.project import ROOT, feature

NODE_MODULES = ROOT / "tests" / "node" / "node_modules"
PNPM = NODE_MODULES / ".bin" / "pnpm"
CARGO_TOML = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n'


def need_node_runners(project):
    """Puts Jest, Vitest, Mocha and Playwright within reach of the project and of its checkouts."""
    need_program("node")
    need(NODE_MODULES.is_dir(), "`npm ci` in tests/node")
    project.env["PATH"] = f"{NODE_MODULES / '.bin'}:{project.env['PATH']}"
    project.env["NODE_PATH"] = str(NODE_MODULES)


CALC = "def add(a, b):\n    return a + b\n"
DOUBLE = "\n\ndef double(n):\n    return n * 2\n"
TEST_ADD = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
TEST_DOUBLE = "import calc\n\n\ndef test_double():\n    assert calc.double(2) == 4\n"
WORK = {"calc.py": CALC + DOUBLE, "tests/test_double.py": TEST_DOUBLE}
OWN_COMMAND = "pytest -q tests/test_double.py"


def calculator(repo, verification=OWN_COMMAND, check="true", files=None, **entry):
    """A first commit with `add` and its test, and a feature F1 that is yet to bring `double`."""
    start = {
        "Makefile": f"check:\n\t{check}\n",
        "feature_list.json": [feature(verification=verification, **entry)],
        "pytest.ini": "[pytest]\npythonpath = .\n",
        "calc.py": CALC,
        "tests/test_add.py": TEST_ADD,
    }
    return repo.commit(
        {name: text for name, text in (start | (files or {})).items() if text is not None}, "Start"
    )


def only(*guards):
    """A gate.yaml that leaves a claim to these of the guards about tests, and to no other that runs them."""
    others = {"no-tests", "canary", "tests-kept", "fails-before", "flaky", "rules", "evidence"} - set(guards)
    return {"gate.yaml": {"guards": dict.fromkeys(sorted(others), "off")}}


def findings(project, guard, *arguments, code):
    """Makes a claim, and returns what the guard said, as `level: error` lines."""
    answer = project.gate(*(arguments or ("done", "F1")), "--json", code=code).json
    said = [*answer["guards"], *(each for row in answer["features"] for each in row["guards"])]
    return "\n".join(dict.fromkeys(f"{f['level']}: {f['error']}" for f in said if f["guard"] == guard))
