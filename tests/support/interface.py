"""What a program that drives the gate can rely on, as one line for each promise.

A later release may add lines. One that goes missing breaks somebody's script.
"""

import json
from importlib.metadata import entry_points

import click

from gate.agents.hooks.main import EVENTS
from gate.cli.app import gate
from gate.system.errors import Exit

_READ_BY_THE_GATE = ("config", "feature_list")


def promises(schemas):
    yield from (f"script {each.name} = {each.value}" for each in entry_points(name="gate"))
    yield from (f"hook {event}" for event in EVENTS)
    yield from (f"exit {code.value} {code.name}" for code in Exit)
    yield from _usage("gate", gate)
    context = click.Context(gate)
    for name in gate.list_commands(context):
        yield from _usage(f"gate {name}", gate.get_command(context, name))
    for file in sorted(schemas.glob("*.schema.json")):
        name, schema = file.name.partition(".")[0], json.loads(file.read_bytes())
        yield from _keys(name, schema, schema.get("$defs", {}), printed=name not in _READ_BY_THE_GATE)


def _usage(words, command):
    yield words
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for number, argument in enumerate(arguments, 1):
        yield f"{words} argument {number}"
        if not argument.required:
            yield f"{words} argument {number} is optional"
        if argument.nargs == -1:
            yield f"{words} argument {number} repeats"
    for option in (each for each in command.params if isinstance(each, click.Option)):
        for spelling in (*option.opts, *option.secondary_opts):
            yield f"{words} {spelling}" if option.is_flag else f"{words} {spelling} VALUE"
            yield from (f"{words} {spelling} {choice}" for choice in getattr(option.type, "choices", ()))
            if option.multiple:
                yield f"{words} {spelling} repeats"


def _keys(path, node, definitions, *, printed):
    if not isinstance(node, dict):
        return
    if name := node.get("$ref", "").rpartition("/")[2]:
        # Without its own name, a definition that holds itself is followed once.
        others = {key: value for key, value in definitions.items() if key != name}
        yield from _keys(path, definitions.get(name), others, printed=printed)
    yield from (f"{path} = {json.dumps(value)}" for value in node.get("enum", ()))
    for key, child in node.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _keys(f"{path}.{key}", child, definitions, printed=printed)
    if printed:
        yield from (f"{path}.{key} is always there" for key in node.get("required", ()))
    branches = [*node.get("oneOf", ()), *node.get("anyOf", ()), *node.get("allOf", ()), node.get("then")]
    for branch in branches:
        yield from _keys(path, branch, definitions, printed=printed)
    yield from _keys(f"{path}[]", node.get("items"), definitions, printed=printed)
    yield from _keys(f"{path}.*", node.get("additionalProperties"), definitions, printed=printed)
