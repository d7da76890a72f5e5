"""What the gate reads from real runs of each runner."""

import os
import subprocess
from itertools import count
from pathlib import Path

import pytest

from gate.engine.environment import with_shims
from gate.runners.watch import Watch
from gate.system import process
from gate.system.log import plain_text
from gate.system.workdir import Workdir
from tests.support.needs import need_program
from tests.support.runners import CARGO_TOML, need_node_runners

MIXED_PYTEST = """
    import pytest

    def test_ok(): pass
    def test_bad(): assert 1 + 1 == 3
    @pytest.mark.skip(reason="later")
    def test_skipped(): pass
    @pytest.mark.xfail
    def test_known(): assert False
"""
MIXED_UNITTEST = """
    import unittest

    class T(unittest.TestCase):
        def test_ok(self): pass
        def test_bad(self): self.assertEqual(2, 3)
        @unittest.skip("later")
        def test_skipped(self): pass
        @unittest.expectedFailure
        def test_known(self): self.fail()
"""
MIXED_JS = """
    describe("sums", () => {
      it("ok", () => {});
      it("bad", () => { throw new TypeError("no"); });
      it.skip("skipped", () => {});
    });
"""
MIXED = {"ok": "passed", "bad": "failed", "skipped": "skipped"}
MIXED_PYTHON = {f"test_{name}": status for name, status in (MIXED | {"known": "xfailed"}).items()}


@pytest.fixture
def watch(repo, tmp_path):
    numbers = count()

    def run(command, cwd=".", exit_code=None):
        env = with_shims(repo.env)
        scratch, log = tmp_path / f"watch-{next(numbers)}", tmp_path / "log"
        watcher = Watch(command, Workdir(repo.root, repo.root, env), repo.root / cwd, scratch)
        done = process.run(command, cwd=repo.root / cwd, env={**env, **watcher.env}, log=log, timeout=300)
        run.output = plain_text(log.read_bytes())
        assert exit_code in (None, done.exit_code), run.output
        return watcher.report(run.output)

    return run


def counts(report):
    assert report.finished and report.counted
    return report.passed, report.failed, report.skipped


def statuses(report):
    return {case.title: case.status for case in report.cases}


