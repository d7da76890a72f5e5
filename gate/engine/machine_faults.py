"""Telling a failure that the machine or the clean checkout caused from one that is the work's."""

import os
import re
import shlex
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gate.engine.checkout import empty_submodules, lfs_pointers, unfiltered
from gate.engine.old_servers import OldServers
from gate.system.errors import BrokenEnvironment, Problem
from gate.system.git import Git

WHY = "That says nothing about the work, so there is no verdict."

_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
# How make, cargo, go, Jest, Maven and tox report a child that was killed. Their own exit code is the usual one.
_KILLED_CHILD = re.compile(
    r"^g?make(?:\[\d+\])?: \*\*\* \[.*\] (?:Killed|Terminated|Hangup|Error (?:129|137|143))\b"
    r"|^\s*process didn't exit successfully: .*\(signal: (?:9|15)\b|^signal: (?:killed|terminated)$"
    r"|was terminated by another process: signal=SIG(?:KILL|TERM)|^\[ERROR\] Process Exit Code: 1(?:37|43)$"
    r"|^\s*\S+: FAIL code -(?:9|15) ",
    re.MULTILINE,
)
# With these, a signal's exit code is the command's own way of failing.
_KILLS_ITSELF = re.compile(r"(?:^|[\s('\"])(?:g?timeout\s|kill 0\b|wait \"?\$)")
_NO_SPACE = re.compile(r"No space left on device|ENOSPC|database or disk is full", re.IGNORECASE)
_FULL, _NEARLY_FULL = 64 << 10, 1 << 30
_MAKE_ROOM = "Free some space there, or point TMPDIR at a larger disk, and run it again."
_PORT_TAKEN = re.compile(r"EADDRINUSE|already (?:in use|used|allocated)", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w./-])(?:/|\.\./)[\w./@+-]+")
# Its path starts at the importing file, not where the command ran.
_IMPORT_NOT_FOUND = re.compile(r"(?:Cannot find module|Failed to (?:resolve import|load url)) \W?\.\./\S*")
_NOT_THERE = re.compile(rf"No such file|No rule to make target|{_IMPORT_NOT_FOUND.pattern}")
_NO_MODULE = re.compile(r"No module named '?(\w+)")
_READ = 20_000


class Complaint(NamedTuple):
    cause: str
    """In words that follow the command."""
    fix: str


class Ending(NamedTuple):
    """How a command ended, and where."""

    command: str
    exit_code: int | None
    """None if we ended it ourselves."""
    output: str
    top: Path
    cwd: Path

    @property
    def text(self) -> str:
        return f"{self.command}\n{self.output[-_READ:]}"


class MachineFaults:
    def __init__(self, origin: Path) -> None:
        """`origin` is the top folder of the user's tree."""
        self._origin = origin
        self.judged_trees = {origin}
        """Where a failure is reported as the work's. Elsewhere a guard is experimenting."""
        self.servers: OldServers | None = None

    def cause_of(self, ending: Ending, shown: str) -> Complaint | None:
        """In an experiment a fault is raised, since the guard may be hoping for a failure."""
        fault = _full_disk(ending) or _killed(ending)
        if ending.top in self.judged_trees:
            return fault or self._port_taken(ending) or _pip_refused(ending) or self._missing_part(ending)
        if fault:
            raise BrokenEnvironment.of(Problem(f"a guard's run of `{shown}` {fault.cause}", WHY, fault.fix))
        return None

    def begin_experiments(self) -> list[str]:
        """From here on a fault ends the run, whichever guard meets it. Returns notes on the run so far."""
        # A test runner that could not write its report looks like one that ran nothing.
        folders = (folder for top in self.judged_trees for folder in _scratch_folders(top))
        if full := next(filter(_is_full, folders), None):
            error = f"the checks ran on a full disk ({_mount_point(full)})"
            raise BrokenEnvironment(error, why=WHY, fix=_MAKE_ROOM)
        self.judged_trees.clear()
        return self.servers.notes if self.servers else []

    def _port_taken(self, ending: Ending) -> Complaint | None:
        if not self.servers or not _PORT_TAKEN.search(ending.text):
            return None
        ports = map(int, re.findall(r"(?<![\w.])\d{4,5}\b", ending.text))
        if port := next(filter(self.servers.holds, ports), None):
            cause = f"needs port {port}, which a program from before the run is using"
            return Complaint(
                cause, f"Stop that program (lsof -i :{port} names it), or let the tests take a free port."
            )
        return None

    def _missing_part(self, ending: Ending) -> Complaint | None:
        git = Git(ending.top)
        if pointers := lfs_pointers(git):
            return Complaint(
                f"failed where {pointers[0]} is only a Git LFS pointer",
                "Install git-lfs, then: git lfs install && git lfs pull",
            )
        for path in empty_submodules(git):
            if re.search(rf"(?<![\w-]){re.escape(Path(path).name)}(?![\w-])", ending.text):
                fix = f"git submodule update --init --checkout --recursive -- {shlex.quote(f':/{path}')}"
                return Complaint(f"needs the submodule {path}, which was never fetched", fix)
        if ending.top == self._origin:
            return None
        if raw := unfiltered(Git(self._origin), git):
            return Complaint(
                f"failed where {raw[0]} has not been through the git filter that your clone applies",
                "Set `isolation: in-place` in gate.yaml.",
            )
        if outside := _needed_from_outside(ending, self._origin):
            return Complaint(
                f"needs {outside}, which is outside the repository and so not in the clean checkout",
                "Bring it into the repository, for example as a submodule, or set `isolation: in-place` in gate.yaml.",
            )
        return None


