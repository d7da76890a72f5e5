import subprocess
import sys

from tests.support.project import ROOT


def test_the_demo_tells_its_story_on_a_machine_with_neither_docker_nor_postgres(folder, tmp_path):
    neither = {"DOCKER_HOST": f"unix://{tmp_path}/none.sock", "GATE_POSTGRES_BIN": str(tmp_path)}
    demo = [sys.executable, ROOT / "examples/password_reset/demo.py"]
    done = subprocess.run(demo, env=folder.env | neither, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = [
        line.split()[0]
        for line in done.stdout.splitlines()
        if line.startswith(("GAP R", "VERIFIED", "AUDIT"))
    ]
    assert verdicts == ["GAP", "VERIFIED", "GAP", "GAP", "VERIFIED", "AUDIT"]
    assert done.stdout.count("db runs on SQLite, not PostgreSQL") == 3
