"""Finding the list, and the project that it belongs to, from any folder."""

import os
import shlex
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from gate.project.config import CONFIG_NAME, Config
from gate.project.feature_list import LIST_NAMES, MAX_BYTES, FeatureList, NotATaskList
from gate.project.ledger import LEDGER
from gate.project.read_config import load_config
from gate.system import files
from gate.system.errors import BadRequest
from gate.system.git import Git

_MANIFESTS = ("Makefile", "makefile", "GNUmakefile", "pyproject.toml", "package.json", "Cargo.toml", "go.mod")
# A list in one of these is about the project above, even if Sphinx left a Makefile beside it.
_LIST_FOLDERS = frozenset({"docs", "doc", "harness", ".harness", "scripts", "ralph"})


class NoList(BadRequest):
    pass


def locate(git: Git, start: Path, chosen: Path | None) -> tuple[Path, Path, Config]:
    """The project's folder, its list and its settings."""
    if chosen is not None:
        path = _inside(git, start / chosen, str(chosen))
        root = _project_of(path, git.top)
        return root, path, load_config(root)
    for folder in _upwards(start, git.top):
        config = load_config(folder)
        if config.list_path:
            return folder, _inside(git, folder / config.list_path, config.list_path), config
        is_root = folder == git.top or _is_marked(folder)
        if (
            lists := _lists_of_root(git, folder, config)
            if is_root
            else _task_lists(_lists_in(folder), config)
        ):
            path = _only(_nearest(lists, start, git.top), start)
            root = _project_of(path, git.top)
            return root, _inside(git, path, path.name), config if root == folder else load_config(root)
        if is_root:
            break
    raise NoList(
        f"no {LIST_NAMES[0]} here (nor {', '.join(LIST_NAMES[1:])})",
        why="The list says what must be true, and how to check it.",
        fix="Create one with: gate init. Or name yours with --list PATH.",
    )


def locate_or_place(git: Git, start: Path, chosen: Path | None) -> tuple[Path, Path, Config]:
    """As `locate`; for a project that has no list yet, the place where one belongs."""
    with suppress(NoList):
        root, path, config = locate(git, start, chosen)
        # A list in a neighbouring folder is another project's.
        is_ours = start.is_relative_to(root) or root.is_relative_to(start)
        if chosen or config.list_path or (is_ours and (path.parent == root or _task_lists([path], config))):
            return root, path, config
    root = _project_of(start / LIST_NAMES[0], git.top)
    return root, root / LIST_NAMES[0], load_config(root)


def makes_a_project(names: Container[str]) -> bool:
    """Whether a folder with these files is a project, before it has a ledger to say so."""
    return any(name in names for name in (CONFIG_NAME, *_MANIFESTS))


def _upwards(start: Path, top: Path) -> list[Path]:
    return [folder for folder in (start, *start.parents) if folder.is_relative_to(top)] or [top]


def _is_marked(folder: Path) -> bool:
    return (folder / CONFIG_NAME).exists() or (folder / LEDGER).is_dir()


def _project_of(path: Path, top: Path) -> Path:
    for folder in _upwards(path.parent, top):
        is_built_here = folder.name not in _LIST_FOLDERS and any(
            (folder / name).exists() for name in _MANIFESTS
        )
        if _is_marked(folder) or is_built_here:
            return folder
    return top


def _inside(git: Git, path: Path, name: str) -> Path:
    path = Path(os.path.realpath(path))
    if not path.is_relative_to(git.top):
        why = "A proof is about a commit, and the list is part of it."
        raise BadRequest("is outside the repository", file=name, why=why, fix="Move the list into it.")
    return path


def _lists_in(folder: Path) -> list[Path]:
    return [folder / name for name in LIST_NAMES if (folder / name).exists()]


def _lists_of_root(git: Git, folder: Path, config: Config) -> list[Path]:
    """Those in the folder; else the tracked ones below it; else the untracked; else what will be refused."""
    here = _lists_in(folder)
    if here == [folder / LIST_NAMES[0]]:
        return here
    if lists := _task_lists(here, config):
        return lists
    tracked = _lists_below(git, folder, "--cached")
    lists = _task_lists(tracked, config) or _task_lists(_lists_below(git, folder, "--others"), config)
    return lists or (here + tracked)[:1]


def _lists_below(git: Git, folder: Path, which: str) -> list[Path]:
    names = git.fields("ls-files", "-z", which, "--exclude-standard", "--", str(folder))
    paths = (git.top / name for name in names if name.rpartition("/")[2] in LIST_NAMES)
    return [path for path in dict.fromkeys(paths) if path.is_file() and "node_modules" not in path.parts]


def _task_lists(paths: list[Path], config: Config) -> list[Path]:
    def is_task_list(path: Path) -> bool:
        try:
            FeatureList(files.read_bytes(path, path.name, MAX_BYTES), path.name, config.dialect)
        except BadRequest as refusal:
            # A broken list is still the list: its error is what the user needs to see.
            return not isinstance(refusal, NotATaskList)
        return True

    return list(filter(is_task_list, paths))


def _nearest(paths: list[Path], start: Path, top: Path) -> list[Path]:
    """From inside one project of several, its own lists."""
    own = [path for path in paths if (root := _project_of(path, top)) != top and start.is_relative_to(root)]
    return own or paths


def _only(paths: list[Path], start: Path) -> Path:
    if len(paths) == 1:
        return paths[0]
    # The deeper ones tend to be archives and examples.
    names = [os.path.relpath(path, start) for path in sorted(paths, key=lambda path: len(path.parts))]
    raise BadRequest(
        f"there are several lists: {', '.join(names)}",
        why="The gate writes to its list, so it must be sure of the file.",
        fix=f"Choose with: gate --list {shlex.quote(names[0])} ..., or for good with `list:` in {CONFIG_NAME}",
    )
