"""make exits 0 having done nothing when a file has the target's name, and 2 for any failure at all."""

import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")

_PLAIN_MAKE = re.compile(r"make((?:[ \t]+(?:-[sk]|-j\d*|\w+=[\w./:-]*|\w[\w.:/-]*))+)[ \t]*")
_RULE = re.compile(r"^(?!#)([^\s:=#][^\s=]*?)::?(?: (.*))?$")
_NOTHING_DONE = re.compile(r"g?make(?:\[\d+\])?: (?:Nothing to be done for .*|.* is up to date)\.")
_CHATTER = re.compile(r"g?make(?:\[\d+\])?: (?:Entering|Leaving) directory .*")


class Target(NamedTuple):
    prerequisites: list[str]
    recipe: list[str]
    """Its lines as written, with continued ones joined."""


def goals_of(command: str) -> list[str]:
    """The targets of a command that is nothing but a call of make."""
    plain = _PLAIN_MAKE.fullmatch(command.strip())
    return [word for word in plain[1].split() if word[0] != "-" and "=" not in word] if plain else []


def read_targets(folder: Path, env: Mapping[str, str]) -> dict[str, Target] | None:
    """As make itself understands them, includes and all. None where it cannot say."""
    if not any((folder / name).exists() for name in MAKEFILE_NAMES):
        return {}
    try:
        dump = subprocess.run(
            ["make", "-pqr", ".gate-no-such-target"],
            cwd=folder,
            env={**env, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
    except (FileNotFoundError, subprocess.TimeoutExpired):
        return None
    rules, found, files = dump.stdout.decode(errors="replace").rpartition("\n# Files\n")
    stopped = [line for line in dump.stderr.splitlines() if b"***" in line and b".gate-no-such" not in line]
    if not found or stopped or re.search(r"^%::?(?!=)", rules, re.MULTILINE):
        return None
    targets = {}
    for block in files.split("\n\n"):
        if "# Not a target:" in block:
            continue
        recipe = re.findall(r"^\t(.*)", block.replace("\\\n", " "), re.MULTILINE)
        for line in block.splitlines():
            if (rule := _RULE.match(line)) and not re.match(r"\S+ [:+?]?= ", rule[2] or ""):
                targets[rule[1]] = Target((rule[2] or "").replace("|", " ").split(), recipe)
    return None if ".DEFAULT" in targets else targets


def does_something(goal: str, targets: Mapping[str, Target]) -> bool:
    return goal in targets and bool(targets[goal].recipe or targets[goal].prerequisites)


def unshadowed(command: str, targets: Mapping[str, Target], folder: Path, extra_makefile: Path) -> str:
    """The command, with the tasks it reaches declared phony where a file or folder has their name."""
    goals = goals_of(command)
    reached = list(goals)
    for name in reached:
        reached += [p for p in targets.get(name, Target([], [])).prerequisites if p not in reached]
    phony = targets.get(".PHONY", Target([], [])).prerequisites
    shadowed = [
        name
        for name in reached
        if name not in phony and does_something(name, targets) and (folder / name).exists()
        if name in goals
        or re.match(r"(?:check|tests?|lint|e2e|unit|types?|typecheck|verify)(?:$|[-_])", name)
    ]
    if not shadowed:
        return command
    extra_makefile.write_bytes(f".PHONY: {' '.join(shadowed)}\n".encode())
    makefile = next(name for name in MAKEFILE_NAMES if (folder / name).exists())
    return f"{command.strip()} -f {makefile} -f {shlex.quote(str(extra_makefile))}"


def did_nothing(output: str) -> bool:
    lines = [line for line in output[:4096].splitlines() if not _CHATTER.fullmatch(line)]
    return bool(lines) and all(_NOTHING_DONE.fullmatch(line) for line in lines)
