"""The environment variables of users' commands."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from gate.system.digest import digest_of
from gate.system.files import write_atomically
from gate.system.git import REPOSITORY_VARIABLES
from gate.system.scratch import scratch_area

PYTHON_SHIM = Path(__file__).parent / "pyshim"
_MAKE_SHIM = Path(__file__).with_name("tasks.mk")
_PLAIN_PATH = re.compile(r"[\w./@+-]+")
VENV_NAMES = (".venv", "venv", "env")
# In a checkout, Poetry and Pipenv would otherwise leave a new, empty environment among the user's own.
_KEEP_IN_PROJECT = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}

# Each of these can turn a check into a no-op, or aim it at another tree.
_DROPPED = REPOSITORY_VARIABLES | {
    *("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"),
    *("MAKEFLAGS", "MFLAGS", "GNUMAKEFLAGS", "MAKEFILES", "MAKELEVEL", "MAKEOVERRIDES"),
    *("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTHONOPTIMIZE", "NODE_TEST_CONTEXT"),
    *("BASH_ENV", "SHELLOPTS", "BASHOPTS", "CDPATH", "PWD", "OLDPWD"),
    *(
        "GATE_BASE",
        "GATE_ORIGIN",
        "GATE_CHECKOUT",
        "GATE_LEAKED_IMPORTS",
        "GATE_PYTHON_HOOKS",
        "GATE_INSTALLS",
    ),
}


def inherited() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name not in _DROPPED and name != "GATE_TOKEN" and not name.startswith("BASH_FUNC_")
    }


def for_commands(configured: Mapping[str, str | None]) -> dict[str, str]:
    """What we inherited, with `CI` set so that no runner watches, prompts or records, and then `env:`."""
    ours = {"CI": "true", "GATE_IN_CI": "true" if in_ci() else "false"}
    return {name: value for name, value in {**inherited(), **ours, **configured}.items() if value is not None}


def in_ci() -> bool:
    """Inside another run `CI` is always set, so that run says where it really is."""
    return os.environ.get("GATE_IN_CI", os.environ.get("CI", "")).lower() not in ("", "0", "false")


def find_venv(folders: Iterable[Path]) -> Path | None:
    candidates = (folder / name for folder in folders for name in VENV_NAMES)
    return next((path for path in candidates if (path / "pyvenv.cfg").is_file()), None)


def with_project_tools(env: Mapping[str, str], top: Path, project: Path) -> dict[str, str]:
    """As if the tree's own virtual environment were active, and its Node tools installed."""
    result = dict(env)
    folders = list(dict.fromkeys((project, top)))
    tools = [path for folder in folders if (path := folder / "node_modules" / ".bin").is_dir()]
    if venv := find_venv(folders):
        result["VIRTUAL_ENV"] = str(venv)
        tools.insert(0, venv / "bin")
    result["PATH"] = prepended(result.get("PATH", os.defpath), *tools)
    return result


def with_shims(env: Mapping[str, str]) -> dict[str, str]:
    """What every Python and every make reads first."""
    python_path = prepended(env.get("PYTHONPATH", ""), PYTHON_SHIM)
    return {**env, "PYTHONPATH": python_path, "MAKEFILES": _make_shim()}


def with_own_installs(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Outside a virtual environment, pip installs into `folder`. Where our shim cannot see to that, it refuses."""
    path = prepended(env.get("PATH", os.defpath), folder / "bin")
    return {"PIP_REQUIRE_VIRTUALENV": "1", **env, "GATE_INSTALLS": str(folder), "PATH": path}


@cache
def _make_shim() -> str:
    """A copy, where make would misread the path: one with a space, as pipx uses on macOS, is two names to it."""
    if _PLAIN_PATH.fullmatch(str(_MAKE_SHIM)):
        return str(_MAKE_SHIM)
    folder = scratch_area("shims")
    if not _PLAIN_PATH.fullmatch(str(folder)):
        folder = scratch_area("shims", Path("/tmp"))
    content = _MAKE_SHIM.read_bytes()
    copy = folder / f"{digest_of(content.hex())[:12]}.mk"
    write_atomically(copy, content, folder)
    return str(copy)


def aimed_at_checkout(env: Mapping[str, str], origin: Path, checkout: Path) -> dict[str, str]:
    """Search paths that lead into the user's tree lead to the same place in the checkout."""

    def moved(entry: str) -> str:
        real = Path(entry).resolve() if entry.startswith("/") else None
        if real is None or not real.is_relative_to(origin):
            return entry
        target = checkout / real.relative_to(origin)
        # An ignored toolchain inside the tree has no counterpart, and holds none of the work.
        return str(target) if target.exists() else entry

    result = {**env, **_KEEP_IN_PROJECT}
    for name in result.keys() & {"PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH"}:
        result[name] = os.pathsep.join(map(moved, result[name].split(os.pathsep)))
    for name in ("UV_PROJECT_ENVIRONMENT", "UV_PROJECT", "UV_ACTIVE", "GOWORK"):
        result.pop(name, None)
    return result


def prepended(search_path: str, *folders: Path) -> str:
    return os.pathsep.join(filter(None, [*map(str, folders), search_path]))


def with_stand_in(search_path: str, folder: Path, stand_in: Path) -> str:
    """`stand_in` goes just before `folder`, so that it hides no other program. Without that, it goes first."""
    entries = search_path.split(os.pathsep)
    entries.insert(next((n for n, entry in enumerate(entries) if Path(entry) == folder), 0), str(stand_in))
    return os.pathsep.join(entries)