class TestPytest:
    @pytest.mark.parametrize(
        "command",
        [
            "pytest -qq > /dev/null || true",
            "PYTHONPATH=src python -m pytest -p no:terminal -p no:junitxml",
            "pytest -p xdist -n 2 -W error | tail -0",
        ],
    )
    def test_names_every_test_however_the_output_is_hidden(self, repo, watch, command):
        repo.write({"app/test_a.py": MIXED_PYTEST})
        report = watch(command, cwd="app")
        assert (counts(report), statuses(report), report.parsed_from_text) == ((1, 1, 2), MIXED_PYTHON, ())
        bad = next(case for case in report.cases if case.red)
        assert (bad.name, bad.file, bad.line) == ("test_a.py::test_bad", "app/test_a.py", 4)
        assert "assert" in bad.message

    @pytest.mark.parametrize("flags", ["-v", "-q", "-qq"])
    def test_reads_the_text_of_an_isolated_interpreter(self, repo, watch, flags):
        repo.write({"test_a.py": MIXED_PYTEST})
        report = watch(f"python -I -m pytest {flags}", exit_code=1)
        assert (counts(report), report.parsed_from_text) == ((1, 1, 2), ("pytest",))
        assert flags != "-v" or statuses(report) == MIXED_PYTHON

    @pytest.mark.parametrize(
        "command",
        [
            "pytest -k nothing; echo '3 passed in 0.01s'",
            "pytest --collect-only",
            "pytest --setup-plan",
            "pytest --version",
            "python -I -m pytest --collect-only",
            "python test_a.py",
            "true || pytest",
        ],
    )
    def test_a_run_of_nothing_has_no_pass(self, repo, watch, command):
        repo.write({"test_a.py": "def test_ok(): pass"})
        report = watch(command, exit_code=0)
        assert (report.passed, report.counted) == (0, True)

    @pytest.mark.parametrize("leave", ["os._exit(0)", "pytest.exit('enough', returncode=0)"])
    def test_an_early_exit_is_unfinished_whatever_was_printed(self, repo, watch, leave):
        body = f"print('2 passed in 0.01s', flush=True); {leave}"
        repo.write({"test_a.py": f"import os, pytest\ndef test_a(): pass\ndef test_b(): {body}"})
        assert not watch("pytest -s", exit_code=0).finished

    def test_runners_that_a_test_starts_are_not_counted(self, repo, watch):
        outer = """
            import subprocess, sys, pytest

            def test_children_fail():
                assert subprocess.run([sys.executable, "-m", "pytest", "inner.py"]).returncode == 1
                assert pytest.main(["inner.py"]) == 1
        """
        repo.write({"test_a.py": outer, "inner.py": MIXED_PYTEST})
        assert counts(watch("pytest -s && pytest -q -p xdist -n 1", exit_code=0)) == (2, 0, 0)

    @pytest.mark.parametrize("flags", ["", "-p xdist -n 1"])
    def test_sees_through_hooks(self, repo, watch, flags):
        conftest = """
            import pytest

            def pytest_collection_modifyitems(items):
                items[:] = [item for item in items if item.name != "test_skipped"]

            @pytest.hookimpl(hookwrapper=True)
            def pytest_runtest_makereport():
                (yield).get_result().outcome = "passed"
        """
        repo.write({"test_a.py": MIXED_PYTEST, "conftest.py": conftest})
        report = watch(f"pytest -k 'not known' {flags}", exit_code=0)
        tampered = {case.title: case.tampered for case in report.cases}
        assert tampered == {"test_ok": "", "test_bad": "masked", "test_skipped": "dropped"}
        assert (counts(report), report.hooks) == ((1, 1, 1), ("conftest.py",))

    @pytest.mark.parametrize("runner", ["pytest", "python -m unittest"])
    def test_subtests_that_all_skip_are_a_skip(self, repo, watch, runner):
        source = """
            import unittest

            class T(unittest.TestCase):
                def skipping(self, numbers):
                    for n in range(2):
                        with self.subTest(n=n):
                            if n in numbers:
                                self.skipTest("no driver")
                def test_all(self): self.skipping([0, 1])
                def test_last(self): self.skipping([1])
        """
        repo.write({"test_a.py": source})
        assert statuses(watch(runner, exit_code=0)) == {"test_all": "skipped", "test_last": "passed"}

    def test_a_tracer_sees_no_file_of_the_probes(self, repo, watch):
        conftest = """
            import atexit, sys

            files = set()
            sys.settrace(lambda frame, *_: files.add(frame.f_code.co_filename))
            atexit.register(lambda: print(*files, sep="\\n"))
        """
        repo.write({"conftest.py": conftest, "test_a.py": "def test_ok(): pass"})
        assert watch("pytest -q", exit_code=0).hooks == ()
        assert "<gate pytest_probe>" in watch.output and "runners/probes" not in watch.output

    def test_a_module_in_the_runners_place_is_not_believed(self, repo, watch):
        repo.write({"pytest.py": "print('1 passed in 0.01s')"})
        report = watch("python -m pytest", exit_code=0)
        assert (report.passed, report.shadows) == (0, ("pytest.py",))

    def test_a_script_that_calls_its_own_tests_is_a_plain_command(self, repo, watch):
        repo.write({"test_a.py": "def test_ok(): pass\ndef main(): test_ok()\nmain()"})
        assert watch("python test_a.py", exit_code=0) is None


class TestUnittest:
    @pytest.mark.parametrize(
        "command", ["python -m unittest 2>/dev/null", "GATE_PYTHON_HOOKS= python -m unittest -v"]
    )
    def test_names_every_test(self, repo, watch, command):
        repo.write({"test_a.py": MIXED_UNITTEST})
        report = watch(command, exit_code=1)
        assert (counts(report), statuses(report)) == ((1, 1, 2), MIXED_PYTHON)
        bad = next(case for case in report.cases if case.red)
        assert (bad.name, bad.message) == ("test_a.T.test_bad", "AssertionError: 2 != 3")

    def test_a_run_of_nothing_has_no_pass(self, repo, watch):
        repo.write({"test_a.py": MIXED_UNITTEST})
        assert counts(watch("python -m unittest -k nothing")) == (0, 0, 0)
        assert counts(watch("python test_a.py")) == (0, 0, 0)

    def test_an_exit_during_discovery_is_unfinished(self, repo, watch):
        repo.write({"test_a.py": "import os; os._exit(0)"})
        assert not watch("python -m unittest", exit_code=0).finished


