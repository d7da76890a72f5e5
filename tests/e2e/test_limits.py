"""Large files and output cost no memory, and a killed gate leaves no command running."""

import os
import random
import subprocess
import sys

from gate.engine.session import open_session
from gate.project.project import Project
from gate.system.git import Git
from gate.system.strays import marked_in_ps
from gate.terminal.progress import Progress
from tests.support.project import GATE
from tests.support.waiting import is_running, pid_in, until

# The gate's own peak, in MB. Git's is not ours to bound.
MEASURED = """
import atexit, resource, runpy, sys
unit = 1 << (20 if sys.platform == "darwin" else 10)
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // unit))
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def peak(project, *arguments):
    argv = [sys.executable, "-c", MEASURED, GATE, *arguments]
    # Through a shell that stays, since a child's peak starts at its parent's size.
    done = subprocess.run(
        ["sh", "-c", '"$@"; exit $?', "sh", *argv],
        cwd=project.root,
        env=project.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, int(done.stdout.split()[-1])


def test_memory_does_not_grow_with_a_binary_file_or_binary_output(project):
    project.edit(
        "F1",
        verification="cat clip.bin",
        criteria=[{"text": "It plays", "checker": "behavior", "required": False}],
    )
    project.commit({"clip.bin": b"\0"})
    project.git("config", "core.compression", "0")
    project.git("switch", "-qc", "work")
    commands = (["done", "F1"], ["review", "F1", "--export", "-"], ["score", "F1"])
    project.commit({"clip.bin": b"\0\1"})
    small = [peak(project, *command) for command in commands]
    project.commit({"clip.bin": b"\0" + random.Random(0).randbytes(40 << 20)})
    large = [peak(project, *command) for command in commands]
    assert large[0][0] == 0
    assert all(after < before + 20 for (_, before), (_, after) in zip(small, large, strict=True)), (
        small,
        large,
    )


def test_no_command_outlives_a_killed_gate(project, tmp_path):
    wait = "import os, sys, time; {}; print(os.getpid(), file=open(sys.argv[1], 'w'), flush=True); time.sleep(300)"
    own_group, no_variables = (
        f'{sys.executable} -c "{wait.format(first)}"' for first in ("os.setsid()", "pass")
    )
    project.edit(
        "F1", verification=f"Run: {own_group} {tmp_path}/a & env -i {no_variables} {tmp_path}/b; true"
    )
    project.commit()
    gate = project.spawn("done", "F1")
    pids = [pid_in(tmp_path / name) for name in "ab"]
    gate.kill()
    gate.communicate()
    until(lambda: not any(map(is_running, pids)))


def test_a_stray_is_found_without_proc():
    mark = os.urandom(6).hex()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={**os.environ, "GATE_RUN": mark}) as stray:
        assert list(marked_in_ps(f"GATE_RUN={mark}".encode())) == [stray.pid]


def test_a_large_binary_reaches_a_guards_copy_whole(project):
    clip = b"\0" + random.Random(0).randbytes(200_000)
    before = project.git("rev-parse", "HEAD")
    commit = project.commit({"clip.bin": clip})
    overlay = Git(project.root).read_many(commit, ["clip.bin"])
    assert len(overlay["clip.bin"]) < 100
    with (
        open_session(Project.find(project.root), Progress()) as session,
        session.trees.variant(before, overlay) as copy,
    ):
        assert (copy.top / "clip.bin").read_bytes() == clip
