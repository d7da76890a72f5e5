"""Failures of an old commit that say more about today's machine than about the work."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gate.detect.files import Files
from gate.engine.diagnosis import missing_program
from gate.project.project import Project
from gate.system.scratch import scratch_area

_PYTHON_MODULE = re.compile(
    r"(?:No module named |library stub for module named |Library stubs not installed for )['\"]?([\w.]+)"
    r"|Import \"([\w.]+)\" could not be resolved"
)
_NODE_MODULE = re.compile(
    r"(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)|Can't resolve) ['\"]?([^\s'\"]+)"
)
_LACKING = {
    "a program of the project's environment": r"(?:venv|node_modules)/\S+: (?:No such file|not found)",
    "a pytest plugin": r"error: unrecognized arguments: (?:--cov|-n\b|--timeout|--asyncio|--benchmark|--dist|--ds)"
    r"|async def functions are not natively supported|Missing required plugins"
    r"|fixture '(?:mocker|page|benchmark|httpx_mock|requests_mock|freezer)' not found",
    "another version of a package": r"ImportError: cannot import name .*/(?:site|dist)-packages/",
    "a package from npm": r"npx canceled due to missing packages|could not determine executable to run"
    r"|node_modules missing|find the node_modules state file|npm (?:ERR!|error) code (?:EAI_AGAIN|ENOTFOUND)",
    "a part of the toolchain": r"error: no such (?:sub)?command: |is not installed for the toolchain"
    r"|toolchain '\S+' is not installed|go\.mod requires go >=|requires a different Python|error: Failed to spawn: ",
    "a download": r"error: failed to (?:download|get `)|module lookup disabled|Failed to (?:download|fetch):? `"
    r"|Could not resolve host|Temporary failure in name resolution|dial tcp: lookup "
    r"|you're using offline mode|but --offline was specified",
    "a browser": r"Executable doesn't exist at|Cypress executable not found|Could not find Chrom",
    "a Docker engine": r"Cannot connect to the Docker daemon",
}
# Called by its full path, through a `#!` line, or by a test.
_PROGRAM = re.compile(
    r"^(?:\S*sh(?:: line \d+|: \d+)?|\S+: (?:line )?\d+|g?make\S*): (/\S+): (?:No such file|not found)"
    r"|(\S+): bad interpreter|(\S+): cannot execute: required file not found"
    r"|\bspawn(?:Sync)? ([\w.+-]+) ENOENT|exec: \"([\w.+-]+)\": executable file not found"
    r"|raise child_exception_type\(.*\n.*FileNotFoundError: .* directory: '([\w.+-]+)'",
    re.MULTILINE,
)
_NO_APP = re.compile(r"curl: \(7\) |net::ERR_CONNECTION_REFUSED")
_NO_SERVICE = re.compile(
    r"Is the server running|(?:ECONNREFUSED|connecting to) \S+:(?:5432|6379|3306|27017)\b"
)
_NO_DOTENV = re.compile(
    r"(?<!\w)(\.env[\w.]*): (?:No such file|not found)|(?:ENOENT|No such file).*['/](\.env[\w.]*)'"
)
_DECLARATIONS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "**/*requirements*.txt",
    "**/*requirements*/**/*.txt",
    "*/**/pyproject.toml",
)


class Excuses:
    def __init__(self, project: Project, commit: str) -> None:
        self._project, self._commit = project, commit

    def for_output(self, output: str) -> str | None:
        """What is lacking here. A module of the project's own that the commit lacks is no excuse."""
        modules = dict([*self._python_modules(output), *self._node_modules(output)])
        if any(modules.values()):
            return None
        if modules:
            return f"{next(iter(modules))} is not installed here"
        # Behind `||`, `$(...)` or a pipe, a missing program's exit code is lost.
        if program := missing_program(127, output) or next(self._programs(output), None):
            return f"{program} cannot be started here"
        if lacking := next((what for what, signs in _LACKING.items() if re.search(signs, output)), None):
            return f"it needs {lacking}, which this machine lacks"
        for name in map("".join, _NO_DOTENV.findall(output)):
            if self._project.git.ignores(self._project.prefix + name):
                return f"it needs {name}, which git ignores: name it under `link` in gate.yaml"
        config = self._project.config
        if (not config.app and _NO_APP.search(output)) or (
            not config.services and _NO_SERVICE.search(output)
        ):
            return "it needs a server that this commit does not say how to start"
        return None

    def _programs(self, output: str) -> Iterator[str]:
        """A path into the gate's own checkouts names a file that the commit lacks."""
        names = ("".join(groups) for groups in _PROGRAM.findall(output))
        return (name for name in names if not Path(name).is_relative_to(scratch_area("checkouts")))

    def _python_modules(self, output: str) -> Iterator[tuple[str, bool]]:
        """Each module that was not found, and whether that is the commit's fault."""
        for name in dict.fromkeys(one or other for one, other in _PYTHON_MODULE.findall(output)):
            top, path = name.partition(".")[0], name.strip(".").replace(".", "/")
            # One that the commit has, and Python did not find, only wants installing.
            committed = _has_module(self._files.matching("**/*.py"), path)
            is_own = _has_module(self._ever_seen, top)
            is_package = _has_module(self._files.matching("*/**/__init__.py"), top)
            yield name, is_own and not committed and (is_package or not self._is_declared(top))

    def _node_modules(self, output: str) -> Iterator[tuple[str, bool]]:
        for name in dict.fromkeys(_NODE_MODULE.findall(output)):
            yield name, name.startswith((".", "/", "@/", "~/", "#", "src/")) and "node_modules" not in name

    def _is_declared(self, package: str) -> bool:
        """As a requirement, which the project's own `name = "shop"` is not."""
        named = re.compile(rf"""(?:^|[\[,\n]\s*["']){re.escape(package)} *(?:$|["'<>=~!;\[])""", re.M | re.I)
        return any(named.search(self._files.text(name)) for name in self._files.matching(*_DECLARATIONS))

    @cached_property
    def _files(self) -> Files:
        return Files.in_commit(self._project.git, self._commit, "")

    @cached_property
    def _ever_seen(self) -> list[str]:
        """A file that was left out of a commit tends to turn up in a later one, or to lie here untracked."""
        git = self._project.git
        added = git.fields("log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "HEAD")
        untracked = git.fields("ls-files", "-z", "--others", "--exclude-standard")
        ignored = [f"{p}__init__.py" if p.endswith("/") else p for p in git.ignored_paths()]
        return [path for path in (*added, *untracked, *ignored) if path.endswith(".py")]


def _has_module(paths: list[str], module: str) -> bool:
    """Whether it is among the paths, other than as part of a package: `app/redis.py` is not `redis`."""
    packages = {path.removesuffix("__init__.py") for path in paths if path.endswith("/__init__.py")}
    place = re.compile(rf"((?:[^/]+/)*?){re.escape(module)}(?:\.py$|/)")
    return any((found := place.match(path)) and found[1] not in packages for path in paths)
