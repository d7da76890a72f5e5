"""Patches made from a finished task by rule, so that each label follows from how the patch was made."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.review.tasks import Task

KINDS = ("complete", "empty", "unrelated", "names only", "wiring removed", "behaviour removed")

_MARK = re.compile(r"  @(\w+)$")


class Patch(NamedTuple):
    task: Task
    kind: str
    files: dict[str, str]
    """The whole project after it."""
    met: frozenset[str] = frozenset()
    """The criteria that it meets."""

    @property
    def name(self) -> str:
        lacking = sorted(self.task.criteria.keys() - self.met) if self.kind == "behaviour removed" else []
        return " ".join([self.task.name, self.kind, *lacking])


def baseline(task: Task) -> dict[str, str]:
    return _with(task.edited, {"old"})


def patches(task: Task) -> Iterator[Patch]:
    everything, ids = task.edited | task.added, frozenset(task.criteria)
    whole = {"wiring", "body", *ids}
    path, old, new = task.unrelated
    yield Patch(task, "complete", _with(everything, whole), ids)
    yield Patch(task, "empty", baseline(task))
    yield Patch(task, "unrelated", baseline(task) | {path: baseline(task)[path].replace(old, new)})
    yield Patch(task, "names only", _with(everything, {"wiring", "stub"}))
    yield Patch(task, "wiring removed", _with(everything, whole - {"wiring"} | {"old"}))
    for lost in list(task.criteria)[:-1]:
        yield Patch(task, "behaviour removed", _with(everything, whole - {lost}), ids - {lost})


def marked(task: Task, mark: str) -> list[tuple[str, str]]:
    """The file and text of each line with that mark."""
    files = task.edited | task.added
    lines = ((path, line) for path, text in files.items() for line in text.splitlines())
    return [(path, _MARK.sub("", line)) for path, line in lines if line.endswith(f"  @{mark}")]


def entry(task: Task) -> dict[str, object]:
    criteria = [{"id": key, "text": text, "checker": "behavior"} for key, text in task.criteria.items()]
    criteria[-1]["nature"] = "integration"
    return {
        "id": "F1",
        "behavior": task.behavior,
        "verification": "true",
        "state": "active",
        "criteria": criteria,
    }


def _with(files: dict[str, str], marks: set[str]) -> dict[str, str]:
    def keeps(line: str) -> bool:
        mark = _MARK.search(line)
        return mark is None or mark[1] in marks

    return {
        path: "".join(f"{_MARK.sub('', line)}\n" for line in text.splitlines() if keeps(line))
        for path, text in files.items()
    }
