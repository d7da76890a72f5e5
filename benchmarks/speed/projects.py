"""The repositories that are measured."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.scratch import GATE, Repository, repository

MAKEFILE = ".PHONY: check\ncheck:\n\t@true\n"


def entry(number: int, command: str, **more: Any) -> dict[str, Any]:
    behavior = f"A customer can do thing number {number} and sees the result"
    return {"id": f"F{number}", "behavior": behavior, "verification": command, "state": "active", **more}


@contextmanager
def proven(entries: list[dict[str, Any]], files: dict[str, Any] | None = None) -> Iterator[Repository]:
    """Every entry stamped by a real claim, on main, with a branch checked out that adds one file."""
    with repository() as repo:
        repo.commit({"Makefile": MAKEFILE, **(files or {}), "feature_list.json": entries})
        repo.must(GATE, "done", "--all", "--commit", "--jobs", "2")
        repo.must("git", "switch", "-qc", "work")
        repo.commit({"notes.txt": "A change to merge.\n"})
        yield repo


@contextmanager
def long_history(features: int) -> Iterator[Repository]:
    """Five real claims for each feature."""
    with proven([entry(number, "true") for number in range(features)]) as repo:
        for attempt in range(4):
            repo.commit({"notes.txt": str(attempt)})
            repo.must(GATE, "done", "--all", "--commit")
        yield repo


@contextmanager
def many_files(count: int) -> Iterator[Repository]:
    files = {f"data/{number // 100}/{number}.txt": f"{number}\n" for number in range(count)}
    with proven([entry(1, "true")], files) as repo:
        yield repo
