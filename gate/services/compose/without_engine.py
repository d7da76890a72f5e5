"""The little that is read from a compose file where Compose itself may not be installed."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from gate.project.config import Config
from gate.services.compose.files import find_files
from gate.services.kinds.init_scripts import FOLDER, InitScripts
from gate.system.decoding import to_text
from gate.system.env_files import read_env_file
from gate.system.errors import BadRequest
from gate.system.workdir import Workdir
from gate.system.yaml_read import YamlDocument

_VARIABLE = re.compile(r"\$(?:\$|(\w+)|\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?\})")


def with_included(files: list[Path]) -> dict[Path, dict[str, Any]]:
    """Each file's content, and that of the files it includes. Empty for one that cannot be read."""
    documents: dict[Path, dict[str, Any]] = {}
    pending = list(files)
    for file in pending:
        if file in documents:
            continue
        documents[file] = {}
        with suppress(OSError, BadRequest):
            documents[file] = _table(
                YamlDocument(to_text(file.read_bytes()), file.name, allow_tags=True).value
            )
        for entry in _items(documents[file].get("include")):
            paths = _items(entry.get("path") if isinstance(entry, dict) else entry)
            pending += [Path(os.path.normpath(file.parent / str(path))) for path in paths]
    return documents


def init_scripts_of(service: str, config: Config, workdir: Workdir) -> InitScripts:
    """What the service mounts where a database's image looks for its init scripts."""
    files: dict[str, Path] = {}
    env: dict[str, str] = {}
    with suppress(BadRequest):
        main = find_files(config, workdir)
        for file, document in with_included(main).items():
            folder = main[0].parent if file in main else file.parent
            variables = read_env_file(folder / ".env") | dict(workdir.env)
            definition = _table(_table(document.get("services")).get(service))
            env |= _environment(definition, folder, variables)
            for source, target in _mounts(definition, variables):
                if target.is_relative_to(FOLDER):
                    files |= _files_in(folder / source, target.relative_to(FOLDER))
    return InitScripts(files, env)


def _environment(definition: Mapping[str, Any], folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    env: dict[str, str] = {}
    for entry in _items(definition.get("env_file")):
        env |= read_env_file(folder / str(entry.get("path") if isinstance(entry, dict) else entry))
    written = definition.get("environment")
    pairs = (
        written.items()
        if isinstance(written, dict)
        else (str(each).partition("=")[::2] for each in _items(written))
    )
    return env | {
        name: _filled(str(value), variables) if value else variables.get(name, "") for name, value in pairs
    }


def _mounts(
    definition: Mapping[str, Any], variables: Mapping[str, str]
) -> Iterator[tuple[str, PurePosixPath]]:
    for mount in _items(definition.get("volumes")):
        short = f"{mount.get('source')}:{mount.get('target')}" if isinstance(mount, dict) else str(mount)
        source, _, rest = _filled(short.replace("${PWD}", ".").replace("$PWD", "."), variables).partition(":")
        yield source, PurePosixPath(rest.partition(":")[0])


def _files_in(source: Path, target: PurePosixPath) -> dict[str, Path]:
    found = source.rglob("*") if source.is_dir() else [source]
    return {str(target / file.relative_to(source)): file for file in found if file.is_file()}


def _filled(text: str, variables: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda m: "$" if m[0] == "$$" else variables.get(m[1] or m[2]) or m[3] or "", text)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