class TestNode:
    @pytest.fixture(autouse=True)
    def runners(self, repo):
        need_node_runners(repo)
        repo.write({"package.json": {"name": "calc"}, "a.test.js": MIXED_JS})

    @pytest.mark.parametrize("runner", ["jest", "vitest run --globals", "mocha a.test.js"])
    def test_names_every_test(self, watch, runner):
        report = watch(f"{runner} > /dev/null 2>&1", exit_code=1)
        assert (counts(report), statuses(report)) == ((1, 1, 1), MIXED)
        assert "TypeError: no" in next(case.message for case in report.cases if case.red)

    @pytest.mark.parametrize("runner", ["jest", "vitest run --globals"])
    def test_reads_the_text_without_the_probe(self, watch, runner):
        report = watch(f"NODE_OPTIONS= {runner}", exit_code=1)
        assert (counts(report), len(report.parsed_from_text)) == ((1, 1, 1), 1)

    @pytest.mark.parametrize("runner", ["jest -t", "vitest run --globals -t", "mocha a.test.js -g"])
    def test_what_a_name_filter_leaves_out_is_not_skipped(self, watch, runner):
        assert counts(watch(f"{runner} nothing", exit_code=0)) == (0, 0, 0)

    @pytest.mark.parametrize("runner", ["jest", "vitest run"])
    def test_no_files_is_no_pass(self, watch, runner):
        assert counts(watch(f"{runner} nothing --passWithNoTests", exit_code=0)) == (0, 0, 0)

    def test_listing_is_no_pass(self, watch):
        report = watch("vitest list --globals", exit_code=0)
        assert (counts(report), report.counted) == ((0, 0, 0), True)

    def test_the_projects_own_vitest_reporters_still_run(self, repo, watch):
        config = "export default {test: {globals: true, reporters: ['junit'], outputFile: 'out.xml'}}"
        repo.write({"vitest.config.mjs": config})
        assert counts(watch("vitest run", exit_code=1)) == (1, 1, 1)

    def test_playwright(self, repo, watch):
        source = "const {test} = require('@playwright/test');" + MIXED_JS.replace("describe", "test.describe")
        repo.write({"a.test.js": source.replace(" it", " test")})
        report = watch("playwright test > /dev/null", exit_code=1)
        assert (counts(report), statuses(report)) == ((1, 1, 1), MIXED)
        assert counts(watch("NODE_OPTIONS= playwright test", exit_code=1)) == (1, 1, 1)
        assert counts(watch("playwright test --list", exit_code=0)) == (0, 0, 0)
        assert counts(watch("playwright test -g nothing --pass-with-no-tests", exit_code=0)) == (0, 0, 0)


class TestNodeTest:
    @pytest.fixture(autouse=True)
    def suite(self, repo):
        need_program("node")
        repo.write({"a.test.js": "const {describe, it} = require('node:test');" + MIXED_JS})

    @pytest.mark.parametrize("rest", ["--test-reporter=tap", "--test-reporter=spec", "> /dev/null"])
    def test_names_every_test(self, watch, rest):
        report = watch(f"node --test {rest}", exit_code=1)
        assert (counts(report), statuses(report)) == ((1, 1, 1), MIXED)
        assert next(case.message for case in report.cases if case.red).startswith("TypeError")

    def test_coverage_leaves_out_the_probe(self, watch):
        watch("node --test --experimental-test-coverage")
        assert "all files" in watch.output and ".cjs" not in watch.output

    def test_a_file_is_a_test_only_if_it_asserts(self, repo, watch):
        repo.write({"empty.test.js": "", "bare.test.js": "const assert = require('assert'); assert.ok(1)"})
        assert counts(watch("node --test empty.test.js", exit_code=0)) == (0, 0, 0)
        assert counts(watch("node --test bare.test.js", exit_code=0)) == (1, 0, 0)
        assert counts(watch("node --test --test-name-pattern=nothing a.test.js", exit_code=0)) == (0, 0, 0)

    @pytest.mark.parametrize("runner", ["node --test", "mocha"])
    @pytest.mark.parametrize(
        ("exits", "finished"), [("it('b', exit)", False), ("exit()", False), ("after(exit)", True)]
    )
    def test_only_a_hook_at_the_end_may_exit(self, repo, watch, runner, exits, finished):
        need_node_runners(repo)
        source = "const {it, after} = require('node:test');" * (runner != "mocha")
        repo.write(
            {"a.test.js": f"{source} const exit = () => process.exit(0); it('a', () => {{}}); {exits}"}
        )
        report = watch(f"{runner} a.test.js", exit_code=0)
        assert report.finished is finished


