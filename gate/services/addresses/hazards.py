"""Addresses that a run would use as they are written, in files that the gate may not change.

The run exports its own address under every name that it knows, so a default that a variable overrides is
harmless. What is left is text that sets or uses an address regardless of the environment.
"""

import errno
import os
import re
import socket
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gate.project.config import CONFIG_NAME
from gate.services.addresses.files import is_config, is_makefile, text_of
from gate.services.addresses.notation import Endpoint, addresses_in
from gate.services.addresses.reach import Reach, Script
from gate.services.addresses.recognise import Mention, is_local
from gate.services.addresses.settings import Setting, line_of
from gate.services.addresses.tree import SourceFile, TreeAddresses
from gate.services.net import LOOPBACK
from gate.services.variables import main_variables
from gate.syntax.languages import is_code, is_test_path, is_vendored
from gate.syntax.shell import ShellCommand, parse_shell, walk
from gate.system.env_files import is_env_file
from gate.system.errors import BrokenEnvironment
from gate.system.git import Git

_READS_ENVIRONMENT = r"environ|getenv|\benv\b|Settings\b|\bconfig\(|GetEnvironmentVariable"
_DEFAULT_OF = re.compile(
    r"""(?:\$\{(\w+)(?::[-=]?|-)|\{env:(\w+):"""
    r"""|(?i:env\w*|config)\W{1,3}(?:(?:get|fetch|setdefault|str|db)\W{1,3})?([A-Z][A-Z\d_]+)["'\])]*\s*"""
    r"""(?:,\s*(?:default\s*=\s*)?|\|\||\?\?|\?:|or\b|\{)\s*["'`]?)$"""
)
# Loaders that let a file win over the environment. Most do the opposite, and are no hazard.
_OVERRIDING_CALL = (
    r"(override|overwrite)[\"']? *[=:] *true|dotenv\.overload|dotenv_values|createMutable"
    r"|(open|Path|readFileSync|ReadFile|File\.read)\(.*\.env"
)
_OVERRIDING_COMMAND = re.compile(
    r"\b(env-cmd(?!.*--no-override)|dotenv (.* )?run(?!.*--no-override)|dotenvx? .*(-o|--override|--overload)\b"
    r"|(foreman|honcho|pipenv) run)"
)
_FILTERS = {"cat", "grep", "egrep", "sed", "awk", "cut", "xargs", "head", "tail", "jq", "yq"}
_HARMLESS_PROGRAMS = {
    "echo",
    "printf",
    "docker",
    "docker-compose",
    "podman",
    "pg_isready",
    "grep",
    "[",
    "test",
}
_CONNECTS = re.compile(
    r"connect|engine|\b(new \w+|\w*(Pool|Client|SMTP|Redis|Open|Dial|Transport)|postgres)\(|psql", re.I
)
_SETS_VARIABLE = re.compile(r"(environ|process\.env|ENV)\W{1,2}\w+\W{0,2} *= ")
_RUNNER_SETTINGS = ("pytest.ini", "tox.ini", "pyproject.toml", "setup.cfg")
_READ_BY_CONVENTION = re.compile(
    r"config|settings|database|application|alembic|flyway|liquibase|secrets|(^|/)(db|local|test|dev\w*)\.",
    re.I,
)
_MADE_UP_HOST = re.compile(r"[^.]*|(.*\.)?(example(\.\w+)?|test|invalid)")


class Hazard(NamedTuple):
    file: SourceFile | None
    """Where the address is written. None for a command itself."""
    mention: Mention
    use: str
    """How the run would come to use it."""
    remedy: str
    line: int | None = None

    def refusal(self) -> BrokenEnvironment:
        mention, service = self.mention, self.mention.target.service.name
        line = self.line or (line_of(self.file.text, mention.setting.start) if self.file else None)
        keep = (
            f" If no check uses it, add `keep_addresses: [{self.file.path}]` to {CONFIG_NAME}."
            if self.file
            else ""
        )
        return BrokenEnvironment(
            f"{mention.setting.name or 'an address'} leads to {mention.endpoint}, not to the run's {service},"
            f" and {self.use}",
            why="Checks empty tables and mailboxes. The gate cannot point this address at its own service without"
            " changing your file, so it stopped before running the command.",
            fix=f"{self.remedy}.{keep}",
            file=self.file.path if self.file else None,
            line=line,
        )


