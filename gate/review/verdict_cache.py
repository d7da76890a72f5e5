"""Answers already given, so that asking again does not roll again. Local, and so no more than a cache."""

import json
from pathlib import Path
from typing import Any

from gate.project.local import LOCAL, local_folder
from gate.system.files import write_atomically


class VerdictCache:
    def __init__(self, project: Path | None) -> None:
        """With no project, it keeps nothing and knows nothing."""
        self._project = project

    def get(self, digest: str) -> dict[str, Any]:
        if self._project is None:
            return {}
        try:
            value = json.loads((self._project / LOCAL / "reviews" / f"{digest}.json").read_bytes())
        except (OSError, ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}

    def put(self, digest: str, value: dict[str, Any]) -> None:
        if self._project:
            folder = local_folder(self._project, "reviews")
            write_atomically(folder / f"{digest}.json", json.dumps(value).encode(), folder)
