import os

import pytest

from gate.syntax.pipefail import forgive_sigpipe
from gate.system import log as logs
from gate.system.process import run


def exit_code(command, folder):
    return run(forgive_sigpipe(command), cwd=folder, env=os.environ, log=folder / "log", timeout=60).exit_code


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("yes | grep -q y", 0),
        ("yes 2>&1 | cat | head -1 > /dev/null", 0),
        ("false | cat", 1),
        ("(exit 3) | yes | head -1", 3),
        ("yes | grep -q y && exit 5", 5),
        ("! yes | grep -q y", 1),
        ("if yes | grep -q y; then exit 0; else exit 6; fi", 0),
        ('first="$(yes | head -1)" && test "$first" = y', 0),
        ("cd . && yes |\n head -1", 0),
        ("exit 141", 141),
        ("kill -PIPE $$", 141),
        ("test 'a | b' = \"a | b\" && test $((1 | 2)) = 3 # it's | fine", 0),
        ("[[ b =~ ^(a|b)$ ]] && echo a\\|b | grep -q 'a|b'", 0),
        ("case b in a|b) exit 4;; esac", 4),
        ("cat <<END | grep -q 'a | b'\na | b\nEND", 0),
        ("for n in 1 2; do echo $n; done | grep -q 3", 1),
        ("{ echo a; exit 2; } | cat", 2),
        ("set -e; yes | head -1; false | cat; exit 0", 1),
        ("set -e; (false; exit 0) | cat", 1),
        ("steps() { set -e; false; true; }; steps | cat", 1),
        ("first() { yes | head -1; }; first", 0),
        ("while true; do echo y; done | grep -q y", 0),
        ("if true; then { yes; } 2>&1 | head -1; fi | grep -q y", 0),
        ("for n in 1 2; do false; done | cat", 1),
        ("echo test case done; yes | head -1", 0),
        ("cat <<'END' | grep -qx 'a | b'\na | b\nEND\nyes | head -1", 0),
        ("if (true) then echo y | grep -q y; fi", 0),
        ("true && yes 2>&1 | cat | head -1 >/dev/null\ntrue && exit 7 >/dev/null", 7),
        ('test "`yes é | head -1`" = é && yes | cat | grep -q y', 0),
        ("time { echo y; } | grep -q y", 0),
        ("false; echo $? | grep -x 0", 1),
    ],
)
def test_pipefail_forgives_sigpipe_and_nothing_else(command, expected, tmp_path):
    assert exit_code(command, tmp_path) == expected


def test_a_huge_log_keeps_its_head_and_tail(tmp_path):
    assert exit_code("echo first; head -c 40000000 /dev/zero; echo last", tmp_path) == 0
    content = (tmp_path / "log").read_bytes()
    assert content.startswith(b"first\n") and content.endswith(b"last\n") and b"bytes left out" in content
    assert len(content) < logs.HEAD_BYTES + logs.TAIL_BYTES + (2 << 20)
