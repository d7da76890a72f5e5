"""Scratch repositories for the benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BIN = Path(sys.executable).parent
GATE = str(BIN / "gate")


class Repository:
    def __init__(self, folder: Path) -> None:
        self.root = folder / "project"
        self.root.mkdir()
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(("GATE_", "MAKE", "CI"))
        }
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env |= {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(folder)}
        self.env["PRE_COMMIT_HOME"] = str(folder / "pre-commit")
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        # The claims use none of this environment's plugins, and loading them triples each run.
        self.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.com"}
        self.must("git", "init", "-q", "-b", "main")
        self.must("git", "config", "gc.auto", "0")

    def run(self, *command: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            command, cwd=self.root, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    def must(self, *command: str) -> str:
        done = self.run(*command)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def write(self, files: Mapping[str, Any]) -> None:
        """None removes a file, and a list becomes JSON."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def commit(self, files: Mapping[str, Any]) -> None:
        self.write(files)
        self.must("git", "add", "-A")
        self.must("git", "commit", "-q", "--allow-empty", "-m", "Work")


@contextmanager
def repository() -> Iterator[Repository]:
    with tempfile.TemporaryDirectory(prefix="gate-benchmark-") as folder:
        # As root, the database server's user must be able to get through.
        Path(folder).chmod(0o755)
        yield Repository(Path(folder))
