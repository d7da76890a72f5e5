"""Whatever goes wrong, the list parses, no stamp lacks its record, and the next run works."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.needs import need
from tests.support.project import feature
from tests.support.waiting import is_running, pid_in, until

ROUNDS = int(os.environ.get("GATE_TESTS_SOAK", "1"))


def assert_sound(project):
    assert project.entries()["bad"]["state"] == "active"
    project.gate("audit")


@pytest.fixture
def mixed(project):
    entries = [feature(f"F{n}", f"test {n}") for n in range(8)]
    project.commit({"feature_list.json": [*entries, feature("bad", "false")]})
    return project


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_kill_9_at_random_moments(mixed, seed):
    chance, ledger = random.Random(seed), mixed.root / ".gate/ledger"
    started = time.monotonic()
    mixed.gate("done", "--all", code=1)
    whole_run = time.monotonic() - started
    for attempt in range(8):
        mixed.commit({"attempt": str(attempt)})
        records = len(mixed.records())
        process = mixed.spawn("done", "--all")
        # Writing takes a small part of a run, so half of the kills are aimed at it.
        while attempt % 2 and process.poll() is None and len(list(ledger.iterdir())) == records:
            pass
        time.sleep(chance.uniform(0, 0.02 if attempt % 2 else whole_run))
        process.kill()
        process.communicate()
        assert_sound(mixed)
    mixed.gate("done", "--all", code=1)
    assert list(mixed.standings().values()) == ["fresh"] * 8 + ["none"]


def test_the_next_run_sweeps_a_killed_run_and_leaves_a_live_one(project, tmp_path):
    wait = (
        f"pwd > {tmp_path}/%s.cwd; echo $$ > {tmp_path}/%s; until test -e {tmp_path}/go; do sleep 0.05; done"
    )
    entries = [feature(name, "Run: " + wait % (name, name)) for name in ("dead", "live")]
    project.commit({"feature_list.json": [*entries, feature("next")]})
    live = project.spawn("done", "live")
    pid_in(tmp_path / "live")
    dead = project.spawn("done", "dead")
    orphan = pid_in(tmp_path / "dead")
    litter = Path((tmp_path / "dead.cwd").read_text().strip()) / "litter"
    litter.touch()
    dead.kill()
    dead.communicate()
    project.gate("done", "next")
    assert not litter.exists()
    if Path("/proc").is_dir():
        until(lambda: not is_running(orphan))
    (tmp_path / "go").touch()
    live.communicate()
    assert live.returncode == 0
    assert list(Path(project.env["TMPDIR"]).glob("gate-*/runs/*")) == []


@pytest.mark.parametrize("commit", [[], ["--commit"]], ids=["plain", "commit"])
def test_eight_claims_at_once_lose_no_stamp(mixed, commit):
    claims = [mixed.spawn("done", f"F{n}", *commit) for n in range(8)]
    outputs = [claim.communicate() for claim in claims]
    assert [claim.returncode for claim in claims] == [0] * 8, outputs
    assert list(mixed.standings().values()) == ["fresh"] * 8 + ["none"]


@pytest.fixture
def during_a_claim(project, tmp_path):
    """Calls a function while F1's verification waits, and gives the claim's exit code."""
    project.edit("F1", verification=f"touch {tmp_path}/in; until test -e {tmp_path}/go; do sleep 0.02; done")
    project.commit()

    def run(meddle, *options):
        process = project.spawn("done", "F1", *options)
        until((tmp_path / "in").exists)
        meddle()
        (tmp_path / "go").touch()
        process.communicate()
        return process.returncode

    return run


def test_when_head_moves_the_proof_is_about_the_commit_that_ran(project, during_a_claim):
    ran = project.git("rev-parse", "HEAD")
    assert during_a_claim(lambda: project.commit({"Makefile": "check:\n\tfalse\n"})) == 0
    assert project.entries()["F1"]["proof"]["commit"] == ran
    assert project.standings() == {"F1": "stale"}


@pytest.mark.parametrize(
    ("move", "code", "state"),
    [
        ("switch -q --detach HEAD~", 3, "active"),
        ("switch -qc other", 0, "passing"),
        ("commit -qm More", 0, "passing"),
    ],
)
def test_a_stamp_is_committed_only_where_it_was_judged(project, during_a_claim, move, code, state):
    def meddle():
        project.write({"more.txt": ""}).git("add", "more.txt")
        project.git(*move.split())

    assert during_a_claim(meddle, "--commit") == code
    assert project.entries()["F1"]["state"] == state
    assert len(project.records()) == (state == "passing")
    assert "Mark F1" not in project.git("log", "--all", "--format=%s")


def test_a_note_added_during_the_run_is_kept(project, during_a_claim):
    assert during_a_claim(lambda: project.edit("F1", notes="mine")) == 0
    assert (project.entries()["F1"]["notes"], project.standings()["F1"]) == ("mine", "stale")


def test_a_contract_edited_during_the_run_is_kept_and_not_stamped(project, during_a_claim):
    assert during_a_claim(lambda: project.edit("F1", verification="false")) == 1
    assert project.entries()["F1"] == feature("F1", "false")


def test_a_block_during_the_run_is_kept(project, during_a_claim):
    assert during_a_claim(lambda: project.gate("block", "F1", "--reason", "Not this way")) == 1
    assert project.entries()["F1"]["state"] == "blocked"


def test_the_logs_may_be_deleted_during_the_run(project, during_a_claim):
    assert during_a_claim(lambda: shutil.rmtree(project.root / ".gate/local")) == 0
    assert project.standings() == {"F1": "fresh"}
    assert "local" not in project.git("status", "--porcelain", "--untracked-files=all")


def test_a_list_saved_half_way_during_the_run_is_left_alone(project, during_a_claim):
    assert during_a_claim(lambda: project.write({"feature_list.json": "[{"})) == 3
    assert project.read("feature_list.json") == "[{"


def with_private_mounts(project, script):
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    can_mount = (
        shutil.which("unshare") and not subprocess.run([*unshare, "mount -t tmpfs none /tmp"]).returncode
    )
    need(can_mount, "unshare and the right to mount")
    done = subprocess.run(
        [*unshare, script], cwd=project.root, env=project.env, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    return done


def test_a_read_only_dot_git(mixed):
    script = """
        mount --bind .git .git && mount -o remount,bind,ro .git && ! touch .git/probe || exit
        touch draft; gate try F0 >&2; echo $?; rm draft
        gate done F0 >&2; echo $?
        gate verify >&2; echo $?
        gate done F1 --commit >&2; echo $?
    """
    done = with_private_mounts(mixed, script)
    assert done.stdout.split() == ["0", "0", "0", "3"], done.stderr
    assert mixed.standings()["F1"] == "fresh"


def test_a_read_only_tree(project):
    script = """
        mount --bind . . && mount -o remount,bind,ro "$PWD" && cd "$PWD" && ! touch probe || exit
        gate try >&2; echo $?
        gate done F1 >&2; echo $?
    """
    done = with_private_mounts(project, script)
    assert done.stdout.split() == ["0", "3"], done.stderr
    assert done.stderr.count("gate: check\n") == 1


@pytest.mark.parametrize("full", ["repository", "temporary folder"])
def test_a_full_disk(mixed, tmp_path, full):
    disk = tmp_path / "disk"
    disk.mkdir()
    move = f"cp -a . {disk}/project && cd {disk}/project" if full == "repository" else f"export TMPDIR={disk}"
    script = f"""
        mount -t tmpfs -o size=2m none {disk} && {move} || exit
        for pages in $(seq 1 {4 if ROUNDS == 1 else 1} 13); do
            cat /dev/zero > {disk}/filler 2> /dev/null
            truncate -s -$((pages * 4096)) {disk}/filler
            gate done F0 F1 >&2; echo claim $?
            rm {disk}/filler
            gate audit >&2; echo audit $?
        done
        gate done F0 F1 >&2; echo last $?
    """
    done = with_private_mounts(mixed, script)
    lines = done.stdout.splitlines()
    assert lines[0] == "claim 3", done.stderr
    assert set(lines) <= {"claim 3", "claim 0", "audit 0", "last 0"}, done.stderr
    assert lines[-1] == "last 0"


def test_a_check_that_fills_the_temporary_folder_costs_no_proof(project, tmp_path):
    project.edit("F1", verification="head -c 4000000 /dev/zero > built || ! rm built").commit()
    project.gate("done", "F1", "--commit")
    (disk := tmp_path / "disk").mkdir()
    done = with_private_mounts(
        project, f"mount -t tmpfs -o size=2m none {disk} && TMPDIR={disk} gate done F1"
    )
    assert (done.returncode, "failed on a full disk" in done.stdout) == (3, True), done.stdout
    assert project.standings() == {"F1": "fresh"}


def test_a_device_that_a_sandbox_mounts_over_a_name_is_no_uncommitted_change(project):
    project.write({".bashrc": ""})
    done = with_private_mounts(project, "mount --bind /dev/null .bashrc && gate try F1 && gate done F1")
    assert done.returncode == 0, done.stderr