def default_for(text: str, mention: Mention) -> tuple[str, str] | None:
    """For `${NAME:-address}` or `getenv("NAME", address)`, the name and the address."""
    setting = mention.setting
    for written in addresses_in(setting.value):
        before = text[max(0, setting.start - 200) : setting.start] + setting.value[: written.start]
        if found := _DEFAULT_OF.search(before):
            return next(filter(None, found.groups())), setting.value[written.start : written.end]
    return None


class Hazards:
    """`exported` are the names that the run sets. `yours` are the addresses in the developer's own settings."""

    def __init__(self, tree: TreeAddresses, exported: Collection[str], yours: Collection[Endpoint]) -> None:
        self._tree = tree
        self._exported = exported
        self._yours = {
            endpoint._replace(host="") if is_local(endpoint.host) else endpoint for endpoint in yours
        }
        self._services = {target.service.name for target in tree.recogniser.targets}

    def of(self, reach: Reach) -> Iterator[Hazard]:
        for script in reach.scripts:
            if not (script.file and self._tree.is_kept(script.file)):
                yield from self._in_script(script, reach)
        named = {file.path for path in reach.files if (file := self._tree.file_at(path))}
        for file in self._tree.fixed:
            if file.path in named or not (file.is_for_show or _is_a_tool(file.path)):
                yield from self._in_file(file, reach, is_named=file.path in named)

    def literal(self, file: SourceFile) -> list[Mention]:
        """Its addresses that name a machine, and are not built from variables."""
        return [mention for mention in self._tree.mentions(file) if self._is_literal(mention)]

    def literal_parts(self, file: SourceFile) -> list[Mention]:
        """Those addresses, with the logins and database names that go with them."""
        literal = {mention.endpoint for mention in self.literal(file)}
        return [mention for mention in self._tree.mentions(file) if mention.endpoint in literal]

    def _is_literal(self, mention: Mention) -> bool:
        host, port, _ = mention.endpoint
        if not mention.leads or re.search(r"[${%<(]", host + port):
            return False
        if not host:
            return bool(port)
        return is_local(host) or not _MADE_UP_HOST.fullmatch(host) or host in self._services

    def _in_script(self, script: Script, reach: Reach) -> Iterator[Hazard]:
        file = self._tree.file_at(script.file) if script.file else None
        commands = [c for c in _simple_commands(script.text) if not _is_conditional(script.text, c)]
        settings = [setting for command in commands for setting in _settings_of(command)]
        for mention in filter(
            self._is_literal, self._tree.mentions_among([] if file and file.is_copied else settings)
        ):
            if not default_for("", mention):
                line = script.line + script.text.count("\n", 0, mention.setting.start) if file else None
                use = "the run would execute this line" if file else "it is written into the command"
                yield Hazard(file, mention, use, _use_the_variable(mention), line)
        where = f"{os.path.relpath(script.file, self._tree.top)} " if script.file else "the command "
        for operands in _loads(script.text):
            for loaded in self._files_among(operands, script, reach):
                for mention in self.literal(loaded)[:1]:
                    use = f"{where}loads this file over the run's variables"
                    yield Hazard(
                        loaded, mention, use, _LOAD_OUTSIDE_A_RUN.format(PurePosixPath(loaded.path).name)
                    )

    def _files_among(self, operands: list[str], script: Script, reach: Reach) -> list[SourceFile]:
        """An operand that is a variable may be any file that the script names."""
        is_variable = any(re.fullmatch(r"\$\{?\w+.*", operand) and "/" not in operand for operand in operands)
        words = (
            re.findall(r"[\w./-]+", text_of(script.file) if script.file else script.text)
            if is_variable
            else operands
        )
        names = {PurePosixPath(word).name for word in words}
        files = [file for file in self._tree.files.values() if PurePosixPath(file.path).name in names]
        files = [file for file in files if not is_variable or is_env_file(file.path)]
        exact = [file for file in files if self._tree.top / file.path in reach.files]
        # One that is not there yet may be about to be copied from an example.
        examples = [
            file
            for file in self._tree.fixed
            if file.is_for_show and self._tree.top / file.path in reach.files
        ]
        examples = [file for file in examples if is_env_file(file.path) and any(map(is_env_file, names))]
        found = exact or [file for file in files if not file.is_for_show] or examples
        return [file for file in found if not file.is_copied]

    def _in_file(self, file: SourceFile, reach: Reach, *, is_named: bool) -> Iterator[Hazard]:
        for mention in self.literal(file):
            line = file.text[file.text.rfind("\n", 0, mention.setting.start) + 1 : mention.setting.end]
            if is_makefile(file.path) or is_env_file(file.path):
                use = self._beats_the_environment(file, line, reach)
            elif default_for(file.text, mention) or not self._could_be_reached(mention.endpoint, file):
                continue
            elif is_config(file.path):
                use = self._config_use(file, mention, line, is_named=is_named)
            else:
                use = self._code_use(file, mention, line) if file.is_program else None
            if use:
                yield Hazard(
                    file, mention, use, _LET_IT_WIN if is_env_file(file.path) else _use_the_variable(mention)
                )

    def _beats_the_environment(self, file: SourceFile, line: str, reach: Reach) -> str | None:
        if line.lstrip().startswith("override ") and self._tree.top / file.path in reach.files:
            return "`override` makes it win over the run's variables"
        name = PurePosixPath(file.path).name
        for path, call in self._overriding_calls if is_env_file(file.path) else []:
            named = {PurePosixPath(word).name for word in re.findall(r"[\w./-]+", call) if is_env_file(word)}
            runs = not _is_a_tool(path) or self._tree.top / path in reach.files
            if runs and name in (named - {"process.env"} or {".env"}) and not file.is_for_show:
                return f"{path} loads this file over the run's variables"
        return None

    @cached_property
    def _overriding_calls(self) -> list[tuple[str, str]]:
        calls = []
        for path in self._code_matching(_OVERRIDING_CALL):
            text = text_of(self._tree.top / path)
            for found in re.finditer(rf"(?im)^(?!\s*(?:#|//)).*(?:{_OVERRIDING_CALL}).*", text):
                around = text[max(0, found.start() - 200) : found.end() + 200]
                # A loader of one's own is taken to let the environment win if it looks there first.
                yields = re.search(
                    r"GATE_RUN|setdefault|\*\*os\.environ|\| os\.environ|not in os\.environ", around
                )
                if re.search(r"(?i)dotenv|\.env\b|read_env", around) and not yields:
                    calls.append((path, found[0]))
        return calls

    def _config_use(self, file: SourceFile, mention: Mention, line: str, *, is_named: bool) -> str | None:
        path = PurePosixPath(file.path)
        variable = re.search(r"(?<![\w:])([A-Z][A-Z\d_]+) *=", line)
        if path.name in _RUNNER_SETTINGS and variable:
            return f"the test runner sets {variable[1]} from this file"
        spelt = re.sub(r"[\W_]+", "", f"{mention.setting.parents}{mention.setting.name}").upper()
        if self._reads_ours(file.text) or spelt in {name.replace("_", "") for name in self._exported}:
            return None
        readers = [each for each in self._code_matching(re.escape(path.name)) if not _is_a_tool(each)]
        if readers and not any(self._reads_ours(text_of(self._tree.top / reader)) for reader in readers):
            return f"{readers[0]} reads this file and none of the run's variables"
        # Rails lays DATABASE_URL over its database.yml.
        if (
            readers
            or file.path.endswith("config/database.yml")
            or not (is_named or _READ_BY_CONVENTION.search(file.path))
        ):
            return None
        if any(PurePosixPath(reader).is_relative_to(path.parent) for reader in self._readers_of_ours):
            return None
        return "no code beside this file reads the run's variables"

    def _code_use(self, file: SourceFile, mention: Mention, line: str) -> str | None:
        if _SETS_VARIABLE.search(line) and "GATE_RUN" not in file.text:
            return "this code sets it over the run's variables"
        if self._reads_ours(file.text):
            return None
        before = file.text[max(0, mention.setting.start - 120) : mention.setting.end]
        is_constant = not is_test_path(file.path) or not line[:1].isspace()
        in_use = (
            _CONNECTS.search(before)
            or (mention.setting.name and is_constant)
            or self._is_yours(mention.endpoint)
        )
        return "this code reads none of the run's variables" if in_use else None

    def _reads_ours(self, text: str) -> bool:
        names = "|".join(map(re.escape, self._exported))
        as_code = re.search(_READS_ENVIRONMENT, text, re.I) and re.search(
            rf"(?i)\b({names})\b(?! *= *[\"'])", text
        )
        return bool(as_code or re.search(rf"\$\{{?({names})\b", text))

    @cached_property
    def _readers_of_ours(self) -> list[str]:
        paths = self._code_matching("|".join(map(re.escape, self._exported)))
        return [path for path in paths if self._reads_ours(text_of(self._tree.top / path))]

    def _code_matching(self, pattern: str) -> list[str]:
        found = Git(self._tree.top).attempt("grep", "--untracked", "-lzIiE", "-e", pattern).stdout
        paths = (path for path in os.fsdecode(found).split("\0") if is_code(path) and not is_vendored(path))
        return [path for path in paths if not SourceFile(path, "", True).is_for_show]

    def _could_be_reached(self, endpoint: Endpoint, file: SourceFile) -> bool:
        """A committed address of another machine is most often a deployment's, unless the developer has it too."""
        if is_local(endpoint.host):
            return _is_served(endpoint, self._tree)
        return not file.is_tracked or self._is_yours(endpoint)

    def _is_yours(self, endpoint: Endpoint) -> bool:
        return (endpoint._replace(host="") if is_local(endpoint.host) else endpoint) in self._yours


