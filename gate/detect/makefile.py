"""A Makefile's rules, from its text. Asking make would run its `$(shell ...)` and remake its includes."""

import re
from typing import NamedTuple

from gate.detect.files import Files
from gate.engine.make import MAKEFILE_NAMES

_RULE = re.compile(r"([^\s:=#][^:=#]*?)\s*::?(?![:=])([^;=#]*)(?:;(.*)|#.*)?")
_INCLUDE = re.compile(r"^[-s]?include[ \t]+([^#\n]+)", re.MULTILINE)
_PREFIX = re.compile(r"^\.RECIPEPREFIX[ \t]*:{0,2}=[ \t]*(\S?)", re.MULTILINE)
_DEFINITION = re.compile(r"^define\b.*?^endef\b", re.MULTILINE | re.DOTALL)
UNWRITTEN = {
    "check": "Edit the check target: put there the lint, type and test commands of this project.",
    "e2e": "Edit the e2e target: put there the end-to-end tests. Then set e2e in gate.yaml.",
}


class MakeRule(NamedTuple):
    prerequisites: list[str]
    recipe: list[str]


def makefile_name(files: Files) -> str:
    return files.first(*MAKEFILE_NAMES) or "Makefile"


def recipe_prefix(source: str) -> str:
    return ["", *_PREFIX.findall(source)][-1] or "\t"


def rules(files: Files) -> dict[str, MakeRule]:
    """Those that do something, in the Makefile and the files that it includes."""
    names = [makefile_name(files)]
    for name in names:
        patterns = " ".join(_INCLUDE.findall(files.text(name))).replace(")", " ").split()
        found = [*filter(files.first, patterns), *files.matching(*patterns)] if patterns else []
        names += [other for other in dict.fromkeys(found) if other not in names]
    found_rules = _parse("\n".join(map(files.text, names)))
    return {target: rule for target, rule in found_rules.items() if rule.prerequisites or rule.recipe}


def _parse(source: str) -> dict[str, MakeRule]:
    found: dict[str, MakeRule] = {}
    current: list[MakeRule] = []
    prefix = recipe_prefix(source)
    for line in _DEFINITION.sub("", source).replace("\\\n", " ").split("\n"):
        recipe = line[1:] if line.startswith(prefix) else None
        if recipe is None and (match := _RULE.fullmatch(line.strip())):
            current = [found.setdefault(target, MakeRule([], [])) for target in match[1].split()]
            recipe = match[3]
            for rule in current:
                rule.prerequisites.extend(match[2].replace("|", " ").split())
        if recipe and recipe.strip():
            for rule in current:
                rule.recipe.append(recipe.strip().lstrip("@+"))
    return found


def is_unwritten(target: str, rule: MakeRule) -> bool:
    return any(UNWRITTEN[target] in line for line in rule.recipe)
