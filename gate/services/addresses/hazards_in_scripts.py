"""Shell text that would reach the developer's server: by naming it, or by loading a file over the run's variables."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from gate.services.addresses.defaults import defaults_in
from gate.services.addresses.files import text_of
from gate.services.addresses.hazard import Hazard
from gate.services.addresses.reach import Reachable, ReachedScript, inner_script
from gate.services.addresses.settings import Setting, with_values
from gate.services.addresses.tree import ScannedFile, TreeAddresses
from gate.syntax.shell import Pipeline, ShellCommand, parse_shell, walk
from gate.system.env_files import is_env_file

# Loaders that let a file win over the environment. Most do the opposite, and are no hazard.
_OVERRIDING_LOADER = re.compile(
    r"\b(env-cmd(?!.*--no-override)|dotenv (.* )?run(?!.*--no-override)|dotenvx? .*(-o|--override|--overload)\b"
    r"|(foreman|honcho|pipenv) run)"
)
_FILTERS = set("cat grep egrep sed awk cut xargs head tail jq yq".split())
# In a container, localhost is the container.
_HARMLESS_PROGRAMS = set("echo printf docker docker-compose podman pg_isready grep [ [[ test".split())


def hazards_in_scripts(tree: TreeAddresses, reach: Reachable, variables: Collection[str]) -> Iterator[Hazard]:
    """`variables` are the names that are set in the run."""
    for script in reach.scripts:
        if not (script.file and tree.is_kept(script.file)):
            commands = list(_run_inside(script.text, parse_shell(script.text).pipelines, variables))
            yield from _named(tree, script, commands, variables)
            yield from _loaded(tree, script, commands, reach)


def _run_inside(
    text: str, pipelines: Iterable[Pipeline], variables: Collection[str]
) -> Iterator[ShellCommand]:
    """The simple commands, less those that depend on GATE_RUN or on whether one of the run's variables is set."""

    def asks(pipeline: Pipeline) -> bool:
        condition = text[pipeline.stages[0].start : pipeline.stages[-1].end]
        tested = re.findall(r"""-[zn] "?\$\{?(\w+)""", condition)
        return "GATE_RUN" in condition or any(name in variables for name in tested)

    is_conditional = False
    for pipeline in pipelines:
        if is_conditional and pipeline.after in ("&&", "||"):
            continue
        is_conditional = asks(pipeline) and not pipeline.stages[0].keyword
        for command in pipeline.stages:
            if not (command.keyword == "if" and command.body and asks(command.body[0])):
                yield from _run_inside(text, command.substitutions + command.body, variables)
            if not command.keyword:
                yield command


def _named(
    tree: TreeAddresses, script: ReachedScript, commands: list[ShellCommand], variables: Collection[str]
) -> Iterator[Hazard]:
    file = tree.file_at(script.file) if script.file else None
    if file and file.is_copied:
        return
    settings = [_without_defaults(s, variables) for command in commands for s in _settings_of(command)]
    for mention in filter(tree.is_literal, tree.mentions_among(settings)):
        if file:
            line = script.line + script.text.count("\n", 0, mention.setting.start)
            yield Hazard(file, mention, "the run would execute this line", line=line)
        else:
            yield Hazard(None, mention, "it is written into the command")


def _settings_of(command: ShellCommand) -> Iterator[Setting]:
    writes_a_file = any(
        each.operator in (">", ">>") and each.target != "/dev/null" for each in command.redirects
    )
    if command.words and command.words[0] in _HARMLESS_PROGRAMS and not writes_a_file:
        return
    rest = []
    for word in (*command.assignments, *command.words):
        if assignment := re.fullmatch(r"([A-Z_][A-Z\d_]*)=(.*)", word, re.DOTALL):
            yield Setting(assignment[1], assignment[2].strip("'\""), command.start)
        elif word != inner_script(command.words):
            rest.append(word)
    yield Setting("", " ".join(rest), command.start)


def _without_defaults(setting: Setting, variables: Collection[str]) -> Setting:
    unused = [(default, "") for default in defaults_in(setting.value) if default.name in variables]
    return setting._replace(value=with_values(setting.value, unused))


def _loaded(
    tree: TreeAddresses, script: ReachedScript, commands: list[ShellCommand], reach: Reachable
) -> Iterator[Hazard]:
    loader = os.path.relpath(script.file, tree.top) if script.file else "the command"
    for operands in (operands for command in commands for operands in _files_loaded_by(command)):
        for file in _candidates(tree, _file_names(operands, script), reach):
            if not file.is_copied and (mentions := tree.literal(file)):
                remedy = 'Load it only outside a run, as in `[ -n "$GATE_RUN" ] || . ./.env`.'
                yield Hazard(file, mentions[0], f"{loader} loads this file over the run's variables", remedy)


def _files_loaded_by(command: ShellCommand) -> Iterator[list[str]]:
    if command.words[:1] in (("source",), (".",)):
        yield list(command.words[1:2])
    elif _OVERRIDING_LOADER.search(" ".join(command.words)):
        yield [word for word in command.words if is_env_file(word)] or [".env"]
    for inner in (stage for pipeline in walk(command.substitutions) for stage in pipeline.stages):
        if not inner.words or inner.words[0] in _FILTERS:
            yield [*inner.words[1:], *(redirect.target for redirect in inner.redirects)]


def _file_names(operands: list[str], script: ReachedScript) -> set[str]:
    """An operand that is a variable may be any env file that the script names."""
    words = list(operands)
    if any(operand.startswith("$") and "/" not in operand for operand in operands):
        words += filter(
            is_env_file, re.findall(r"[\w./]+", text_of(script.file) if script.file else script.text)
        )
    return {PurePosixPath(word).name for word in words}


def _candidates(tree: TreeAddresses, names: set[str], reach: Reachable) -> list[ScannedFile]:
    named = [file for path in sorted(reach.files) if (file := tree.file_at(path))]
    alike = [file for file in list(tree.files.values()) if PurePosixPath(file.path).name in names]
    # One that is not there yet may be about to be copied from an example.
    examples = [file for file in named if file.is_for_show and is_env_file(file.path)]
    return (
        [file for file in alike if file in named]
        or [file for file in alike if not file.is_for_show]
        or (examples if any(map(is_env_file, names)) else [])
    )
