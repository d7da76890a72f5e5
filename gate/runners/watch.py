"""Watches one command for test runners."""

import time
from collections.abc import Mapping
from pathlib import Path

from gate.runners.instruments import instruments
from gate.runners.invocations import is_plain
from gate.runners.report import TestReport
from gate.system.workdir import Site


class Watch:
    """Made before the command starts. `scratch` is a path of its own that does not exist yet."""

    def __init__(self, command: str, site: Site, cwd: Path, scratch: Path) -> None:
        self._command, self._site, self._cwd, self._scratch = command, site, cwd, scratch
        self._plain = is_plain(command)
        self._started = time.time_ns()
        self.env: Mapping[str, str] = {} if self._plain else instruments(command, site, cwd, scratch)
        """Added to the command's environment."""

    def report(self, output: str) -> TestReport | None:
        """`output` is the log as plain text. None when no known runner started."""
        if self._plain:
            return None
        from gate.runners.gather import gather
        from gate.runners.places import Places

        places = Places(self._site.top, self._cwd)
        return gather(self._command, output, places, self._scratch, self._started)