_LET_IT_WIN = "Load it so that variables already set win, or not at all where GATE_RUN is set"
_LOAD_OUTSIDE_A_RUN = 'Load it only outside a run: [ -n "$GATE_RUN" ] || . ./{}'


def _use_the_variable(mention: Mention) -> str:
    names = " and ".join(main_variables(mention.target.service))
    return f"Take the address from {names}, and keep this one as the default at most"


def _simple_commands(text: str) -> Iterator[ShellCommand]:
    return (
        stage
        for pipeline in walk(parse_shell(text).pipelines)
        for stage in pipeline.stages
        if not stage.keyword
    )


def _is_conditional(text: str, command: ShellCommand) -> bool:
    """Whether it runs only outside a run, or only where a variable is not set yet."""
    before = "\n".join(text[: command.start].split("\n")[-3:])
    return bool(re.search(r"GATE_RUN|-[zn] \"?\$\{?\w*(URL|URI|DSN|HOST)", before))


def _settings_of(command: ShellCommand) -> Iterator[Setting]:
    if command.words and command.words[0] in _HARMLESS_PROGRAMS:
        return
    rest = []
    for word in (*command.assignments, *command.words):
        if assignment := re.fullmatch(r"([A-Z_][A-Z\d_]*)=(.*)", word, re.DOTALL):
            yield Setting(assignment[1], assignment[2].strip("'\""), command.start)
        else:
            rest.append(word)
    yield Setting("", " ".join(rest), command.start)


