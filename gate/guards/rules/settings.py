"""Files that configure a test runner or a linter, and which part of each decides what passes."""

import configparser
import json
import posixpath
import re
import tomllib
from typing import Any

from gate.guards.rules.files import CommitFiles
from gate.syntax.change import Change, FileChange
from gate.syntax.languages import language_of
from gate.system import globs

_WHOLLY_SETTINGS = re.compile(
    r"\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|\.coveragerc|pyrightconfig\.json|\.bandit|noxfile\.py"
    r"|\.pre-commit-config\.ya?ml|\.shellcheckrc|\.?clippy\.toml|\.?rustfmt\.toml|nextest\.toml"
    r"|\.golangci\.\w+|staticcheck\.conf|\.rubocop(_todo)?\.yml|\.rspec|phpunit\.xml(\.dist)?|phpstan\.neon"
    r"|\.(eslint|prettier|mocha|nyc|c8|stylelint|oxlint)(rc(\.\w+)?|ignore)|biome\.jsonc?|tsconfig(\.[\w-]+)?\.json"
    r"|(eslint|prettier|jest|vitest|vite|playwright|cypress|ava|stylelint)\.(config|workspace)\.\w+"
    r"|(checkstyle|pmd|spotbugs)[\w-]*\.xml|eslint-suppressions\.json"
)
_MANIFEST = re.compile(
    r"(^|/)(gate\.yaml|package\.json|pyproject\.toml|setup\.(py|cfg)|Cargo\.toml|go\.(mod|sum)|pom\.xml"
    r"|[^/]*[.-]lock(\.\w+)?|requirements[\w-]*\.txt|\.git\w+)$"
)
_SAMPLES = re.compile(r"(?:^|/)(?:fixtures?|__fixtures__|testdata|examples?|samples?|templates?|vendor)/")
_EXTENDS = re.compile(r"""\b(?:extends?["']?\s*[:=]|require\(|from(?= ["']))\s*(\[[^\]]*\]|\S+)""")
_EXTENSIBLE = re.compile(r"\.(jsonc?|toml|ya?ml)$|(config|lint|rules|preset|jest|vitest).*\.[cm]?[jt]s$")
_INI_FILES = ("pytest.ini", ".pytest.ini", "setup.cfg", "tox.ini")
PYTHON_TOOLS = (
    "pytest ruff mypy pyright basedpyright pylint flake8 coverage black isort tox importlinter ty poe".split()
)
PACKAGE_KEYS = (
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
COLLECTION_HOOK = re.compile(
    r"^(?:def )?(collect_ignore(?:_glob)?|pytest_(?:ignore_collect|collection\w*|collect_\w+|pycollect_\w+"
    r"|runtest\w*|pyfunc_call|sessionfinish|cmdline_main|report_teststatus))\b.*(?:\n(?:[ \t)\]].*)?$)*",
    re.MULTILINE,
)


def changed_settings(
    change: Change, files: list[FileChange], old: CommitFiles, new: CommitFiles
) -> list[FileChange]:
    """Those of the changed files that now say something else about what passes."""

    def says_otherwise(file: FileChange) -> bool:
        before = settings_in(file.old_path or "", old.text(file.old_path))
        return bool(before != settings_in(file.path, new.text(file.path))) or _hides_code(change, file, old)

    inside = tuple(f"{name}/" for name in {*old.links, *new.links})
    own = [
        f
        for f in files
        if not _SAMPLES.search(f.path.removeprefix(change.prefix)) and not f.path.startswith(inside)
    ]
    extended = _extended(old) if any(may_be_extended(file.old_path or "") for file in own) else set()
    return [file for file in own if says_otherwise(file) or file.old_path in extended]


def is_manifest(path: str) -> bool:
    """It says what the project is built from, so its old version need not fit the new code."""
    return bool(_MANIFEST.search(path))


def settings_in(path: str, text: str | None) -> Any:
    """What the file says about checks, in a form to compare. None where it says nothing."""
    name = path.rpartition("/")[2]
    if text is None:
        return None
    try:
        return _settings(name, path, text) or None
    except (ValueError, AttributeError, configparser.Error):
        return text


def may_extend(path: str) -> bool:
    name = posixpath.basename(path)
    return name == "pyproject.toml" or bool(_WHOLLY_SETTINGS.fullmatch(name))


def may_be_extended(path: str) -> bool:
    """Data, or code that is named as settings are. A bundler's settings import the product too."""
    return bool(_EXTENSIBLE.search(path)) and posixpath.basename(path) not in (
        "package.json",
        "pyproject.toml",
    )


def extended_by(path: str, text: str) -> set[str]:
    """The paths that a settings file may mean by what it extends or imports."""
    names = (name for found in _EXTENDS.findall(text) for name in re.findall(r"[\w./@-]+", found))
    paths = (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in names)
    return {
        each + end for each in paths for end in ("", ".json", ".js", ".ts") if may_be_extended(each + end)
    }


def _extended(files: CommitFiles) -> set[str]:
    """The files that a commit's settings are built on."""
    found: set[str] = set()
    pending = set(filter(may_extend, files.paths))
    while pending:
        files.load(pending)
        named = {name for path in pending for name in extended_by(path, files.text(path) or "")}
        pending = (named & files.paths) - found
        found |= pending
    return found


def _hides_code(change: Change, file: FileChange, old: CommitFiles) -> bool:
    """Linters pass over what git is told to ignore, and `./...` over a folder that became a Go module."""
    folder, name = posixpath.split(file.path)
    if name == "go.mod" and file.status == "A" and folder:
        return any(path.startswith(f"{folder}/") and path.endswith(".go") for path in old.paths)
    if name not in (".gitignore", ".ignore"):
        return False
    patterns = [line for _, line in change.added_lines(file) if line.strip() and line[0] not in "#!"]
    return any(
        language_of(f.path) and f.status != "D" and globs.matches(f.path, patterns) for f in change.files
    )


def _settings(name: str, path: str, text: str) -> Any:
    if _WHOLLY_SETTINGS.fullmatch(name):
        return [name, text]
    if name == "pyproject.toml":
        tools = tomllib.loads(text).get("tool", {})
        return _deciding({tool: tools[tool] for tool in PYTHON_TOOLS if tool in tools})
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
        return {key: package[key] for key in PACKAGE_KEYS if key in package}
    if name == "Cargo.toml" or path.endswith(".cargo/config.toml"):
        manifest = tomllib.loads(text)
        switches = re.findall(
            r"(?m)^(?:autotests|test|doctest|harness|default-members|rustflags|runner)\s*=.*", text
        )
        shared = manifest.get("workspace", {}).get("lints")
        return _deciding(
            {"switches": switches, "shared": shared, **{key: manifest.get(key) for key in _CARGO_KEYS}}
        )
    if name == ".npmrc":
        return re.findall(r"(?m)^\s*(?:script-shell|ignore-scripts|if-present|node-options)\b.*", text)
    if name == "conftest.py":
        return [hook[0].strip() for hook in COLLECTION_HOOK.finditer(text)]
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
