"""jsonschema's findings, in the user's words."""

import json
from difflib import get_close_matches
from typing import Any

from jsonschema import Draft202012Validator

from gate.system.errors import Violation

_TYPE_NAMES = {
    "object": "a set of keys",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def explain(value: Any, schema: dict[str, Any]) -> Violation | None:
    error = next(Draft202012Validator(schema).iter_errors(value), None)
    if error is None:
        return None
    path = tuple(error.absolute_path)
    subject = ".".join(map(str, path)) or "it"
    instance: Any = error.instance
    rule: Any = error.validator_value
    broken: Any = error.schema
    if error.validator == "additionalProperties":
        known = list(broken.get("properties", ()))
        key = next(key for key in instance if key not in known)
        where = f" under {subject}" if path else ""
        return Violation((*path, key), f'unknown key "{key}"{where}', suggestion(str(key), known))
    if error.validator == "required":
        key = next(key for key in rule if key not in instance)
        return Violation(path, f'{subject} lacks the key "{key}"', f'Add "{key}".')
    found = json.dumps(instance, default=str, ensure_ascii=False)[:60]
    if error.validator == "enum":
        return Violation(
            path, f"{subject} cannot be {found}", suggestion(str(instance), list(map(str, rule)))
        )
    if error.validator == "type":
        names = [_TYPE_NAMES[word] for word in ([rule] if isinstance(rule, str) else rule) if word != "null"]
        expected = " or ".join(names)
    else:
        expected = broken.get("description") or f"within its limit ({error.validator} {rule})"
    return Violation(path, f"{subject} must be {expected}, not {found}", f"Make it {expected}.")


def suggestion(word: str, choices: list[str]) -> str:
    if close := get_close_matches(word, choices, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Use one of: {', '.join(choices)}."