def _loads(text: str) -> Iterator[list[str]]:
    """The operands of each command that takes variables or values from a file, whatever is set already."""
    for command in _simple_commands(text):
        if _is_conditional(text, command):
            continue
        if command.words[:1] in (("source",), (".",)):
            yield list(command.words[1:2])
        elif _OVERRIDING_COMMAND.search(" ".join(command.words)):
            yield [word for word in command.words if is_env_file(word)] or [".env"]
        elif "-c" in command.words[1:-1] and command.words[0].endswith("sh"):
            yield from _loads(command.words[command.words.index("-c") + 1])
        for inner in (stage for pipeline in walk(command.substitutions) for stage in pipeline.stages):
            if not inner.words or inner.words[0] in _FILTERS:
                yield [*inner.words[1:], *(redirect.target for redirect in inner.redirects)]


def _is_a_tool(path: str) -> bool:
    """A script that runs only when it is called by name."""
    return bool(re.search(r"(^|/)(scripts?|bin|tools?|hack)/", path))


def _is_served(endpoint: Endpoint, tree: TreeAddresses) -> bool:
    """Whether a server of this machine holds the port. Asked by binding it, so that no server is contacted."""
    if endpoint.host.startswith("/"):
        return Path(endpoint.host).exists()
    usual = [target.signs.ports[0] for target in tree.recogniser.targets]
    for port in [int(endpoint.port)] if endpoint.port.isdecimal() else usual:
        try:
            with socket.socket() as probe:
                probe.bind((LOOPBACK, port))
        except OverflowError:
            continue
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False
