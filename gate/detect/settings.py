"""A first gate.yaml."""

import json
import re
from typing import Any

from gate.detect.services import Services


def settings_text(
    check: str, e2e: str | None, services: Services, migrations: str | None, list_name: str | None = None
) -> str:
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
        lines += [f"  {_yaml(name)}: {_yaml(keys)}" for name, keys in services.recognised.items()]
    if migrations and {"kind": "postgres"} in services.recognised.values():
        lines.append(f"migrations: {_yaml({'up': migrations})}")
    lines += [
        "",
        "# link: [.env]       # ignored files that the checks need",
        "# suite_only: true   # let the check alone prove entries that have no command",
    ]
    return "\n".join(lines) + "\n"


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    plain = re.fullmatch(r"[A-Za-z](?:[\w ./-]*\w)?", value) and value.lower() not in (
        "true",
        "false",
        "null",
    )
    return str(value) if plain else json.dumps(value, ensure_ascii=False)
