"""A `node_modules` of links to the user's packages, with workspace packages taken from the checkout."""

import os
import shutil
from pathlib import Path

# Tools write here, and what they cached describes the user's tree.
_CACHES = frozenset({".cache", ".vite", ".vite-temp", ".vitest", ".tmp"})
# An install adds to these and prunes them, so each must be the checkout's own.
_FOLDERS_OF_PACKAGES = frozenset({".bin", ".pnpm", ".bun", ".store", "node_modules"})


def borrow_node_modules(modules: Path, target: Path, origin: Path, checkout: Path) -> None:
    """A real folder, so that `npm ci` in the checkout removes links and not the user's packages."""
    target.mkdir()
    for entry in modules.iterdir():
        copy = target / entry.name
        if entry.name in _CACHES:
            continue
        if entry.is_symlink():
            copy.symlink_to(_destination(entry, origin, checkout))
        elif entry.is_file():
            shutil.copy2(entry, copy)
        elif entry.name in _FOLDERS_OF_PACKAGES or entry.name.startswith("@"):
            borrow_node_modules(entry, copy, origin, checkout)
        else:
            copy.symlink_to(entry)


def _destination(link: Path, origin: Path, checkout: Path) -> Path:
    real = Path(os.path.realpath(link))
    if real.is_relative_to(origin) and "node_modules" not in real.relative_to(origin).parts:
        return checkout / real.relative_to(origin)
    return real
