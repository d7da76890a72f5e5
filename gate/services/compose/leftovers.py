"""Removing what a run started in Docker. It goes by labels alone, so it cannot reach anybody else's."""

import os
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gate.system.errors import BrokenEnvironment
from gate.system.locks import locked_if_free
from gate.system.scratch import RunFolder, end_processes, remove_tree

if TYPE_CHECKING:
    from gate.services.compose.engine import Engine

_RUN, _FOLDER, _OWNER = "gate.run", "gate.folder", "gate.owner"


def project_name(run: RunFolder) -> str:
    return f"gate-{run.id}"


def compose_folder(run: RunFolder) -> Path:
    return run.folder / "compose"


def copies_folder(run: RunFolder) -> Path:
    """Where the copies that containers mount are kept."""
    return compose_folder(run) / "copies"


def labels_of(run: RunFolder) -> dict[str, str]:
    return {_RUN: run.id, _FOLDER: str(run.folder), _OWNER: _owner()}


def release(run: RunFolder) -> None:
    """If the engine is down now, `sweep` finds them once it is back."""
    if compose_folder(run).exists():
        from gate.services.compose.engine import connect

        # A Compose that outlived its gate would start more.
        end_processes(run)
        with suppress(BrokenEnvironment), closing(connect()) as engine:
            remove(engine, run)


def sweep(engine: "Engine") -> None:
    """Removes dead runs that left no folder to know them by, as after a reboot."""
    from gate.services.compose.engine import ENGINE_ERRORS

    ours = {"label": f"{_OWNER}={_owner()}"}
    with suppress(*ENGINE_ERRORS):
        found = [*engine.api.containers(all=True, filters=ours), *engine.api.networks(filters=ours)]
        found += engine.api.volumes(filters=ours)["Volumes"] or []
        for run in {RunFolder(item["Labels"][_RUN], Path(item["Labels"][_FOLDER])) for item in found}:
            if not run.folder.exists():
                remove(engine, run)
            else:
                with locked_if_free(run.folder) as dead:
                    if dead:
                        remove(engine, run)


def remove(engine: "Engine", run: RunFolder) -> None:
    """Nothing here is worth a graceful stop."""
    from gate.services.compose.engine import ENGINE_ERRORS, PROJECT_LABEL

    api, project = engine.api, project_name(run)
    ours = {"label": f"{PROJECT_LABEL}={project}"}

    def each(action: Callable[[Any], object], items: list[Any] | None) -> None:
        # One that fails, being gone already, must not spare the rest.
        with ThreadPoolExecutor(8) as pool:
            for item in items or []:
                pool.submit(action, item)

    with suppress(*ENGINE_ERRORS):
        containers = api.containers(all=True, filters=ours)
        each(lambda container: api.remove_container(container["Id"], v=True, force=True), containers)
        each(lambda network: api.remove_network(network["Id"]), api.networks(filters=ours))
        each(lambda volume: api.remove_volume(volume["Name"]), api.volumes(filters=ours)["Volumes"])
        built = [image["RepoTags"] or [] for image in api.images(f"{project}-*")]
        tags = [tag for names in built for tag in names if tag.startswith(project)]
        remove_tree(copies_folder(run))
        for image in [*tags, *(container["ImageID"] for container in containers)]:
            if copies_folder(run).exists():
                _remove_copies_as_root(engine, run, image)
        # Their layers stay, as the next build's cache.
        each(lambda tag: api.remove_image(tag, noprune=True), tags)


def _remove_copies_as_root(engine: "Engine", run: RunFolder, image: str) -> None:
    """What a container wrote as root, only a container can remove. Not every image has `rm`."""
    from gate.services.compose.engine import ENGINE_ERRORS, PROJECT_LABEL

    api, copies = engine.api, copies_folder(run)
    with suppress(*ENGINE_ERRORS):
        container = api.create_container(
            image,
            entrypoint=["rm", "-rf", f"/run-folder/{copies.name}"],
            user="0",
            labels=labels_of(run) | {PROJECT_LABEL: project_name(run)},
            host_config=api.create_host_config(binds=[f"{copies.parent}:/run-folder"], network_mode="none"),
        )
        try:
            api.start(container)
            api.wait(container)
        finally:
            api.remove_container(container, v=True, force=True)


def _owner() -> str:
    """Who can tell by a run's folder whether it lives: not another machine or sandbox on the same engine."""
    try:
        view = Path("/proc/self/ns/mnt").readlink().name
    except OSError:
        view = ""
    return f"{socket.gethostname()}:{os.getuid()}:{view}"
