"""Files that configure a test runner or a linter, and which part of each decides what passes."""

import configparser
import json
import re
import tomllib
from typing import Any

_WHOLLY_SETTINGS = re.compile(
    r"\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|\.coveragerc|pyrightconfig\.json|\.bandit|noxfile\.py"
    r"|\.pre-commit-config\.ya?ml|\.shellcheckrc|\.?clippy\.toml|\.?rustfmt\.toml|nextest\.toml"
    r"|\.golangci\.\w+|staticcheck\.conf|\.rubocop(_todo)?\.yml|\.rspec|phpunit\.xml(\.dist)?|phpstan\.neon"
    r"|\.(eslint|prettier|mocha|nyc|c8|stylelint|oxlint)(rc(\.\w+)?|ignore)|biome\.jsonc?|tsconfig(\.[\w-]+)?\.json"
    r"|(eslint|prettier|jest|vitest|vite|playwright|cypress|ava|stylelint)\.(config|workspace)\.\w+"
    r"|(checkstyle|pmd|spotbugs)[\w-]*\.xml"
)
_INI_FILES = ("pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini")
_PYTHON_TOOLS = (
    "pytest ruff mypy pyright basedpyright pylint flake8 coverage black isort tox importlinter ty poe".split()
)
_PACKAGE_KEYS = (
    "scripts",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "eslintConfig",
    "eslintIgnore",
    "prettier",
    "c8",
    "nyc",
)
_CARGO_KEYS = ("lints", "test", "alias")
# These let new tests run at all, and cannot hide a failure.
_ENABLING = re.compile(
    r"pythonpath|markers|asyncio_\w+|django_settings_module|log_\w+|minversion", re.IGNORECASE
)
_COLLECTION_HOOK = re.compile(
    r"^(?:def )?(collect_ignore(?:_glob)?|pytest_(?:ignore_collect|collection\w*|collect_\w+|pycollect_\w+"
    r"|runtest\w*|pyfunc_call|sessionfinish|cmdline_main|report_teststatus))\b.*(?:\n(?:[ \t)\]].*)?$)*",
    re.MULTILINE,
)


def settings_in(path: str, text: str | None) -> Any:
    """What the file says about checks, in a form to compare. None where it says nothing."""
    name = path.rpartition("/")[2]
    if text is None:
        return None
    try:
        return _settings(name, path, text) or None
    except (ValueError, AttributeError, configparser.Error):
        return text


def with_old_settings(path: str, old: str | None, new: str | None) -> str | None:
    """The file as the old checks would have it. What else it does for the new code is kept where it can be."""
    name = path.rpartition("/")[2]
    try:
        if name == "package.json" and new is not None:
            return _package_with_old_settings(json.loads(old or "{}"), json.loads(new))
    except (ValueError, AttributeError, TypeError):
        return old
    if name == "conftest.py" and new is not None:
        names = sorted({hook[1] for hook in _COLLECTION_HOOK.finditer(new)})
        if not _COLLECTION_HOOK.search(old or ""):
            return f"{new}\nfor _name in {names!r}:\n    globals().pop(_name, None)\n"
    # Without its manifest, a new crate would not build at all.
    return new if name == "Cargo.toml" and old is None else old


def _settings(name: str, path: str, text: str) -> Any:
    if _WHOLLY_SETTINGS.fullmatch(name):
        return [name, text]
    if name == "pyproject.toml":
        tools = tomllib.loads(text).get("tool", {})
        return _deciding({tool: tools[tool] for tool in _PYTHON_TOOLS if tool in tools})
    if name in ("pytest.toml", ".pytest.toml"):
        return _deciding(tomllib.loads(text))
    if name in _INI_FILES:
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(text)
        sections = {
            s: dict(parser[s]) for s in parser.sections() if not s.startswith(("metadata", "options"))
        }
        # Even an empty pytest.ini takes the place of the settings in pyproject.toml.
        return [name, _deciding(sections)] if name.endswith("pytest.ini") else _deciding(sections)
    if name == "package.json":
        package = json.loads(text)
        return {key: package[key] for key in _PACKAGE_KEYS if key in package}
    if name == "Cargo.toml" or path.endswith(".cargo/config.toml"):
        manifest = tomllib.loads(text)
        switches = re.findall(r"(?m)^(?:autotests|test|doctest|harness|default-members)\s*=.*", text)
        return _deciding({"switches": switches, **{key: manifest.get(key) for key in _CARGO_KEYS}})
    if name == "conftest.py":
        return [hook[0].strip() for hook in _COLLECTION_HOOK.finditer(text)]
    if name in ("pom.xml", "build.gradle", "build.gradle.kts"):
        return re.findall(r"(?im)^.*(?:skip|exclude|ignore|enabled|<includes?>).*$", text)
    return None


def _deciding(settings: dict[str, Any]) -> dict[str, Any]:
    kept = {
        key: _deciding(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if not _ENABLING.fullmatch(key)
    }
    return {key: value for key, value in kept.items() if value not in ({}, [], None)}


def _package_with_old_settings(old: dict[str, Any], new: dict[str, Any]) -> str:
    added_scripts = {
        name: run for name, run in new.get("scripts", {}).items() if not name.startswith(("pre", "post"))
    }
    package = {key: value for key, value in new.items() if key not in _PACKAGE_KEYS}
    package |= {key: old[key] for key in _PACKAGE_KEYS if key in old}
    return json.dumps(package | {"scripts": added_scripts | old.get("scripts", {})}, indent=2)
