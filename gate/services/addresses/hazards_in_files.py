"""Code and settings that would reach the developer's server, whichever command comes to load them."""

import errno
import os
import re
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from gate.services.addresses.files import is_config, text_of
from gate.services.addresses.hazard import Hazard
from gate.services.addresses.notation import Endpoint
from gate.services.addresses.reach import Reachable
from gate.services.addresses.recognise import Mention, is_local
from gate.services.addresses.tree import ScannedFile, TreeAddresses, is_for_show
from gate.services.net import LOOPBACK
from gate.syntax.languages import is_code, is_test_path, is_vendored
from gate.system.env_files import is_env_file
from gate.system.git import Git

_READS_ENVIRONMENT = re.compile(r"environ|getenv|\benv\b|Settings\b|\bconfig\(", re.IGNORECASE)
_ENV_FILE = r"""["'/](\.env[\w.]*)["']"""
# Loaders that let a file win over the environment. Most do the opposite, and are no hazard.
_OVERRIDING_LOADER = re.compile(
    r"""(dotenv|read_env|config)\((?:[^()]|\([^()]*\))*?over(ride|write)["']? *[=:] *true"""
    rf"|dotenv\.overload|dotenv_values\(|createMutable"
    rf"|\b(open|readFileSync|ReadFile|File\.read)\(.*{_ENV_FILE}(?!, *.w)"
    rf"|{_ENV_FILE}\)?\.(read_text|open)",
    re.IGNORECASE,
)
_LETS_THE_ENVIRONMENT_WIN = re.compile(
    r"GATE_RUN|setdefault|(\*\*|\| |not in )os\.environ|(\?\?|\|\|)=|\.\.\.process\.env"
)
_CONNECTS = r"(connect\w*|engine|new \w+|Pool|Client|SMTP|Redis|Open|Dial|Transport|postgres|from_url)\(|psql"
_SETS_VARIABLE = re.compile(r"(environ|process\.env|ENV)\W{1,2}\w+\W{0,2} *= ")
_RUNNER_SETTINGS = ("pytest.ini", "tox.ini", "pyproject.toml", "setup.cfg")
_READ_BY_CONVENTION = re.compile(
    r"(?!.*(prod|stag))(.*(config|settings|database|application|alembic|flyway|liquibase|secrets)"
    r"|(.*/)?(db|local|test|dev\w*)\.)",
    re.IGNORECASE,
)
_CALLED_BY_NAME = re.compile(r"(^|/)(scripts?|bin|tools?|hack)/")