def _killed(ending: Ending) -> Complaint | None:
    if ending.exit_code is None or _KILLS_ITSELF.search(ending.command):
        return None
    if ending.exit_code - 128 in _FROM_OUTSIDE or _KILLED_CHILD.search(ending.output[-3000:]):
        return Complaint(
            "was killed from outside",
            "Run it again. If that recurs, find what kills it: often the system, for want of memory (see dmesg).",
        )
    return None


def _full_disk(ending: Ending) -> Complaint | None:
    """A tool that could not write may have tidied up, and a test may only speak of a full disk."""
    if "Disk quota exceeded" in ending.text:
        return Complaint("ran over your disk quota", "Free some space, or point TMPDIR at another disk.")
    complained = _NO_SPACE.search(ending.text) is not None
    folders = [*_scratch_folders(ending.top), *([Path.home()] if complained else [])]
    if full := next((folder for folder in folders if _is_full(folder, nearly=complained)), None):
        return Complaint(f"failed on a full disk ({_mount_point(full)})", _MAKE_ROOM)
    return None


def _scratch_folders(top: Path) -> list[Path]:
    """Python passes over a TMPDIR that it cannot write to, and other programs do not."""
    return [top, Path(tempfile.gettempdir()), Path(os.environ.get("TMPDIR") or top).resolve()]


def _is_full(folder: Path, *, nearly: bool = False) -> bool:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    if not disk.f_blocks or disk.f_flag & os.ST_RDONLY:
        return False
    free = (disk.f_bavail if os.getuid() else disk.f_bfree) * disk.f_frsize
    no_inodes = bool(disk.f_files) and disk.f_ffree < (100 if nearly else 1)
    return no_inodes or free < (_NEARLY_FULL if nearly else _FULL)


def _mount_point(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.is_mount())


def _pip_refused(ending: Ending) -> Complaint | None:
    if "Could not find an activated virtualenv" not in ending.text:
        return None
    return Complaint(
        "would have pip install into your own Python",
        "Create a virtual environment (python3 -m venv .venv), or have `setup` in gate.yaml build one.",
    )


def _needed_from_outside(ending: Ending, origin: Path) -> str | None:
    """A file or folder that the user has beside the repository, and that the failure is about."""

    def beside(path: Path) -> str | None:
        parts = Path(os.path.relpath(path, ending.top)).parts
        name = "/".join(parts[: parts.count("..") + 1])
        is_ours = parts[:1] != ("..",) or os.path.lexists(ending.top / name)
        return None if is_ours or not (origin / name).exists() else name

    for word in _PATH.findall(_IMPORT_NOT_FOUND.sub("", ending.text)):
        if name := beside(ending.cwd / word.rstrip(".")):
            return name
    modules = _NO_MODULE.findall(ending.text)
    if modules or _NOT_THERE.search(ending.text):
        for folder, word in _paths_that_lead_up(ending.top):
            if name := beside(folder / word):
                there = Path(os.path.normpath(origin / os.path.relpath(folder / word, ending.top)))
                if word in ending.text or any(_holds_module(there, module) for module in modules):
                    return name
    return None


def _paths_that_lead_up(top: Path) -> Iterator[tuple[Path, str]]:
    """Each as a committed file spells it, after that file's folder."""
    found = Git(top).maybe("grep", "-IozE", "--no-color", r"(\.\./)+[A-Za-z0-9_.@+/-]+") or ""
    for row in found.splitlines():
        path, *_, word = row.split("\0")
        if word.count("../") > path.count("/"):
            yield (top / path).parent, word


def _holds_module(folder: Path, name: str) -> bool:
    return any((root / file).exists() for root in (folder, folder / "src") for file in (name, f"{name}.py"))
