"""What can be told from the folders around a path, or noted in them, without loading the project."""

import os
import re

# As in the store, which is too slow to import here. A test holds them equal.
LIST_NAMES = ("feature_list.json", "feature-list.json", "features.json", "prd.json")
LEDGER = ".gate/ledger"
LOCAL = ".gate/local"
CONFIG_NAME = "gate.yaml"


def in_ledger(path: str) -> bool:
    return f"/{LEDGER}/" in f"{path.lower()}/"


def may_be_guarded(folder: str, name: str) -> bool:
    """A ledger's file, or one that has a list's name, is linked from one, or is named in a gate.yaml."""
    path = os.path.realpath(os.path.join(folder, name))
    base = os.path.basename(path)
    if in_ledger(path) or base.lower() in LIST_NAMES:
        return True
    for parent in {*_upwards(os.path.dirname(path)), *_upwards(os.path.realpath(folder))}:
        settings = _settings_in(parent)
        if b"list" in settings and os.fsencode(base) in settings:
            return True
        links = filter(os.path.islink, (f"{parent}/{list_name}" for list_name in LIST_NAMES))
        if path in map(os.path.realpath, links):
            return True
    return False


def may_have_dialect(path: str) -> bool:
    return any(b"dialect" in _settings_in(folder) for folder in _upwards(os.path.dirname(path)))


def is_surely_a_projects_list(path: str) -> bool:
    """The only list in a project's own folder, whose settings name no other."""
    folder, base = os.path.split(path)
    return (
        [name for name in LIST_NAMES if os.path.exists(f"{folder}/{name}")] == [base]
        and any(os.path.exists(f"{folder}/{mark}") for mark in (".git", CONFIG_NAME, LEDGER))
        and any(os.path.exists(f"{parent}/.git") for parent in _upwards(folder))
        and not re.search(rb"\blist\b", _settings_in(folder))
    )


def mark_of(root: str, host: str, event: str) -> str:
    """The file that says that this hook has fired here. Hosts skip an untrusted hook without a word."""
    return f"{root}/{LOCAL}/fired-{host}-{event}"


def leave_mark(folder: str, host: str, event: str) -> None:
    """In the nearest project that has its local folder, which the start and stop hooks create."""
    for parent in reversed(_upwards(os.path.abspath(folder))):
        try:
            os.close(os.open(mark_of(parent, host, event), os.O_WRONLY | os.O_CREAT, 0o644))
            return
        except OSError:
            if os.path.exists(f"{parent}/.git"):
                return


def _settings_in(folder: str) -> bytes:
    try:
        with open(f"{folder}/{CONFIG_NAME}", "rb") as file:
            # Without its zero bytes, UTF-16 reads as ASCII.
            return file.read(1 << 20).replace(b"\0", b"")
    except OSError:
        return b""


def _upwards(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[:depth]) for depth in range(2, len(parts) + 1)]