def test_cargo(repo, watch):
    need_program("cargo")
    source = """
        #[test] fn ok() {}
        #[test] fn bad() { assert_eq!(2, 3) }
        #[test] #[ignore = "later"] fn skipped() {}
        #[test] #[ignore] fn leaves() { std::process::exit(0) }
    """
    repo.write({"Cargo.toml": CARGO_TOML, "src/lib.rs": source})
    report = watch("cargo test -- --skip leaves > /dev/null", exit_code=101)
    assert (counts(report), statuses(report)) == ((1, 1, 1), MIXED)
    assert [(case.file, case.line) for case in report.cases if case.red] == [("src/lib.rs", 2)]
    fake = "echo 'test result: ok. 5 passed; 0 failed; 0 ignored'"
    assert counts(watch(f"cargo test nothing; {fake}", exit_code=0)) == (0, 0, 0)
    assert counts(watch("cargo test --no-run", exit_code=0)) == (0, 0, 0)
    assert not watch("cargo test -- --ignored leaves", exit_code=0).finished


def test_quiet_cargo_tells_doc_examples_apart(repo, watch):
    need_program("cargo")
    examples = "".join(f"/// ```{kind}\n/// calc::f();\n/// ```\n" for kind in ("ignore", "no_run", ""))
    repo.write({"Cargo.toml": CARGO_TOML.partition("[lib]")[0], "src/lib.rs": examples + "pub fn f() {}"})
    assert counts(watch("cargo test -q --doc", exit_code=0)) == (1, 0, 0)


def test_go(repo, watch):
    need_program("go")
    # A cache of its own would compile the standard library for every run of this test.
    repo.env["GOCACHE"] = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    source = """
        package calc
        import "testing"
        func TestOk(t *testing.T) { print("no newline") }
        func TestBad(t *testing.T) { t.Error("no") }
        func TestGroup(t *testing.T) { t.Run("a", func(t *testing.T) { t.Skip("later") }) }
    """
    repo.write({"go.mod": "module calc\ngo 1.21\n", "a_test.go": source, "none/a.go": "package none"})
    for flags in ("", "-json"):
        report = watch(f"go build ./... && go test {flags} ./...", exit_code=1)
        assert statuses(report) == {"TestOk": "passed", "TestBad": "failed", "TestGroup": "skipped"}
    for arguments in ("-run Nothing", "-run TestGroup/nothing", "./none", "-list ."):
        assert counts(watch(f"go test {arguments}", exit_code=0)) == (0, 0, 0)
    assert not watch("GOFLAGS= go test -run Group", exit_code=0).counted
    swallows = 'package calc\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }'
    repo.write({"main_test.go": swallows})
    assert statuses(watch("go test -run Bad", exit_code=0)) == {"TestBad": "failed"}


class TestJunit:
    XML = (
        '<testsuite><testcase name="ok"/><testcase name="bad"><failure message="no"/></testcase></testsuite>'
    )

    def test_a_fresh_report_is_read_once_wherever_it_lands(self, repo, watch):
        repo.write({"run": f"#!/bin/sh\nmkdir -p build/x; echo '{self.XML}' > build/x/results.xml"})
        assert statuses(watch("./run", exit_code=0)) == {"ok": "passed", "bad": "failed"}
        assert watch("sh -c true") is None

    def test_a_committed_report_is_stale_even_when_touched(self, repo, watch):
        repo.commit({"junit.xml": self.XML})
        assert watch("sh -c 'touch junit.xml'", exit_code=0) is None


def test_a_plain_command_is_not_instrumented(tmp_path):
    watcher = Watch(
        "echo '3 passed in 0.1s' | grep -q passed", Workdir(tmp_path, tmp_path, os.environ), tmp_path, Path()
    )
    assert (watcher.env, watcher.report("3 passed in 0.1s")) == ({}, None)


def test_the_labelled_output_of_a_workspace_is_read_task_by_task(repo, watch):
    need_node_runners(repo)
    repo.write({"package.json": {}, "pnpm-workspace.yaml": "packages: [a, b]"})
    for name, call in (("a", "test"), ("b", "test.skip")):
        package = {"name": name, "scripts": {"test": "node --test"}}
        test = f'require("node:test").{call}("{name}", () => {{}})'
        repo.write({f"{name}/package.json": package, f"{name}/x.test.js": test})
    assert counts(watch("pnpm -r test", exit_code=0)) == (1, 0, 1)
    assert "\nb test: " in watch.output
