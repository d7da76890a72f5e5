"""A run tests its own commit: no earlier copy, shared build, old server or other feature's file."""

import subprocess
import sys
from pathlib import Path

import pytest

from gate.engine.build_folders import unshared
from gate.services.net import listening
from tests.support.needs import need_program
from tests.support.project import feature
from tests.support.waiting import until

ADDS = "node -e 'process.exit(require(\"calc\")(2, 3) - 5)'"
CALC = {
    ".gitignore": "node_modules",
    "package.json": {"dependencies": {"calc": "file:packages/calculator"}},
    "packages/calculator/package.json": {"name": "calc"},
    "packages/calculator/index.js": "module.exports = (a, b) => a + b;",
    "feature_list.json": [feature(verification=ADDS)],
}
COPY = "mkdir -p node_modules && cp -R packages/calculator node_modules/calc"
BROKEN = {"packages/calculator/index.js": "module.exports = (a, b) => a * b;"}


def test_setup_runs_again_when_what_it_copied_has_changed(project, tmp_path):
    need_program("node")
    project.commit({**CALC, "gate.yaml": f"setup: {COPY} && echo >> {tmp_path}/setups"})
    project.gate("done", "F1", "--commit")
    (tmp_path / "setups").unlink()
    project.commit({"README.md": "Shop"})
    project.gate("done", "F1", "--commit")
    assert not (tmp_path / "setups").exists()
    project.commit(BROKEN)
    assert "exited 1" in project.gate("done", "F1", code=1).text


def test_uv_does_not_install_the_wheel_that_it_built_from_an_earlier_commit(project):
    need_program("uv")
    backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    project.edit("F1", verification="python -c 'import calc; exit(calc.SUM - 5)'")
    project.commit(
        {
            "gate.yaml": "setup: uv venv -q --offline && uv pip install -q --offline -r requirements.txt",
            "requirements.txt": "./lib",
            "lib/pyproject.toml": f'{backend}[project]\nname = "calc"\nversion = "1"\n',
            "lib/src/calc/__init__.py": "SUM = 2 + 3",
        }
    )
    project.gate("done", "F1", "--commit")
    project.commit({"lib/src/calc/__init__.py": "SUM = 2 * 3"})
    assert "exited 1" in project.gate("done", "F1", code=1).text


def test_a_borrowed_copy_of_a_local_package_gets_the_commits_files(project):
    need_program("node")
    project.commit(CALC)
    subprocess.run(COPY, shell=True, cwd=project.root, check=True)
    project.commit(BROKEN)
    assert "exited 1" in project.gate("done", "F1", code=1).text
    assert "a + b" in project.read("node_modules/calc/index.js")


@pytest.mark.parametrize(
    ("variables", "settings", "expected"),
    [
        ({"CARGO_BUILD_TARGET_DIR": "/builds", "CARGO_BUILD_BUILD_DIR": "../builds"}, "", {}),
        ({"CARGO_TARGET_DIR": "out"}, "", {"CARGO_TARGET_DIR": "out"}),
        ({}, 'build.target-dir = "builds"', {"CARGO_TARGET_DIR": "{}/api/target"}),
        ({}, '[build]\nbuild-dir = "{cargo-cache-home}/b"', {"CARGO_BUILD_BUILD_DIR": "{}/api/target"}),
        ({}, '[build]\nbuild-dir = "/b/{workspace-path-hash}"', {}),
    ],
)
def test_cargo_builds_in_the_tree_however_it_was_told_to_share(project, variables, settings, expected):
    project.commit({"api/Cargo.toml": "", "api/core/Cargo.toml": "", "../home/.cargo/config.toml": settings})
    home = {"HOME": project.env["HOME"]}
    expected = {name: value.format(project.root) for name, value in expected.items()}
    assert unshared(home | variables, project.root, project.root) == home | expected


def test_a_build_outside_the_checkout_is_never_newer_than_the_source(project, tmp_path):
    built = tmp_path / "built"
    makefile = f"check: {built}\n\t@grep -q commit $<\n{built}: main.c\n\t@cp $< $@\n"
    project.commit({"Makefile": makefile, "main.c": "this commit"})
    project.gate("done", "F1")
    built.write_text("another tree")
    project.gate("done", "F1")


def test_a_development_server_may_run_but_not_answer_for_the_commit(project):
    if not Path("/proc/net/tcp").exists():
        pytest.skip("needs /proc")
    project.write({"../old/index.html": "welcome"})
    argv = [sys.executable, "-um", "http.server", "0", "--bind", "127.0.0.1", "-d", "../old"]
    with subprocess.Popen(
        argv, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            port = int(server.stdout.readline().split()[5])
            until(lambda: listening("127.0.0.1", port))
            address = f"http://127.0.0.1:{port}"
            asks = f"python -c 'import urllib.request as u; u.urlopen(\"{address}\").read()'"
            project.commit({"feature_list.json": [feature("F1", asks), feature("F2")]})
            project.gate("done", "F2")
            assert f"kill {server.pid}" in project.gate("done", "F1", code=3).text
            project.commit({"gate.yaml": f"env: {{PARTNER_API: '{address}'}}"})
            project.gate("done", "F1")
        finally:
            server.kill()


def test_jobs_share_what_the_check_built_and_nothing_else(project, tmp_path):
    def meeting(me, other):
        meet = f"touch {me} {tmp_path}/{me}; until test -e {tmp_path}/{other}; do sleep 0.02; done"
        return feature(me, f"Run: {meet}; test -f dist/app && ! test -e {other}")

    files = {"Makefile": "check:\n\t@mkdir dist && touch dist/app\n", "notes.txt": ""}
    project.commit({**files, "feature_list.json": [meeting("A", "B"), meeting("B", "A")]})
    project.gate("done", "--all", "--jobs", "2")
    in_a_copy = "if [[ $PWD = */job-* ]]; then echo edited > notes.txt; fi"
    entries = [meeting("C", "D"), meeting("D", "C")]
    project.commit(
        {"feature_list.json": [e | {"verification": f"{e['verification']}; {in_a_copy}"} for e in entries]}
    )
    assert "changed tracked files: notes.txt" in project.gate("done", "--all", "--jobs", "2", code=1).text
