"""Keeping a tree out of build folders that other trees share.

Cargo takes what it finds there for up to date if it is newer than the source, whichever tree it was built from.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from gate.system.git import Git

# Each variable, with the key under `[build]` in Cargo's own settings that it overrides.
_CARGO = {
    "CARGO_TARGET_DIR": "target-dir",
    "CARGO_BUILD_TARGET_DIR": "target-dir",
    "CARGO_BUILD_BUILD_DIR": "build-dir",
}
_OTHERS = ("PYTHONPYCACHEPREFIX", "MIX_BUILD_PATH", "MIX_BUILD_ROOT")


def unshared(env: Mapping[str, str], top: Path, project: Path, own: Path | None = None) -> dict[str, str]:
    """`own` is where Cargo builds instead. It defaults to Cargo's usual place in the tree."""
    shared = {name for name in (*_CARGO, *_OTHERS) if name in env and _is_outside(project / env[name], top)}
    result = {name: value for name, value in env.items() if name not in shared}
    keys = set(_shared_by_settings(env, top, project))
    if own:
        keys |= {_CARGO[name] for name in shared & _CARGO.keys()}
    if keys and (root := _workspace(top, project)):
        folder = str(own or root / "target")
        result.setdefault("CARGO_TARGET_DIR" if "target-dir" in keys else "CARGO_BUILD_BUILD_DIR", folder)
        if "build-dir" in keys:
            result.setdefault("CARGO_BUILD_BUILD_DIR", folder)
    return result


def _shared_by_settings(env: Mapping[str, str], top: Path, project: Path) -> Iterator[str]:
    home = Path(env.get("CARGO_HOME") or Path(env.get("HOME", "/"), ".cargo"))
    folders = [home, *(folder / ".cargo" for folder in (project, *project.parents))]
    for file in (folder / name for folder in folders for name in ("config.toml", "config")):
        with suppress(OSError, ValueError, TypeError, AttributeError):
            text = file.read_text()
            import tomllib

            build = tomllib.loads(text).get("build", {})
            for key in build.keys() & _CARGO.values():
                # A template such as `{workspace-path-hash}` gives each tree its own.
                if "{workspace-" not in build[key] and (
                    "{" in build[key] or _is_outside(file.parents[1] / build[key], top)
                ):
                    yield key


def _is_outside(path: Path, top: Path) -> bool:
    return not Path(os.path.realpath(path)).is_relative_to(top)


def _workspace(top: Path, project: Path) -> Path | None:
    """The folder of the outermost Cargo.toml above the project, or else in it."""
    above = [folder for folder in (project, *project.parents) if folder.is_relative_to(top)]
    if found := [folder for folder in above if (folder / "Cargo.toml").is_file()]:
        return found[-1]
    manifests = Git(project, {"GIT_LITERAL_PATHSPECS": "0"}).fields("ls-files", "-z", "*/Cargo.toml")
    return (project / min(manifests, key=lambda path: path.count("/"))).parent if manifests else None
