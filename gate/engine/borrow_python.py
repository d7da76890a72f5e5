"""A virtual environment that reads the user's packages and can write to none of them.

A link to the user's `.venv` would let `uv sync` rewrite it, and would import the user's tree through
an editable install. This one is new and empty: it has the user's packages on its path, and its own
copies of their `.pth` files and scripts, pointed at the checkout.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

from gate.engine.environment import PYTHON_SHIM
from gate.engine.other_worktrees import tree_holding

_QUESTIONS = {"poetry.lock": ("poetry", "env", "info", "--path"), "Pipfile": ("pipenv", "--venv")}
_PATH_FILES = ("*.pth", "*.egg-link", "__editable__*.py", "_editable_impl_*.py")
_LOAD_SHIM = "import os; exec(open({0!r}).read(), dict(__name__='_gate_shim', __file__={0!r}))\n"


def borrow_venv(venv: Path, target: Path, origin: Path, checkout: Path) -> None:
    """`origin` and `checkout` are the top folders of the user's tree and of the clean one."""
    (target / "bin").mkdir(parents=True)
    (target / ".gitignore").write_text("*\n")
    shutil.copyfile(venv / "pyvenv.cfg", target / "pyvenv.cfg")
    for program in (venv / "bin").iterdir():
        _borrow_program(program, target / "bin" / program.name, venv)
    for packages in venv.glob("lib/*/site-packages"):
        own = target / packages.relative_to(venv)
        own.mkdir(parents=True)
        for file in (file for pattern in _PATH_FILES for file in packages.glob(pattern)):
            (own / file.name).write_bytes(_repointed(file.read_bytes(), origin, checkout, venv))
        # Sorted first: the lines of the copied files import from these folders.
        folders = [*_sources_of_installed_copies(packages, origin, checkout), packages]
        paths = own / "!borrowed.pth"
        lent_to_it = paths.read_text() if paths.exists() else ""
        paths.write_text("".join(f"{folder}\n" for folder in folders) + lent_to_it)
        (own / "~gate.pth").write_text(_LOAD_SHIM.format(str(PYTHON_SHIM / "sitecustomize.py")))
    if (venv / "lib64").is_symlink():
        (target / "lib64").symlink_to("lib")


def _borrow_program(program: Path, copy: Path, venv: Path) -> None:
    if not program.is_file():
        return
    if program.name.startswith(("python", "pypy")) and program.is_symlink():
        copy.symlink_to(program.resolve())
        return
    with program.open("rb") as file:
        is_script = file.read(2) == b"#!" or program.name.startswith("activate")
    if not is_script:
        copy.symlink_to(program)
        return
    content = program.read_bytes()
    for spelling in dict.fromkeys((venv, venv.resolve())):
        content = content.replace(os.fsencode(spelling), os.fsencode(copy.parents[1]))
    # A venv that was moved, or made through a link, names its interpreter by yet another path.
    interpreter = os.fsencode(copy.with_name("python"))
    if b" " not in interpreter:
        content = re.sub(rb"\A#!\S*/bin/python[\d.]*", lambda _: b"#!" + interpreter, content)
    else:
        # A `#!` line ends its program at the first space. These lines are a command to sh, and a string to Python.
        quoted = os.fsencode(shlex.quote(os.fsdecode(interpreter)))
        through_sh = b"#!/bin/sh\n'''exec' " + quoted + b" \"$0\" \"$@\"\n' '''"
        content = re.sub(rb"\A#!.*/bin/python[\d.]*(?=\r?\n)", lambda _: through_sh, content)
    copy.write_bytes(content)
    copy.chmod(0o755)


def _repointed(content: bytes, origin: Path, checkout: Path, venv: Path) -> bytes:
    inside_origin = rb"(?!%s/)%s(?![\w.-])" % (re.escape(os.fsencode(venv)), re.escape(os.fsencode(origin)))
    return re.sub(inside_origin, lambda _: os.fsencode(checkout), content)


def _sources_of_installed_copies(packages: Path, origin: Path, checkout: Path) -> list[Path]:
    """After `pip install .`, the environment holds an old copy of the project. The checkout goes first."""
    return [
        root / "src" if (root / "src").is_dir() else root
        for source in installed_copies(packages)
        if (top := tree_holding(source, origin)) and (root := checkout / source.relative_to(top)).is_dir()
    ]


def installed_copies(packages: Path) -> list[Path]:
    """The local folders and wheels that were installed here by copying."""
    sources = []
    for file in packages.glob("*.dist-info/direct_url.json"):
        try:
            install = json.loads(file.read_bytes())
            url = urlparse(install["url"])
        except (ValueError, KeyError):
            continue
        if url.scheme == "file" and not install.get("dir_info", {}).get("editable"):
            sources.append(Path(unquote(url.path)).resolve())
    return sources


def managed_venv(project: Path, env: Mapping[str, str]) -> Path | None:
    """The one that `poetry run` or `pipenv run` would use here. They keep it outside the project."""
    questions = (question for name, question in _QUESTIONS.items() if (project / name).is_file())
    return next(filter(None, (_answer(q, project, frozenset(env.items())) for q in questions)), None)


@cache
def _answer(question: tuple[str, ...], project: Path, env: frozenset[tuple[str, str]]) -> Path | None:
    with suppress(OSError, subprocess.TimeoutExpired):
        answer = subprocess.run(
            question, cwd=project, env=dict(env), stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
        venv = Path(os.fsdecode(answer.stdout).strip().rpartition("\n")[2])
        if venv.is_absolute() and (venv / "pyvenv.cfg").is_file():
            return venv
    return None
