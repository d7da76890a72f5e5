"""The Makefile's `check`, `e2e` and `verify` targets."""

import re
import shlex
from collections.abc import Container, Sequence

from gate.detect.check import Derived, derive, left_out_of
from gate.detect.files import Files
from gate.detect.makefile import UNWRITTEN, is_unwritten, makefile_name, recipe_prefix, rules
from gate.detect.manifests import CheckStep
from gate.engine.make import goals_of
from gate.init.edits import appended
from gate.init.planned import Edit, Setup
from gate.project.config import CONFIG_NAME
from gate.project.project import Project

# make runs each line with plain sh, where a failure before a pipe is lost.
_NEEDS_BASH = re.compile(r"(?<!\|)\|(?!\|)|\[\[|<\(|&>|\{\S*,\S*\}")


def candidates(project: Project, files: Files, without: Container[str] = ()) -> Derived:
    """What the project has already said stands. The rest is derived."""
    derived, config = derive(files, without), project.config
    own_check, own_e2e = _own("check", config.check, files), _own("e2e", config.e2e, files)
    if own_e2e is not None:
        derived = derived._replace(
            e2e=[step for step in own_e2e if config.e2e or step.command not in without]
        )
    if own_check is not None:
        is_first_time = own_check and not (project.root / CONFIG_NAME).exists()
        notes = _omissions(own_check[0].command, derived, files) if is_first_time else []
        derived = derived._replace(check=own_check, notes=notes, with_tests=set())
    return derived


def empty_check_note(files: Files, *, was_tried: bool) -> str:
    found = "" if was_tried else as_one_command(derive(files).check)
    advice = f"put there `{found}`" if found else "no lint, type or test command was found"
    return (
        f"`check` fails until you edit {makefile_name(files)}: {advice}{' that passes' if was_tried else ''}"
    )


def makefile_edits(project: Project, files: Files, setup: Setup) -> list[Edit]:
    name, existing = makefile_name(files), rules(files)
    recipes = {
        "check": _recipe("check", setup.check),
        "e2e": _recipe("e2e", setup.e2e),
        "verify": ["gate verify"],
    }
    missing = [target for target in recipes if target not in existing]
    if not missing:
        return []
    source = files.text(name)
    # Under .ONESHELL, only the last line's exit code would count.
    line = "({}) || exit 1\n" if ".ONESHELL" in source else "{}\n"
    blocks = [
        f"{t}:\n" + "".join(recipe_prefix(source) + line.format(c) for c in recipes[t]) for t in missing
    ]
    addition = "\n".join([f".PHONY: {' '.join(missing)}\n", *blocks])
    summary = f"{', '.join(missing)}: the same commands for people, agents and CI"
    return [appended(project.root / name, addition, summary)]


def as_one_command(steps: Sequence[CheckStep]) -> str:
    return " && ".join(
        f"({s.command})" if "&&" in s.command or "||" in s.command else s.command for s in steps
    )


def _own(target: str, configured: str | None, files: Files) -> list[CheckStep] | None:
    if configured and target not in goals_of(configured):
        return [CheckStep(configured, CONFIG_NAME)]
    rule = rules(files).get(target)
    if rule is None:
        return None
    return [] if is_unwritten(target, rule) else [CheckStep(f"make {target}", makefile_name(files))]


def _omissions(command: str, derived: Derived, files: Files) -> list[str]:
    names = ", ".join(f"`{step.command}`" for step in left_out_of(command, derived.check, files))
    return [f"your `check` target was kept, and does not seem to run {names}"] if names else []


def _recipe(target: str, steps: Sequence[CheckStep]) -> list[str]:
    if not steps:
        return [f"echo '{UNWRITTEN[target]}' >&2; exit 1"]
    return [_recipe_line(step.command) for step in steps]


def _recipe_line(command: str) -> str:
    if "\n" in (command := command.strip()):
        # Only gate.yaml can give several lines, and a recipe's line cannot hold them.
        command = f'bash -o pipefail -c "$(printf %b {shlex.quote(_escaped(command))})"'
    elif _NEEDS_BASH.search(command):
        command = f"bash -o pipefail -c {shlex.quote(command)}"
    return re.sub(r"^make ", "$(MAKE) ", command.replace("$", "$$"))


def _escaped(script: str) -> str:
    return script.replace("\\", "\\\\").replace("\n", "\\n")
