"""Values that code falls back on where a variable is not set, so that setting it is enough to redirect them."""

import re

from gate.services.addresses.settings import Setting

_LITERAL = r"""(?:["'`](?P<value>[^"'`\n]*)["'`]|(?P<number>\d+))"""
# ${NAME:-x} of the shell, ${NAME:x} of Spring, {env:NAME:x} of tox.
_EXPANSION = re.compile(r"(?:\$\{|\{env:)(?P<name>\w+)(?::[-=]?|-)(?P<value>(?:\$\{[^{}]*\}|[^{}\n])*)\}")
# getenv("NAME", x), process.env.NAME || x, ENV.fetch("NAME") { x } and their like.
_LOOK_UP = re.compile(
    r"""(?i:env\w*|config)\W{1,2}(?:(?:get|fetch|setdefault|str|int|db|var)\W)?\s*["']?(?P<name>[A-Z][A-Z\d_]+)"""
    rf"""["'\])]*\s*(?:,\s*(?:default\s*=\s*)?|\|\||\?\?|\?:|or\b|\{{)\s*{_LITERAL}"""
)
_PYDANTIC_FIELD = re.compile(rf"(?m)^ +(?P<name>\w+): [^=\n]+= (?:Field\((?:default=)?)?{_LITERAL}")


def defaults_in(text: str) -> list[Setting]:
    """Each under its variable's name."""
    has_fields = "BaseSettings" in text and "env_prefix" not in text
    settings = []
    for pattern in (_EXPANSION, _LOOK_UP, *([_PYDANTIC_FIELD] if has_fields else [])):
        for found in pattern.finditer(text):
            group = "number" if found["value"] is None else "value"
            name = found["name"].upper() if pattern is _PYDANTIC_FIELD else found["name"]
            settings.append(Setting(name, found[group], *found.span(group)))
    return settings
