"""A tree in which commands run."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Workdir(NamedTuple):
    top: Path
    """The top folder of the checkout or working tree."""
    project: Path
    """The project's folder in it."""
    env: Mapping[str, str]
    """The whole environment of its commands, but for what services export."""
