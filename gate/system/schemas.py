"""Validation against the files in `schemas/`.

Importing jsonschema takes longer than all of `gate status`, and it walks a long list slowly. So a
value first meets a quick test compiled from the same schema, and jsonschema explains what fails that.
"""

import json
import operator
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from gate.system.errors import Violation

Test = Callable[[Any], bool]

_PACKAGE = Path(__file__).parents[1]
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}
# The types that each applies to, and its test of a value against the rule.
_LIMITS: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], bool]]] = {
    "minLength": ((str,), lambda value, least: len(value) >= least),
    "pattern": ((str,), lambda value, pattern: re.search(pattern, value) is not None),
    "minimum": ((int, float), operator.ge),
    "exclusiveMinimum": ((int, float), operator.gt),
    "maximum": ((int, float), operator.le),
}
_NO_TEST = frozenset({"$schema", "$defs", "title", "description", "then"})


@cache
def load(name: str) -> dict[str, Any]:
    # Inside the package in a wheel, beside it in a source checkout.
    folder = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"
    schema: dict[str, Any] = json.loads((folder / f"{name}.schema.json").read_bytes())
    return schema


def violation(value: Any, name: str, definition: str | None = None) -> Violation | None:
    """The first thing wrong with the value, by a schema or by one of its `$defs`."""
    if quick_test(name, definition)(value):
        return None
    from gate.system.schema_errors import explain

    schema = load(name)
    return explain(value, {"$defs": schema["$defs"], **schema["$defs"][definition]} if definition else schema)


@cache
def quick_test(name: str, definition: str | None = None) -> Test:
    """Never accepts what jsonschema would refuse."""
    schema = load(name)
    return _compiled(schema["$defs"][definition] if definition else schema, name)


def _compiled(schema: Any, name: str) -> Test:
    if isinstance(schema, bool):
        return lambda _: schema
    tests = [_keyword_test(keyword, schema, name) for keyword in schema if keyword not in _NO_TEST]
    if len(tests) == 1:
        return tests[0]

    def passes_all(value: Any) -> bool:
        for test in tests:  # noqa: SIM110 (a generator would double the time)
            if not test(value):
                return False
        return True

    return passes_all


def _keyword_test(keyword: str, schema: dict[str, Any], name: str) -> Test:
    rule = schema[keyword]
    if keyword in _LIMITS:
        limited, holds = _LIMITS[keyword]
        return lambda v: type(v) not in limited or holds(v, rule)
    match keyword:
        case "$ref":
            return lambda v: quick_test(name, rule.rpartition("/")[2])(v)
        case "type":
            types = {t for word in ([rule] if isinstance(rule, str) else rule) for t in _TYPES[word]}
            return lambda v: type(v) in types
        case "enum" | "const":
            allowed = rule if keyword == "enum" else [rule]
            return lambda v: any(type(v) is type(option) and v == option for option in allowed)
        case "allOf":
            parts = [_compiled(part, name) for part in rule]
            return lambda v: all(part(v) for part in parts)
        case "if":
            condition, consequence = _compiled(rule, name), _compiled(schema["then"], name)
            return lambda v: not condition(v) or consequence(v)
        case "items":
            item = _compiled(rule, name)
            return lambda v: type(v) is not list or all(map(item, v))
    return _object_test(keyword, schema, name)


def _object_test(keyword: str, schema: dict[str, Any], name: str) -> Test:
    rule = schema[keyword]
    match keyword:
        case "required":
            required = set(rule)
            return lambda v: type(v) is not dict or v.keys() >= required
        case "properties":
            tests = {key: _compiled(sub, name) for key, sub in rule.items()}
            return lambda v: type(v) is not dict or all([tests[k](x) for k, x in v.items() if k in tests])  # noqa: C419
        case "additionalProperties":
            known, other = schema.get("properties", {}), _compiled(rule, name)
            return lambda v: type(v) is not dict or all(other(x) for k, x in v.items() if k not in known)
    return lambda _: False
