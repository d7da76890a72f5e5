"""An old command or script, with the files that it names called what they are called now."""

import posixpath
import re
from collections.abc import Callable

from gate.guards.context import GuardContext


def moves(context: GuardContext, since: str, counts: Callable[[str, bool], bool]) -> dict[str, str]:
    """Where the files and folders went that are gone. `counts` gets a path, and whether it moved unchanged."""
    # Commit by commit, since a file may be newer than `since`. A small file that grew is still itself.
    options = ("-z", "-M30%", "--reverse", "--diff-filter=R", "--name-status", "--format=")
    fields = context.git.fields("log", *options, f"{since}..{context.head}")
    files: dict[str, str] = {}
    for score, old, new in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        if counts(old, score.strip() == "R100"):
            files = {first: new if last == old else last for first, last in files.items()} | {old: new}
    homes: dict[str, set[str]] = {}
    for old, new in files.items():
        homes.setdefault(old, set()).add(new)
        while posixpath.basename(old) == posixpath.basename(new) and "/" in old and "/" in new:
            old, new = posixpath.dirname(old), posixpath.dirname(new)
            homes.setdefault(old, set()).add(new)
    top = context.session.workdir.top
    return {old: min(new) for old, new in homes.items() if len(new) == 1 and not (top / old).exists()}


def followed(text: str, moved: dict[str, str], cwd: str) -> str:
    """`cwd` is where the text's paths start, from the repository's top folder."""
    names: dict[str, str] = {}
    for paths in moved.items():
        old, new = (posixpath.relpath(path, cwd or ".") for path in paths)
        # Any other name could be read as shell syntax.
        if re.fullmatch(r"[\w.][\w./@+-]*", new):
            names[old] = new
            if "unittest" in text and old.endswith(".py"):
                names[_module(old)] = _module(new)
    if not names:
        return text
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    # Neither part of a longer name nor a make target. A class may follow a module.
    pattern = rf"(?<![\w./-])(\./)?({any_name})(?![\w-]|\.(?![A-Z])|:(?!:))"
    return re.sub(pattern, lambda found: (found[1] or "") + names[found[2]], text)


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")
