"""A settings file as the old checks would have it, with what the new code needs from it left in."""

import json
import re
import tomllib
from collections.abc import Callable
from typing import Any

from gate.guards.rules.settings import COLLECTION_HOOK, PACKAGE_KEYS, PYTHON_TOOLS, settings_in

# They say what the code is written for, not how strictly it is read.
_TYPESCRIPT_PLATFORM = re.compile(
    r"lib|target|module(Resolution)?|jsx\w*|paths|baseUrl|types|resolveJsonModule|esModuleInterop|\w+Decorator\w+"
)
_STRING_OR_EXTRA = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/|,(?=\s*[\]}])', re.DOTALL)
_PYTHON_TABLE = re.compile(rf"\[+tool\.({'|'.join(PYTHON_TOOLS)})\b")
_CARGO_NEEDS = re.compile(r"\[[^\n]*\b(dependencies|features)\b")


def with_old_settings(path: str, old: str | None, new: str | None) -> str | None:
    try:
        return old if new is None else _merged(path.rpartition("/")[2], old, new)
    except (ValueError, AttributeError, TypeError):
        return old


def _merged(name: str, old: str | None, new: str) -> str | None:
    if name == "package.json":
        return _package(json.loads(old or "{}"), json.loads(new))
    if name == "conftest.py" and not COLLECTION_HOOK.search(old or ""):
        names = sorted({hook[1] for hook in COLLECTION_HOOK.finditer(new)})
        return f"{new}\nfor _name in {names!r}:\n    globals().pop(_name, None)\n"
    if name == "pyproject.toml":
        return _spliced(name, old or "", new, lambda table: not _PYTHON_TABLE.match(table))
    if old is None:
        # Without its manifest, a new crate would not build at all.
        return new if name == "Cargo.toml" else None
    if name == "Cargo.toml":
        return _spliced(name, old, new, lambda table: bool(_CARGO_NEEDS.match(table)))
    if name.startswith("tsconfig"):
        return _tsconfig(old, new)
    return old


def _spliced(name: str, old: str, new: str, stays_new: Callable[[str], bool]) -> str:
    old_tables, new_tables = (re.split(r"(?m)^(?=\[)", text) for text in (old, new))
    text = "\n".join([*(t for t in old_tables if not stays_new(t)), *filter(stays_new, new_tables)])
    tomllib.loads(text)
    # Dotted keys can put a setting under any heading.
    return text if settings_in(name, text) == settings_in(name, old) else old


def _tsconfig(old_text: str, new_text: str) -> str:
    old, new = _loose_json(old_text), _loose_json(new_text)
    platform = {k: v for k, v in new.get("compilerOptions", {}).items() if _TYPESCRIPT_PLATFORM.fullmatch(k)}
    merged = old | {"compilerOptions": old.get("compilerOptions", {}) | platform}
    # A formatter may be among the checks, so a text that was written by hand is better.
    return old_text if merged == old else new_text if merged == new else json.dumps(merged, indent=2) + "\n"


def _loose_json(text: str) -> Any:
    for _ in ("comments", "the commas that stood before them"):
        text = _STRING_OR_EXTRA.sub(lambda found: found[1] or "", text)
    return json.loads(text)


def _package(old: dict[str, Any], new: dict[str, Any]) -> str:
    added_scripts = {
        name: run for name, run in new.get("scripts", {}).items() if not name.startswith(("pre", "post"))
    }
    package = {key: value for key, value in new.items() if key not in PACKAGE_KEYS}
    package |= {key: old[key] for key in PACKAGE_KEYS if key in old}
    return json.dumps(package | {"scripts": added_scripts | old.get("scripts", {})}, indent=2) + "\n"
