"""A compose file's secrets: the files that containers read them from, and what reports must not show."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from gate.services.compose.cli import Model
from gate.services.compose.mounts import source_of
from gate.services.net import passwords_in

Definition = Mapping[str, Any]

VALUE = "x-gate-value"
"""In a secret or config that comes from a variable, that variable's value."""

_SECRET_NAME = re.compile(r"PASS|SECRET|TOKEN|(^|_)KEY($|_)|_PWD|CREDENTIAL", re.IGNORECASE)
_PUBLIC_NAME = re.compile(r"(USER(NAME)?|DB|DATABASE)$")
_SECRET_OPTION = re.compile(r"--[\w-]*(?:pass|password|secret|token)[= ]['\"]?([^\s'\"$-][^\s'\"]*)")
# TOKEN_TTL=60 and ALLOW_EMPTY_PASSWORD=yes are settings, and masking them would garble every report.
_SETTING = re.compile(r"\d{0,4}|true|false|yes|no|on|off", re.IGNORECASE)


def environment_of(definition: Definition) -> dict[str, str]:
    return {
        k: v.replace("$$", "$") for k, v in (definition.get("environment") or {}).items() if v is not None
    }


def secrets_in(model: Model) -> set[str]:
    """A password that is also the user's or the database's name hides nothing, and is a word in reports."""
    found = {_content(secret) for secret in model.get("secrets", {}).values()}
    public = set()
    for definition in model["services"].values():
        env = environment_of(definition)
        for name, value in env.items():
            if _SECRET_NAME.search(name):
                found.add(file_in(definition, model, value) if name.endswith("_FILE") else value)
            elif _PUBLIC_NAME.search(name):
                public.add(value)
        command = " ".join(definition.get("command") or ())
        found |= passwords_in([*env.values(), command]) | set(_SECRET_OPTION.findall(command))
    return {value for value in found - public - {"postgres"} if not _SETTING.fullmatch(value)}


def file_in(definition: Definition, model: Model, path: str) -> str:
    """What a container reads at `path`, if that is a secret, a config or a mounted file."""
    for kind, folder, entry in _granted(definition):
        if str(PurePosixPath(folder, entry.get("target") or entry["source"])) == path:
            return _content(model[kind][entry["source"]])
    for mount in definition.get("volumes", []):
        if mount["type"] == "bind" and PurePosixPath(path).is_relative_to(mount["target"]):
            return _text_of(source_of(mount) / PurePosixPath(path).relative_to(mount["target"]))
    return ""


def files_granted(definition: Definition, model: Model) -> list[str]:
    """The host's files behind a service's secrets and configs."""
    sources = (model[kind][entry["source"]] for kind, _, entry in _granted(definition))
    return [source["file"] for source in sources if "file" in source]


def _granted(definition: Definition) -> Iterator[tuple[str, str, Mapping[str, str]]]:
    for kind, folder in (("secrets", "/run/secrets"), ("configs", "/")):
        for entry in definition.get(kind, []):
            yield kind, folder, entry


def _content(source: Mapping[str, str]) -> str:
    if "file" in source:
        return _text_of(Path(source["file"].replace("$$", "$")))
    return source.get(VALUE, source.get("content", "")).replace("$$", "$").rstrip("\n")


def _text_of(file: Path) -> str:
    with suppress(OSError, UnicodeError):
        if file.is_file():
            return file.read_text().rstrip("\n")
    return ""
