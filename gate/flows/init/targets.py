"""The Makefile's `check`, `e2e` and `verify` targets."""

from collections.abc import Collection, Sequence
from pathlib import Path

from gate.flows.derive.makefile import recipe_prefix
from gate.flows.init.edits import appended, text_of
from gate.model.setup import Edit, Step

_WANTED = {
    "check": "the lint, type and test commands of this project",
    "e2e": "the end-to-end tests, and set e2e in gate.yaml",
}


def makefile_edits(
    path: Path, existing: Collection[str], check: Sequence[Step], e2e: Sequence[Step]
) -> list[Edit]:
    recipes = {"check": _recipe("check", check), "e2e": _recipe("e2e", e2e), "verify": ["gate verify"]}
    missing = [target for target in recipes if target not in existing]
    if not missing:
        return []
    prefix = recipe_prefix(text_of(path))
    rules = [f"{target}:\n" + "".join(f"{prefix}{line}\n" for line in recipes[target]) for target in missing]
    addition = "\n".join([f".PHONY: {' '.join(missing)}\n", *rules])
    return [appended(path, addition, f"{', '.join(missing)}: the same commands for people, agents and CI")]


def _recipe(target: str, steps: Sequence[Step]) -> list[str]:
    if not steps:
        return [f"@echo 'Edit the {target} target in the Makefile: put there {_WANTED[target]}.' >&2; exit 1"]
    lines = (step.command.replace("$", "$$") for step in steps)
    return [f"$(MAKE) {line[5:]}" if line.startswith("make ") else line for line in lines]
