"""Running a compose file's database init scripts on a local server, as the official images would."""

import gzip
import lzma
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gate.services.programs import call
from gate.services.shares import would_not_start
from gate.syntax.shell import ShellCommand, parse_shell, walk
from gate.system.decoding import to_text

FOLDER = "/docker-entrypoint-initdb.d"

_SECONDS = 600
_UNPACK = {".sql.gz": gzip.decompress, ".sql.xz": lzma.decompress}
_CLIENTS = {"psql", "createdb", "createuser", "pg_restore", "mysql", "mariadb"}
_HARMLESS = set(
    "set echo printf tr cut cat gunzip zcat local export read test [ [[ true : exit return sleep".split()
)
_NAMES_A_SERVER = re.compile(
    r"-h|--host|-p$|-P|--port|-S|--socket|.*://|.*\bhost=|(PG|MYSQL_)(HOST|PORT|TCP)"
)


@dataclass(frozen=True)
class InitScripts:
    files: Mapping[str, Path] = field(default_factory=dict)
    """By their path under `FOLDER`."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The service's own, in the compose file."""

    def run(
        self, service: str, client: Sequence[str | Path], env: Mapping[str, str], scratch: Path
    ) -> list[str]:
        """`client` reads SQL from its input, and `env` leads it to the server. Returns notes on what was left out."""
        folder, notes = self._staged(scratch), []
        path = os.pathsep.join([str(Path(client[0]).parent), os.environ.get("PATH", os.defpath)])
        for name in sorted(name for name in self.files if "/" not in name):
            script = folder / name
            if name.endswith(".sh"):
                if command := _reaches_beyond_the_database(to_text(script.read_bytes())):
                    notes.append(
                        f"{service}: the init script {name} was not run: `{command}` needs a container."
                    )
                    continue
                argv = ["bash", "-e", str(script)]
            elif name.endswith((".sql", *_UNPACK)):
                argv = ["bash", "-c", '"$@" <"$0"', str(script), *map(str, client)]
            else:
                continue
            output = call(argv, env={**self.env, **env, "PATH": path}, cwd=folder, timeout=_SECONDS)
            if not output.ok:
                fix = f"Mend it, use the compose backend, or set `init_scripts: false` on {service} in gate.yaml."
                raise would_not_start(service, f"its init script {name} failed", output.tail, fix)
        return notes

    def _staged(self, scratch: Path) -> Path:
        """Where the server's own user can read them, as `COPY ... FROM` needs. Scripts are told of the new place."""
        folder = scratch / "init"
        for name, source in self.files.items():
            content = source.read_bytes()
            for suffix, unpack in _UNPACK.items():
                content = unpack(content) if name.endswith(suffix) else content
            if name.endswith((".sh", ".sql", *_UNPACK)):
                content = content.replace(FOLDER.encode(), os.fsencode(folder))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder


def _reaches_beyond_the_database(text: str) -> str | None:
    """The first command that may: written for a throwaway container, it would here act on the user's machine."""
    script = parse_shell(text)
    stages = [stage for pipeline in walk(script.pipelines) for stage in pipeline.stages]
    functions = {word for stage in stages if stage.keyword == "function" for word in stage.words}
    unsafe = (stage for stage in stages if not _is_safe(stage, functions))
    first = next((text[stage.start : stage.end].partition("\n")[0] for stage in unsafe), None)
    return first or (None if script.is_understood else "its syntax")


def _is_safe(command: ShellCommand, functions: set[str]) -> bool:
    writes = (each for each in command.redirects if ">" in each.operator and not each.operator.endswith("&"))
    if any(each.target != "/dev/null" for each in writes):
        return False
    if command.keyword:
        return True
    program = command.words[0] if command.words else ":"
    asked = command.words if program in (*_CLIENTS, "export") else ()
    names_a_server = any(map(_NAMES_A_SERVER.match, (*command.assignments, *asked)))
    return not names_a_server and program in _CLIENTS | _HARMLESS | functions
