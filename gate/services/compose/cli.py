"""The one module that runs Compose."""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gate.services.programs import Output, call
from gate.system.errors import BadRequest, BrokenEnvironment

Model = dict[str, Any]
"""A compose file as `config` prints it: merged, interpolated, in long form, with `$` doubled."""

INSTALL_COMPOSE = "Install the Compose plugin: https://docs.docker.com/compose/install/"


class Compose(NamedTuple):
    argv: tuple[str, ...]
    version: str

    def run(
        self,
        project: str,
        files: Sequence[Path],
        *arguments: str | Path,
        env: Mapping[str, str],
        timeout: float,
    ) -> Output:
        options = [part for file in files for part in ("--file", str(file))]
        # An outer run's, or the developer's, would add files and profiles of their own.
        env = {name: value for name, value in env.items() if not name.startswith("COMPOSE_")}
        argv = [*self.argv, "--ansi", "never", "--project-name", project, *options, *arguments]
        return call(argv, env=env, cwd=files[0].parent, timeout=timeout)

    def read(
        self,
        project: str,
        files: Sequence[Path],
        *options: str | Path,
        env: Mapping[str, str],
        flag: str = "",
    ) -> Model:
        config = ["config", "--format", "json", *filter(None, [flag])]
        output = self.run(project, files, *options, *config, env=env, timeout=60)
        if output.ok and output.stdout.lstrip().startswith("{"):
            model: Model = json.loads(output.stdout)
            return model
        raise BadRequest(
            "Compose cannot read this file",
            why="The services are started from it, as committed.",
            fix="Mend what `docker compose config` reports. If it needs an ignored file,"
            " name that in gate.yaml: link: [.env]",
            file=files[0].name,
            # Its output proper holds every secret.
            tail=output._replace(stdout="").tail,
        )


def find_compose() -> Compose:
    return _find(os.environ.get("PATH", ""), os.environ.get("DOCKER_CONFIG", ""))


@cache
def _find(*_settings: str) -> Compose:
    too_old = None
    for program, *rest in (("docker", "compose"), ("docker-compose",)):
        if path := shutil.which(program):
            output = call([path, *rest, "version", "--short"], env=os.environ, timeout=30)
            version = output.stdout.strip().rpartition("\n")[2]
            # Some builds call themselves `dev`. Version 1 always gives its number.
            if output.ok and re.search(r"(?<![\w.])v?[01]\.\d+", version):
                too_old = version
            elif output.ok and version:
                return Compose((path, *rest), version)
    raise BrokenEnvironment(
        f"Compose v1 ({too_old}) is too old: v2 or later is needed"
        if too_old
        else "Compose is not installed",
        why="The gate needs v2 or later. Version 1 answers its commands with exit 0, having done nothing.",
        fix=INSTALL_COMPOSE,
    )
