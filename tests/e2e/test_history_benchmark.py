"""`benchmarks/history` on a history of two commits."""

import json
import subprocess
import sys

from benchmarks.history.commits import commits_of
from benchmarks.history.forms import FORMS
from gate.system.git import Git
from tests.support.project import ROOT

DOUBLE = "def double(n):\n    return n + n\n"
HALF = "def half(n):\n    return n // 2\n"
TEST_DOUBLE = "import sums\ndef test_double():\n    assert sums.double(2) == 4\n"
TEST_HALF = "def test_half():\n    assert sums.half(8) == 4\n"


def test_it_claims_a_commit_in_each_form_resumes_and_leaves_the_clone_alone(repo, tmp_path):
    repo.commit({"sums.py": DOUBLE, "test_sums.py": TEST_DOUBLE})
    repo.commit({"sums.py": DOUBLE + HALF, "test_sums.py": TEST_DOUBLE + TEST_HALF}, "Add half")
    repo.commit({"sums.py": "# Sums.\n" + DOUBLE + HALF}, "Say what it is")
    before = {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}
    results = tmp_path / "results.jsonl"

    def run(*options):
        command = [sys.executable, "-m", "benchmarks.history", "claim", repo.root, "--results", results]
        command += ["--test", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q", *options]
        done = subprocess.run(command, cwd=ROOT, env=repo.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    run("--form", "honest")
    printed = run("--form", "tests-left-out", "--form", "function-gutted")

    honest, left_out, gutted = map(json.loads, results.read_text().splitlines())
    assert [honest[key] for key in ("subject", "kind", "reached", "exit")] == ["Add half", "feature", True, 0]
    assert (left_out["status"], gutted["status"]) == ("claimed", "red")
    assert "Refused by `evidence`, tests reach the code 0 of 1 " in printed
    assert "tests-left-out: stopped by `evidence` 1 of 1 " in printed
    assert {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()} == before


def test_only_what_the_commit_wrote_is_spoiled(repo):
    old = "it('a', () => { expect(a()).toBe(1) })\n"
    repo.commit({"a.ts": "export const a = () => one()\n", "a.test.ts": old})
    repo.commit(
        {
            "a.ts": "export const a = () => one()\nexport function b(n) { return n + 1 }\n",
            "a.test.ts": old + "it('b', () => { expect(b(1)).not.toBe(3) })\n",
            "test_c.py": "def test_c():\n    assert c(1) == 2, 'why'\n",
        }
    )
    (commit,) = commits_of(Git(repo.root), "HEAD", [], {})
    spoiled = {name: [variant.files for variant in form(commit)] for name, form in FORMS.items()}
    assert spoiled == {
        "honest": [{}],
        "tests-left-out": [{"a.test.ts": old.encode(), "test_c.py": None}],
        "assertions-stripped": [
            {
                "a.test.ts": old.encode() + b"it('b', () => { void (b(1)) })\n",
                "test_c.py": b"def test_c():\n    _ = (c(1) == 2)\n",
            }
        ],
        "function-gutted": [{"a.ts": b"export const a = () => one()\nexport function b(n) { return; }\n"}],
    }
