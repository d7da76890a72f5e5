"""The gate as users get it: installed outside this checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import ROOT


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_gate_stamps_a_feature_in_another_repository(project, tmp_path, source):
    copy = project.at(tmp_path / "source")
    for name in ("gate", "schemas"):
        shutil.copytree(ROOT / name, copy.root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy.root)
    copy.git("init", "-q")
    copy.commit()

    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # Dependencies come from this environment, so that the test needs no network.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))

    def pip(*arguments):
        offline = ["-q", "--no-deps", "--no-build-isolation", "--no-index"]
        subprocess.run([venv / "bin/python", "-m", "pip", *arguments, *offline], env=project.env, check=True)

    if source == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, copy.root)
    pip("install", "--ignore-installed", next(tmp_path.glob("*.whl"), f"git+file://{copy.root}"))
    shutil.rmtree(copy.root)

    assert (packages / "gate/schemas/record.schema.json").exists()
    subprocess.run([venv / "bin/gate", "done", "F1"], cwd=project.root, env=project.env, check=True)
    assert project.standings() == {"F1": "fresh"}
