"""The files of a tree in which an address may be written, and replacing one in a throwaway checkout."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gate.syntax.languages import is_code, is_vendored
from gate.system.decoding import codec_of
from gate.system.env_files import is_env_file
from gate.system.git import Git

_MAX_BYTES = 1 << 20
_MAKEFILE = re.compile(r"(^|/)((GNU)?[Mm]akefile(\.\w+)?|[^/]*\.(mk|make))$")
_CONFIG = re.compile(r"\.(ya?ml|json[c5]?|toml|ini|cfg|cnf|conf|config|properties|xml)(\.\w+)?$")
_NO_SETTINGS = re.compile(r"[.-]lock(\.|$)|\.(log|md|rst|html|csv|map|svg|sql|py[co]|dump|bak)$")
# What package managers, compilers and the gate itself write.
_TOOL_FOLDER = re.compile(
    r"node_modules|\.(git|gate|tox|nox|next|nuxt|turbo|gradle|idea|vscode|terraform|cache|hypothesis|claude)"
    r"|\.\w+_cache|__pycache__|site-packages|vendor|target|dist|htmlcov|coverage"
)
# A folder of uploads or build output would otherwise cost every run seconds.
_MOST_IN_A_FOLDER = 2000


def is_makefile(path: str) -> bool:
    return _MAKEFILE.search(path) is not None


def is_config(path: str) -> bool:
    return _CONFIG.search(path) is not None


def holds_settings(path: str) -> bool:
    return not _NO_SETTINGS.search(path) and (is_env_file(path) or is_makefile(path) or is_config(path))


def text_of(path: Path) -> str:
    """Empty for what is unreadable, large or binary. `replace_in_checkout` writes the same bytes back."""
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= _MAX_BYTES:
            content = path.read_bytes()
            text = content.decode(codec_of(content), "surrogateescape")
            return "" if "\0" in text else text
    return ""


def tracked_files(top: Path, words: str) -> list[str]:
    """Those that hold settings, and the code in which the pattern `words` occurs."""
    git = Git(top)
    with_words = set(os.fsdecode(git.attempt("grep", "-lzIiE", "-e", words).stdout).split("\0"))
    paths = (path for path in git.fields("ls-files", "-z") if not is_vendored(path))
    return [path for path in paths if holds_settings(path) or (path in with_words and is_code(path))]


def untracked_files(top: Path) -> Iterator[str]:
    """Ignored or not, and also through links to folders, but for those of tools."""
    for name in Git(top).fields("ls-files", "-z", "--others", "--directory"):
        path = top / name
        files = _files_under(path) if path.is_dir() else [path]
        yield from (str(file.relative_to(top)) for file in files if not _NO_SETTINGS.search(file.name))


def replace_in_checkout(top: Path, name: str, text: str) -> None:
    """Never writes through a link: behind it lies the user's own file."""
    path = top
    for part in Path(name).parent.parts:
        if (path := path / part).is_symlink():
            _unfold(path)
    file = top / name
    handle, new = tempfile.mkstemp(dir=file.parent)
    with os.fdopen(handle, "wb") as stream:
        stream.write(text.encode(codec_of(file.read_bytes()), "surrogateescape"))
    shutil.copymode(file, new)
    Path(new).replace(file)


def _unfold(link: Path) -> None:
    """Turns a link to a folder into a folder with the same entries."""
    original = link.resolve()
    link.unlink()
    link.mkdir()
    for entry in original.iterdir():
        # A linked script would find the original settings beside its real self.
        if is_code(entry.name) and entry.is_file():
            shutil.copy2(entry, link / entry.name)
        else:
            (link / entry.name).symlink_to(entry)


def _files_under(folder: Path) -> list[Path]:
    files: list[Path] = []
    seen: set[Path] = set()
    pending = [folder]
    for current in pending:
        is_tool = _TOOL_FOLDER.fullmatch(current.name) or os.path.lexists(current / "pyvenv.cfg")
        # Another repository, such as a worktree inside this one, is not part of it.
        is_repository = not current.is_symlink() and os.path.lexists(current / ".git")
        if is_tool or is_repository or current.resolve() in seen or len(seen) > _MOST_IN_A_FOLDER:
            continue
        seen.add(current.resolve())
        with suppress(OSError), os.scandir(current) as entries:
            for entry in entries:
                (pending if entry.is_dir() else files).append(Path(entry.path))
    return sorted(files, key=lambda file: not holds_settings(file.name))[:_MOST_IN_A_FOLDER]