class FileHazards:
    """`exported` are the names that locate the run's services. `yours` are the developer's own addresses."""

    def __init__(self, tree: TreeAddresses, exported: Collection[str], yours: Collection[Endpoint]) -> None:
        self._tree, self._exported = tree, exported
        self._any_exported = "|".join(map(re.escape, exported))
        self._yours = set(map(_however_spelt, yours))

    def of(self, reach: Reachable) -> Iterator[Hazard]:
        named = {file.path for path in reach.files if (file := self._tree.file_at(path))}
        for file in self._tree.fixed:
            if file.path in named or not (file.is_for_show or _CALLED_BY_NAME.search(file.path)):
                for mention in self._tree.literal(file):
                    yield from self._of(file, mention, named)

    def _of(self, file: ScannedFile, mention: Mention, named: set[str]) -> Iterator[Hazard]:
        line = file.text[file.text.rfind("\n", 0, mention.setting.start) + 1 : mention.setting.end]
        if line.startswith("override ") and file.path in named:
            yield Hazard(
                file, mention, "`override` makes it win over the run's variables", "Write ?= instead."
            )
        elif is_env_file(file.path):
            remedy = "Load it so that variables already set win, or only where GATE_RUN is not set."
            for loader in self._loaders_of(file, named):
                yield Hazard(file, mention, f"{loader} loads this file over the run's variables", remedy)
        elif not file.is_a_default(mention.setting) and self._could_be_reached(mention, file):
            how = self._code_use if file.is_program else self._config_use
            if (file.is_program or is_config(file.path)) and (use := how(file, mention, line, named)):
                yield Hazard(file, mention, use)

    def _loaders_of(self, file: ScannedFile, named: set[str]) -> list[str]:
        name = PurePosixPath(file.path).name
        loaders = (path for path, names in self._overriding_loaders.items() if name in names)
        return [path for path in loaders if path in named or not _CALLED_BY_NAME.search(path)]

    @cached_property
    def _overriding_loaders(self) -> dict[str, set[str]]:
        """For each file of code, the names of the env files that it lets win."""
        loaders: dict[str, set[str]] = {}
        for path in self._code_matching("dotenv|read_env|[\"'/]\\.env"):
            text = re.sub(r"(?m)^\s*(#|//).*", "", text_of(self._tree.top / path))
            for call in _OVERRIDING_LOADER.finditer(text):
                around = text[max(0, call.start() - 200) : call.end() + 200]
                if not _LETS_THE_ENVIRONMENT_WIN.search(around):
                    line = call[0] + text[call.end() :].partition("\n")[0]
                    names = re.findall(_ENV_FILE, line) or re.findall(_ENV_FILE, text) or [".env"]
                    loaders.setdefault(path, set()).update(names)
        return loaders

    def _config_use(self, file: ScannedFile, mention: Mention, line: str, named: set[str]) -> str | None:
        path = PurePosixPath(file.path)
        if path.name in _RUNNER_SETTINGS and (variable := re.search(r"(?<![\w:])([A-Z][A-Z\d_]+) *=", line)):
            return f"the test runner sets {variable[1]} from this file"
        if self._is_overridden_by_a_framework(file, mention):
            return None
        readers = self._code_matching(re.escape(path.name))
        if readers := [each for each in readers if each in named or not _CALLED_BY_NAME.search(each)]:
            is_overridden = not self._readers_of_ours.isdisjoint(readers)
            return None if is_overridden else f"{readers[0]} reads this file and none of the run's variables"
        is_read = file.path in named or _READ_BY_CONVENTION.match(file.path)
        if is_read and not any(
            PurePosixPath(each).is_relative_to(path.parent) for each in self._readers_of_ours
        ):
            return "no code beside this file reads the run's variables"
        return None

    def _is_overridden_by_a_framework(self, file: ScannedFile, mention: Mention) -> bool:
        """Spring and .NET let a variable that is spelt like the key win, and Rails DATABASE_URL."""
        key = re.sub(r"[\W_]+", "", mention.setting.parents + mention.setting.name).upper()
        is_exported = key in {name.replace("_", "") for name in self._exported}
        is_framework = re.search(r"(^|/)(application|appsettings)[^/]*$", file.path)
        is_rails = (
            file.path.endswith("config/database.yml")
            and (self._tree.top / file.path).with_name("boot.rb").exists()
        )
        return bool(is_exported and is_framework) or is_rails or self._reads_ours(file.text)

    def _code_use(self, file: ScannedFile, mention: Mention, line: str, named: set[str]) -> str | None:
        if "GATE_RUN" in file.text or not (file.is_tracked or file.path in named or self._is_imported(file)):
            return None
        if _SETS_VARIABLE.search(line):
            return "this code sets it over the run's variables"
        if re.search(rf"""(?i)(?:{_CONNECTS})\s*["'`][^"'`]*{re.escape(mention.endpoint.host)}""", line):
            return "this code connects to it"
        if self._reads_ours(file.text):
            return None
        connects = re.search(
            _CONNECTS, file.text[max(0, mention.setting.start - 120) : mention.setting.end], re.I
        )
        # In the body of a test it may be mere data, such as a parser's input.
        is_constant = mention.setting.name and not (is_test_path(file.path) and line[:1].isspace())
        in_use = connects or is_constant or _however_spelt(mention.endpoint) in self._yours
        return "this code reads none of the run's variables" if in_use else None

    def _is_imported(self, file: ScannedFile) -> bool:
        """As opposed to a scratch file, or what a build left."""
        importers = self._code_matching(f"(import|require|from).*{re.escape(PurePosixPath(file.path).stem)}")
        return is_test_path(file.path) or bool(set(importers) - {file.path})

    def _reads_ours(self, text: str) -> bool:
        named = re.search(rf"""(?i)\b({self._any_exported})\b(?!["']? *[=:] *["'])""", text)
        in_code = named and _READS_ENVIRONMENT.search(text)
        return bool(in_code or re.search(rf"\$\{{?({self._any_exported})\b", text))

    @cached_property
    def _readers_of_ours(self) -> set[str]:
        paths = self._code_matching(self._any_exported)
        return {path for path in paths if self._reads_ours(text_of(self._tree.top / path))}

    def _code_matching(self, pattern: str) -> list[str]:
        found = Git(self._tree.top).attempt("grep", "--untracked", "-lzIiE", "-e", pattern).stdout
        paths = filter(is_code, os.fsdecode(found).split("\0"))
        return [path for path in paths if not is_vendored(path) and not is_for_show(path)]

    def _could_be_reached(self, mention: Mention, file: ScannedFile) -> bool:
        """A committed address of another machine is most often a deployment's, unless the developer has it too."""
        host, port, _ = endpoint = mention.endpoint
        if host.startswith("/"):
            return Path(host).exists()
        if is_local(host):
            return _is_held(int(port) if port.isdecimal() else mention.listener.signs.ports[0])
        return not file.is_tracked or endpoint in self._yours


def _however_spelt(endpoint: Endpoint) -> Endpoint:
    return endpoint._replace(host="") if is_local(endpoint.host) else endpoint


def _is_held(port: int) -> bool:
    """Whether a server of this machine has the port. Asked by binding it, so that no server is contacted."""
    for family, host in ((socket.AF_INET, LOOPBACK), (socket.AF_INET6, "::1")):
        with suppress(OverflowError):
            try:
                with socket.socket(family) as probe:
                    probe.bind((host, port))
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    return True
    return False
