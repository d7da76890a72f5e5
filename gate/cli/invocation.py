"""The global options of one call, and the one way to print its answer."""

import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from gate.system.errors import BadRequest
from gate.terminal.text import Style

if TYPE_CHECKING:
    from gate.project.project import Project

Result = TypeVar("Result")


class GlobalOptions(NamedTuple):
    folder: Path = Path()
    chosen_list: Path | None = None
    as_json: bool = False
    text_to: Path | None = None
    """Where to keep the answer as text too, for a detached run or an MCP tool."""

    def project(self) -> "Project":
        from gate.project.project import Project

        try:
            folder = self.folder.resolve()
        except FileNotFoundError:
            why, fix = "The gate looks for the project from there.", "cd to the project again."
            raise BadRequest("the current folder was deleted", why=why, fix=fix) from None
        return Project.find(folder, self.chosen_list)

    def file(self, path: Path | None) -> Path | None:
        """A path from the command line, as seen from `-C`. A dash stays a dash."""
        return path if path is None or str(path) == "-" else self.folder / path

    def show(
        self,
        result: Result,
        as_text: Callable[[Result, Style], str],
        as_json: Callable[[Result], Mapping[str, Any]],
    ) -> None:
        if self.text_to:
            self.text_to.write_text(as_text(result, Style()), errors="backslashreplace")
        if self.as_json:
            print_json(as_json(result))
        else:
            print(as_text(result, Style(sys.stdout)), flush=True)


def print_json(document: Mapping[str, Any]) -> None:
    # Indenting falls back to the slow encoder, and only a person needs it.
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None), flush=True)
