"""Finding the shell text behind a command: a script, `bash -c`, a package script or a make recipe."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gate.engine import make
from gate.engine.experiments import Overlay
from gate.guards.context import GuardContext
from gate.guards.testing.own import is_check_name
from gate.syntax.exit_status import Fate, ShellCheck
from gate.syntax.shell import ShellCommand, parse_shell
from gate.system.decoding import to_text

_SHELL = re.compile(r"(?:.*/)?(?:ba|da|z|k)?sh")
_SHEBANG = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b(.*)")
_MARKED_MAKEFILE = ".gate-marked.mk"


class ShellSource(NamedTuple):
    """Shell text that the command runs."""

    text: str
    options: list[str]
    folder: str
    """Where it runs, from the top folder."""
    replaced: Callable[[str], tuple[str, Overlay]]
    """The command and the files that run another text in its place."""
    file: str | None = None
    """Given where its lines are the file's."""


def deciding_script(
    context: GuardContext, source: ShellSource, checks: list[ShellCheck]
) -> ShellSource | None:
    """The script that has the last word. Beside other checks, it may be the product, unless its name says no."""
    deciding = [each for each in checks if each.fate is Fate.DECIDES]
    if not deciding or deciding[-1].negated or deciding[-1].stages[0].keyword:
        return None
    call = deciding[-1].stages[0]
    folder = source.folder
    for earlier in parse_shell(source.text).commands:
        if earlier.start < call.start and earlier.words[0] == "cd":
            folder = posixpath.join(folder, earlier.words[-1])
    if not call.words or (len(deciding) > 1 and not any(map(is_check_name, call.words[:3]))):
        return None
    source = source._replace(folder=folder)
    if _SHELL.fullmatch(call.words[0]) and any(re.fullmatch(r"-[a-z]*c", word) for word in call.words):
        return _inline_script(source, call)
    if call.words[0] in ("npm", "pnpm", "yarn", "bun"):
        return _package_script(context, source, call)
    if call.words[0] == "make":
        return _make_recipe(context, source, call)
    return _script_file(context, source, call)


def _inline_script(source: ShellSource, call: ShellCommand) -> ShellSource | None:
    *shell, script = call.words
    if not shell[-1].endswith("c") or call.substitutions or call.redirects:
        return None

    def replaced(text: str) -> tuple[str, Overlay]:
        return _with_call(source, call, [*shell, text])

    return ShellSource(script, shell, source.folder, replaced)


def _script_file(context: GuardContext, source: ShellSource, call: ShellCommand) -> ShellSource | None:
    has_shell = bool(_SHELL.fullmatch(call.words[0]))
    words = call.words[1:] if has_shell else call.words[:1]
    name = next((word for word in words if word[:1] != "-" and word != "pipefail"), "")
    path = posixpath.normpath(posixpath.join(source.folder, name))
    text = _read(context, path) if has_shell or "/" in name else ""
    shebang = _SHEBANG.match(text)
    if not text or not (has_shell or shebang):
        return None
    options = shebang[1].split() if shebang and not has_shell else list(words[: words.index(name)])
    return ShellSource(text, options, source.folder, lambda new: _with_file(source, path, new), path)


def _package_script(context: GuardContext, source: ShellSource, call: ShellCommand) -> ShellSource | None:
    names = [word for word in call.words[1:] if word not in ("run", "-s", "--silent")]
    path = posixpath.normpath(posixpath.join(source.folder, "package.json"))
    with suppress(ValueError, LookupError, TypeError):
        [name], manifest = names, json.loads(_read(context, path))

        def replaced(text: str) -> tuple[str, Overlay]:
            return _with_file(
                source, path, json.dumps(manifest | {"scripts": manifest["scripts"] | {name: text}})
            )

        return ShellSource(str(manifest["scripts"][name]), [], source.folder, replaced)
    return None


def _make_recipe(context: GuardContext, source: ShellSource, call: ShellCommand) -> ShellSource | None:
    """Only that of a lone target with no prerequisites, under make's usual way of calling the shell."""
    paths = {name: posixpath.normpath(posixpath.join(source.folder, name)) for name in make.MAKEFILE_NAMES}
    name, makefile = next(
        ((name, text) for name, path in paths.items() if (text := _read(context, path))), ("", "")
    )
    goals, workdir = make.goals_of(" ".join(call.words)), context.session.workdir
    if (
        len(goals) != 1
        or not makefile
        or call.redirects
        or re.search(r"SHELLFLAGS|ONESHELL|SHELL.* -", makefile)
    ):
        return None
    target = (context.session.runner.make_targets(workdir, workdir.top / source.folder) or {}).get(goals[0])
    if not target or target.prerequisites or re.search(r"\$\$[({@]", "".join(target.recipe)):
        return None

    def replaced(text: str) -> tuple[str, Overlay]:
        # A later recipe overrides an earlier one, and still sees the makefile's variables.
        recipe = re.sub(r"\$(?![({@])", "$$", text).replace("\n", "\n\t")
        command, overlay = _with_call(source, call, [*call.words, "-f", name, "-f", _MARKED_MAKEFILE])
        path = posixpath.normpath(posixpath.join(source.folder, _MARKED_MAKEFILE))
        return command, {**overlay, path: f"{goals[0]}:\n\t{recipe}\n".encode()}

    return ShellSource("\n".join(_as_shell(target.recipe)), [], source.folder, replaced)


def _as_shell(recipe: list[str]) -> Iterator[str]:
    """Each line has a shell of its own, and ends the recipe if it fails, unless it starts with `-`."""
    for line in recipe:
        command = line.lstrip("@+- \t")
        if command and not command.startswith("#"):
            ending = "true" if "-" in line.removesuffix(command) else "exit"
            yield f"( {command.replace('$$', '$')} ) || {ending}"


def _with_call(source: ShellSource, call: ShellCommand, words: list[str]) -> tuple[str, Overlay]:
    new_call = " ".join([*call.assignments, shlex.join(words)])
    return source.replaced(source.text[: call.start] + new_call + source.text[call.end :])


def _with_file(source: ShellSource, path: str, text: str) -> tuple[str, Overlay]:
    command, overlay = source.replaced(source.text)
    return command, {**overlay, path: text.encode()}


def _read(context: GuardContext, path: str) -> str:
    is_inside = not path.startswith(("/", "../")) and path.isprintable()
    return to_text(context.git.read(context.head, path) or b"") if is_inside else ""
