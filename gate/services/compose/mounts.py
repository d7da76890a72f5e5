"""What a container gets in place of a folder or file of the developer's."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gate.services.kinds.registry import KINDS
from gate.services.programs import call
from gate.system.digest import digest_of
from gate.system.workdir import Workdir

Mount = dict[str, Any]

_PLACEHOLDERS = (".gitkeep", ".keep", ".gitignore")
_DATA_FOLDERS = {folder for kind in KINDS.values() for folder in kind.data_folders}


def holds_database(mount: Mapping[str, Any], environment: Mapping[str, Any]) -> bool:
    target = mount["target"].rstrip("/")
    return target in _DATA_FOLDERS or f"{environment.get('PGDATA')}/".startswith(f"{target}/")


def source_of(mount: Mapping[str, Any]) -> Path:
    return Path(mount["source"].replace("$$", "$"))


def _owned_by(user: str) -> dict[str, Any]:
    """The developer's folder belongs to the service's `user`. Only a volume in memory can be given an owner."""
    if not (ids := re.fullmatch(r"([1-9]\d*)(?::(\d+))?(?::.*)?", user)):
        return {}
    return {
        "driver_opts": {"type": "tmpfs", "device": "tmpfs", "o": f"uid={ids[1]},gid={ids[2] or 0},mode=0755"}
    }


class Mounts:
    """No container can write to anything of the developer's: it gets a copy, or an empty volume."""

    def __init__(self, workdir: Workdir, folder: Path) -> None:
        self._workdir = workdir
        self._folder = folder
        self._replaced: dict[str, Mount] = {}
        self.volumes: dict[str, dict[str, Any]] = {}
        """Those that stand in for a folder, with their settings."""

    def replace(self, mount: Mount, *, is_data: bool = False, user: str = "") -> Mount:
        """Services that shared a folder share its replacement, so pass the writable mounts first."""
        source = source_of(mount)
        if mount["source"] not in self._replaced:
            if mount.get("read_only") and os.path.exists(source):  # noqa: PTH110
                return mount
            name = "bind-" + digest_of(str(source))[-10:]
            if not is_data and self._copied(source, self._folder / name):
                replacement = {"type": "bind", "source": str(self._folder / name).replace("$", "$$")}
            else:
                self.volumes[name] = _owned_by(user)
                replacement = {"type": "volume", "source": name}
            self._replaced[mount["source"]] = replacement
        kept = {key: mount[key] for key in ("target", "read_only") if key in mount}
        replacement = self._replaced[mount["source"]]
        if replacement["type"] == "bind":
            return replacement | kept | {"bind": mount.get("bind", {})}
        # Docker would hand the volume to the owner of the image's own folder.
        return (
            replacement | kept | ({"volume": {"nocopy": True}} if self.volumes[replacement["source"]] else {})
        )

    def _copied(self, source: Path, copy: Path) -> bool:
        # What we may not read was written by a container: it is data.
        with suppress(PermissionError):
            return self._copy(source, copy)
        return False

    def _copy(self, source: Path, copy: Path) -> bool:
        """Copies a file, or a folder's files that git does not ignore. Says whether there were any."""
        self._folder.mkdir(parents=True, exist_ok=True)
        if source.is_file():
            shutil.copy(source, copy)
            return True
        if not source.is_dir() or not source.resolve().is_relative_to(self._workdir.top.resolve()):
            return False
        files = self._listed(source)
        if all(file.name in _PLACEHOLDERS for file in files) or any(f.name == "PG_VERSION" for f in files):
            return False
        for file in files:
            target = copy / file.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, target, follow_symlinks=False)
        # For whichever user the container runs as. Nobody else can get into the folder above.
        for folder, _, _ in os.walk(copy):
            Path(folder).chmod(0o777)
        return True

    def _listed(self, folder: Path) -> list[Path]:
        argv = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"]
        files = []
        for name in filter(None, call(argv, env=self._workdir.env, cwd=folder).stdout.split("\0")):
            path = folder / name
            if path.is_symlink() or path.is_file():
                files.append(path)
            elif (path / ".git").exists():
                files += self._listed(path)
        return files
