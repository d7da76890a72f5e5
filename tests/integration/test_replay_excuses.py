"""Which failures of an old commit are the machine's, by what the tools print."""

from gate.gap.replay.missing_dependencies import Excuses
from gate.project.project import Project

THE_MACHINES = [
    "ModuleNotFoundError: No module named 'requests'",
    "ModuleNotFoundError: No module named 'redis'",
    "ModuleNotFoundError: No module named 'alembic.config'",
    "ModuleNotFoundError: No module named 'shop'",
    'a.py:1: error: Library stubs not installed for "yaml"  [import-untyped]',
    "ImportError: cannot import name 'X' from 'flask' (/v/lib/python3.11/site-packages/flask/__init__.py)",
    "pytest: error: unrecognized arguments: --cov=shop",
    "Error: Cannot find module 'express'",
    "Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@scope/name' imported from /x/a.js",
    "make: .venv/bin/pytest: No such file or directory",
    "bash: line 1: /opt/py/bin/python: No such file or directory",
    "make: /opt/py/bin/python: No such file or directory",
    "bash: line 1: ./check.sh: cannot execute: required file not found",
    "bash: line 1: jq: command not found\nexpected 3 rows",
    "Error: spawnSync ffmpeg ENOENT",
    "> raise child_exception_type(n, m, f)\nE FileNotFoundError: [Errno 2] No such file or directory: 'ffmpeg'",
    "error: no such command: `nextest`",
    "error: no matching package named `itoa` found\nAs a reminder, you're using offline mode (--offline)",
    "E       fixture 'mocker' not found",
    "bash: line 1: .env: No such file or directory",
    "Error: ENOENT: no such file or directory, open '/x/.env'",
    "curl: (7) Failed to connect to localhost port 8000",
]
THE_COMMITS = [
    "assert 1 == 2",
    "E       fixture 'order' not found",
    "cat: .env.example: No such file or directory",
    "cat: /tmp/export.csv: No such file or directory",
    "FileNotFoundError: [Errno 2] No such file or directory: 'export.csv'",
    "ModuleNotFoundError: No module named 'shop.export'",
    "ModuleNotFoundError: No module named 'added_later'",
    "ModuleNotFoundError: No module named 'untracked'",
    "ModuleNotFoundError: No module named 'ignored'",
    "No module named 'requests'\nNo module named 'shop.export'",
    "ImportError: cannot import name 'export' from 'shop' (/x/src/shop/__init__.py)",
    "Error: Cannot find module './export'",
    "Error [ERR_MODULE_NOT_FOUND]: Cannot find module '/x/src/export.js'",
    "bash: ./check.sh: No such file or directory",
]


def test_only_the_machines_failures_are_excused(project):
    files = {
        "src/shop/__init__.py": "",
        "src/shop/redis.py": "",
        "alembic/env.py": "",
        ".gitignore": "ignored/\n.env",
    }
    commit = project.commit({**files, "requirements.txt": "flask\nalembic\n"})
    project.commit({"added_later.py": ""})
    project.write({"untracked.py": "", "ignored/__init__.py": ""})
    excuses = Excuses(Project.find(project.root), commit)
    assert [output for output in THE_MACHINES + THE_COMMITS if excuses.for_output(output)] == THE_MACHINES
