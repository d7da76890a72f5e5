"""A first gate.yaml."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gate.detect.services import Services

_PLAIN = re.compile(r"(?!(?i:true|false|null)$)(?!.*(?:: | #))(?=[A-Za-z]|\./).*[^\s:]")


def settings_text(
    check: str,
    e2e: str | None,
    services: Services,
    migrations: dict[str, str],
    list_name: str | None = None,
    *,
    for_prettier: bool = False,
) -> str:
    """Each service gets one line, as in the manual, unless Prettier would lay that out anew."""
    lines = [
        "# What the gate runs, on a clean checkout, before any feature may pass.",
        f"check: {_yaml(check)}",
    ]
    if e2e:
        lines.append(f"e2e: {_yaml(e2e)}")
    if list_name:
        lines.append(f"list: {_yaml(list_name)}")
    if services.recognised:
        lines += [
            "",
            f"# From {services.file}. Each run gets its own, and their addresses as variables.",
            "services:",
        ]
        one_each = (f"  {_yaml(name)}: {_inline(keys)}" for name, keys in services.recognised.items())
        lines += _block(services.recognised) if for_prettier else one_each
    if migrations:
        lines += ["migrations:", *_block(migrations)]
    lines += [
        "",
        "# link: [.env]       # ignored files that the checks need",
        "# suite_only: true   # let the check alone prove entries that have no command",
    ]
    return "\n".join(lines) + "\n"


def _block(keys: Mapping[str, Any], margin: str = "  ") -> Iterator[str]:
    """Formatters disagree about braces and quotes, so there are none that are not needed."""
    for key, value in keys.items():
        if value and isinstance(value, dict):
            yield f"{margin}{_yaml(key)}:"
            yield from _block(value, f"{margin}  ")
        else:
            yield f"{margin}{_yaml(key)}: {_yaml(value)}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)}: {_inline(item)}" for key, item in value.items()) + "}"
    return _yaml(value) if re.fullmatch(r"[\w-]+", str(value)) else json.dumps(value, ensure_ascii=False)


def _yaml(value: Any) -> str:
    plain = isinstance(value, str) and value.isprintable() and _PLAIN.fullmatch(value)
    return str(value) if plain else json.dumps(value, ensure_ascii=False)
