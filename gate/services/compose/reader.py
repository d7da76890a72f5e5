"""Getting one model out of Compose, also from files that it would refuse as they stand."""

import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from gate.services.compose.cli import Compose, Model
from gate.services.compose.secrets import VALUE
from gate.system.errors import BadRequest

ABSENT = "x-gate-absent"
"""In a model: for each service, the files under `env_file` that are not there."""


class Reader(NamedTuple):
    compose: Compose
    project: str
    files: list[Path]
    dotenvs: dict[Path, Path]
    """Each `.env` that fills in variables, the strongest last, and the file that stands for it."""
    env: dict[str, str]
    profiles: tuple[str, ...] = ()

    def model(self, wanted: Collection[str]) -> Model:
        """With every profile, unless the default ones are valid alone and have the wanted services."""
        with suppress(BadRequest):
            if set(wanted) <= set((model := self._complete()).get("services", {})):
                return model
        return self._replace(profiles=("--profile", "*"))._complete()

    def _complete(self) -> Model:
        """Compose wants every `env_file`, which is seldom committed, and prints no secret's variable."""
        override = ""
        try:
            model = self._read()
        except BadRequest as refusal:
            if (services := self._unresolved()) is None:
                raise refusal from None
            listed, absent = [], {}
            for name, service in services.items():
                present, absent[name] = self._env_files(service)
                if "env_file" in service:
                    listed.append(f'"{name}": {{env_file: !override {json.dumps(present)}}}')
            model = self._read(override := f"services: {{{', '.join(listed)}}}") | {ABSENT: absent}
        if entries := from_variables(model):
            asked = json.dumps([f"${{{entry['environment']}:-}}" for entry in entries])
            for entry, value in zip(entries, self._read(f"{override}\n{VALUE}: {asked}")[VALUE], strict=True):
                entry[VALUE] = value
        return model

    def _unresolved(self) -> Model | None:
        """The services, with `env_file` still a list. Compose 2 ignores the flag that is meant for this."""
        for flag in ("--no-env-resolution", "--no-interpolate"):
            with suppress(BadRequest):
                services: Model = self._read(flag=flag).get("services", {})
                return services
        return None

    def _env_files(self, service: Model) -> tuple[list[Model], list[str]]:
        present, absent = [], []
        for each in service.get("env_file", []):
            entry = {"path": each} if isinstance(each, str) else each
            path = Path(entry["path"].replace("$$", "$"))
            path = self.dotenvs.get(path, path)
            if "${" in entry["path"]:
                present.append(entry | {"required": False})
            elif path.exists():
                present.append(entry | {"path": str(path).replace("$", "$$")})
            elif entry.get("required", True):
                absent.append(entry["path"])
        return present, absent

    def _read(self, override: str = "", *, flag: str = "") -> Model:
        options = [*self.profiles, *(f"--env-file={file}" for file in self.dotenvs.values())]
        with NamedTemporaryFile("w", suffix=".yaml") as file:
            print(override, file=file, flush=True)
            files = [*self.files, Path(file.name)] if override else self.files
            return self.compose.read(self.project, files, *options, env=self.env, flag=flag)


def from_variables(model: Model) -> list[Model]:
    """The secrets and configs whose content is a variable's value."""
    entries = (entry for kind in ("secrets", "configs") for entry in model.get(kind, {}).values())
    return [entry for entry in entries if "environment" in entry]
