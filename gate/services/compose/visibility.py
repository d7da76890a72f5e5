"""Whether the engine sees this machine's files. One in a virtual machine or a container may not.

Such an engine mounts an empty folder of its own and says nothing, so that the work would be blamed.
"""

import io
import os
import re
import tarfile
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from docker.errors import APIError
from docker.types import Mount

from gate.services.compose.cli import Model
from gate.services.compose.engine import ENGINE_ERRORS, PROJECT_LABEL
from gate.services.compose.mounts import source_of
from gate.services.compose.project import ComposeProject
from gate.services.compose.secrets import files_granted
from gate.system.errors import BrokenEnvironment
from gate.system.workdir import Workdir

_UNSEEN = re.compile(r"source path does not exist|mounts denied|not shared|statfs", re.IGNORECASE)


def require_mounts_seen(project: ComposeProject, names: Iterable[str], workdir: Workdir) -> None:
    """Only for what the gate put in the temporary folder, or mounts from the tree."""
    roots = (Path(tempfile.gettempdir()).resolve(), workdir.top)
    for root in roots:
        mounted = [
            (name, path)
            for name in names
            for path in _sources(project.model, name)
            if path.is_relative_to(root)
        ]
        files = ((name, file) for name, path in mounted if (file := _a_file_in(path)))
        if (first := next(files, None)) and not _sees(project, first[1]):
            raise BrokenEnvironment(
                f"the Docker engine cannot see {root}, from which the service {first[0]} mounts files",
                why="It would mount empty folders, as with Colima, Docker-in-Docker or a remote engine, and the"
                " checks would fail through no fault of the work.",
                fix="Point TMPDIR at a folder that the engine shares, outside the repository:"
                " mkdir -p ~/.cache/gate-tmp && export TMPDIR=~/.cache/gate-tmp (in GitLab, one under /builds)."
                " Or use local servers: GATE_BACKEND=native.",
            )


def _sources(model: Model, name: str) -> list[Path]:
    definition = model["services"][name]
    binds = [source_of(mount) for mount in definition.get("volumes", []) if mount["type"] == "bind"]
    return binds + [Path(file.replace("$$", "$")) for file in files_granted(definition, model)]


def _a_file_in(path: Path) -> Path | None:
    """A folder proves nothing: the engine may have made one of that name for an earlier mount."""
    inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return (
        path
        if path.is_file()
        else next((file for file in inside if file.is_file() and not file.is_symlink()), None)
    )


def _sees(project: ComposeProject, file: Path) -> bool:
    """Asks for a container that mounts the file, from an empty image, and never starts it."""
    api, identity = project.engine.api, project.identity
    image, archive = f"{identity.project}-mount-probe", io.BytesIO()
    tarfile.open(fileobj=archive, mode="w").close()
    with suppress(*ENGINE_ERRORS):
        api.import_image_from_data(archive.getvalue(), repository=image)
        try:
            mount = Mount("/probe", str(file), type="bind", read_only=True)
            container = api.create_container(
                image,
                command=["none"],
                labels={**identity.labels, PROJECT_LABEL: identity.project},
                host_config=api.create_host_config(mounts=[mount], network_mode="none"),
            )
            try:
                # Go's flag for a folder, which an earlier mount of this very file would have left there.
                return not api.get_archive(container, "/probe")[1]["mode"] >> 31
            finally:
                api.remove_container(container, force=True)
        except APIError as error:
            return not _UNSEEN.search(str(error))
        finally:
            api.remove_image(image)
    return True
