"""The tasks of a makefile or a package.json: what each runs, and which others it needs."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

_RULE = re.compile(r"([^\s:=#][^:=#]*?)\s*::?(?![:=])([^;#]*)(?:;(.*)|#.*)?")
_CONDITION = re.compile(r"\s*(ifn?(eq|def)|else|endif)\b")
_PLAIN_NAME = re.compile(r"\w[\w:./-]*")
_ON_INSTALL = ("preinstall", "install", "postinstall", "prepare")


@dataclass
class Recipe:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    is_phony: bool = False

    def begins(self, other: "Recipe") -> bool:
        """Whether the other does all that this one does, before anything else."""
        pairs = ((self.needs, other.needs), (self.lines, other.lines))
        return other.is_phony >= self.is_phony and all(new[: len(old)] == old for old, new in pairs)


@dataclass
class TaskFile:
    tasks: dict[str, Recipe] = field(default_factory=dict)
    rest: list[str] = field(default_factory=list)
    """The lines that belong to no task, and so may bear on all."""

    def task(self, name: str) -> Recipe:
        return self.tasks.setdefault(name, Recipe())


def read_tasks(path: str, text: str) -> TaskFile:
    name = path.rpartition("/")[2].lower()
    lines = [line for line in text.replace("\\\n", " ").splitlines() if line.strip()[:1] not in ("", "#")]
    if name == "package.json":
        return _package(text)
    return (
        TaskFile(rest=lines) if name.startswith(("just", ".just", "taskfile", "rake")) else _makefile(lines)
    )


def reached(goals: Iterable[str], files: list[TaskFile]) -> set[str]:
    """The goals and all that they need. That is every task where there is no goal, or a name is computed."""
    every = {name for file in files for name in file.tasks}
    found: set[str] = set()
    pending = list(goals) or list(every)
    pending += [name for name in every if "%" in name or "$" in name or name in _ON_INSTALL]
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += [need for file in files if name in file.tasks for need in file.tasks[name].needs]
    return every | found if any("$" in name or "*" in name for name in found) else found


def does_the_same(old: TaskFile, new: TaskFile, names: set[str], *, or_more: bool = False) -> bool:
    """For the named tasks. With `or_more`, they may have gained steps at their end."""

    def is_kept(name: str) -> bool:
        before, after = old.tasks.get(name), new.tasks.get(name)
        # Such as `.IGNORE` or a pattern, which bear on other tasks.
        if not _PLAIN_NAME.fullmatch(name):
            return before == after
        return (
            name not in names
            or before == after
            or bool(or_more and before and after and before.begins(after))
        )

    return old.rest == new.rest and all(map(is_kept, {*old.tasks, *new.tasks}))


def _package(text: str) -> TaskFile:
    try:
        scripts = json.loads(text)["scripts"].items()
    except (ValueError, KeyError, TypeError, AttributeError):
        return TaskFile()
    return TaskFile({name: Recipe([f"pre{name}", f"post{name}"], [str(run)]) for name, run in scripts})


def _makefile(lines: list[str]) -> TaskFile:
    file = TaskFile()
    current: list[Recipe] = []
    for line in lines:
        if current and (line.startswith("\t") or _CONDITION.match(line)):
            for task in current:
                task.lines.append(line)
            if not line.startswith("\t"):
                file.rest.append(line)
        elif (rule := _RULE.fullmatch(line)) and rule[1] == ".PHONY":
            for name in rule[2].split():
                file.task(name).is_phony = True
        elif rule:
            current = [file.task(name) for name in rule[1].split()]
            for task in current:
                task.needs += rule[2].split()
                task.lines += [rule[3]] if rule[3] else []
        else:
            current = []
            file.rest.append(line)
    return file
