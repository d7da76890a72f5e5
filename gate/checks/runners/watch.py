"""Watches one command for test runners."""

from collections.abc import Mapping
from pathlib import Path

from gate.model.testreport import TestReport
from gate.workspace.site import Site


class Watch:
    """Made before the command starts. `scratch` is a path of its own that does not exist yet."""

    def __init__(self, command: str, site: Site, cwd: Path, scratch: Path) -> None:
        self.env: Mapping[str, str] = {}
        """Added to the command's environment."""

    def report(self, output: str) -> TestReport | None:
        """`output` is the log as plain text. None when no known runner started."""
        return None
