"""Where this machine keeps the PostgreSQL server."""

import os
import re
import shutil
from pathlib import Path

# Packages keep the server's programs off PATH.
_USUAL = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/libexec/postgresql*",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "usr/local/pgsql/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_postgres() -> Path | None:
    """The folder that GATE_POSTGRES_BIN names; without it the one on PATH, else the newest installed."""
    if named := os.environ.get("GATE_POSTGRES_BIN"):
        folders = [Path(named).absolute()]
    else:
        folders = [folder for pattern in _USUAL for folder in Path("/").glob(pattern)]
        folders.sort(key=lambda folder: [int(n) for n in re.findall(r"\d+", str(folder))], reverse=True)
        if on_path := shutil.which("initdb"):
            folders.insert(0, Path(on_path).resolve().parent)
    return next(
        (f for f in folders if all(os.access(f / name, os.X_OK) for name in ("initdb", "postgres"))), None
    )
