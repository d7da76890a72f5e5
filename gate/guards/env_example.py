"""New code must not read a variable that an existing `.env.example` leaves out."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from gate.engine.results import Finding
from gate.guards.context import GuardContext
from gate.guards.unread import unread
from gate.project.config import Config
from gate.services.kinds.registry import KINDS
from gate.syntax.languages import is_test_path
from gate.system.decoding import to_text
from gate.system.digest import digest_of
from gate.system.errors import Problem

EXAMPLE = ".env.example"

_WHY = "Whoever sets the project up from the example gets a program that fails where yours worked."
# A line that is commented out documents an optional variable.
_LISTED = re.compile(
    r"^[ \t]*(?:#+[ \t]*)?(?:export[ \t]+)?(\w+)[ \t]*=|^(\w+)[ \t]*(?::|\r?$)", re.MULTILINE
)
# Set by the system, a toolchain, CI or the gate, and so by nobody's .env.
_AMBIENT = re.compile(
    r"PATH|HOME|USER|USERNAME|LOGNAME|SHELL|PWD|TERM|COLORTERM|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TEMP|TMP|HOSTNAME"
    r"|EDITOR|VISUAL|PAGER|COLUMNS|LINES|DISPLAY|(NO|FORCE)_COLOR|XDG_\w+|(LOCAL)?APPDATA|USERPROFILE"
    r"|(?i:(https?|no|all)_proxy)|VIRTUAL_ENV|PYTHON[A-Z]+|PYTEST_\w+|NODE_(ENV|PATH|OPTIONS)|npm_\w+"
    r"|JEST_WORKER_ID|VITEST\w*|JAVA_HOME|GO(PATH|ROOT|OS|ARCH)|CARGO(_\w+)?|OUT_DIR|RUST_(LOG|BACKTRACE)"
    r"|CI|CI_\w+|GITLAB_CI|RUNNER_(OS|TEMP)|GITHUB_(ACTIONS|SHA|REF\w*|\w+_REF|OUTPUT|ENV|WORKSPACE|RUN_\w+"
    r"|EVENT_\w+|STEP_SUMMARY)|GATE_(RUN|BASE|BACKEND|PROJECT|CHECKOUT|ORIGIN)|COMPOSE_PROJECT_NAME"
)
_VITE_BUILT_IN = re.compile(r"import\.meta\.env\.(MODE|DEV|PROD|SSR|BASE_URL)\b")
_EXPORTED = {name: tuple(kind.closed_address().standard) for name, kind in KINDS.items()} | {
    "app": ("APP_URL", "PORT")
}


def inspect(context: GuardContext) -> Iterator[Finding]:
    yield from _removed(context)
    code = context.change
    prefix = context.project.prefix
    sources = {prefix + path: text for path, text in code.after.items() if not is_test_path(path)}
    places = {example for path in (*sources, prefix + EXAMPLE) for example in _places(path)}
    examples = context.git.read_many(context.head, sorted(places))
    if not examples:
        return
    from gate.syntax.environment import env_reads

    yield from unread(code)
    settled = _exported(context.project.config)
    for path, text in code.before.items():
        settled |= set() if is_test_path(path) else {read.name for read in env_reads(path, text)}
    for path, text in sources.items():
        above = [example for example in _places(path) if example in examples]
        known = {name for example in above for name in _listed(examples[example])}
        known |= set(_VITE_BUILT_IN.findall(text))
        for name, line in env_reads(path, text) if above else ():
            if name not in known and name not in settled and not _AMBIENT.fullmatch(name):
                known.add(name)
                error = f"new code reads {name}, which {above[0]} does not list"
                fix = f"Add a line `{name}=` to {above[0]}, with a placeholder and never the real value."
                digest = digest_of(["env-example", path, name])
                yield Finding("block", Problem(error, _WHY, fix, path, line), digest=digest)


def _places(path: str) -> list[str]:
    """Where an example that concerns the file could be, nearest first."""
    return [str(folder / EXAMPLE) for folder in PurePosixPath(path).parents]


def _listed(example: bytes) -> set[str]:
    return {assigned or bare for assigned, bare in _LISTED.findall(to_text(example))}


def _exported(config: Config) -> set[str]:
    kinds = [service.kind for service in config.services] + ["app"] * (config.app is not None)
    names = {name for kind in kinds for name in _EXPORTED.get(kind, ())}
    return names | {name for service in config.services for name in service.env}


def _removed(context: GuardContext) -> Iterator[Finding]:
    for change in context.change.files:
        if change.status == "D" and PurePosixPath(change.path).name == EXAMPLE:
            fix = f"If that was not meant: git checkout {context.base[:12]} -- {change.path}"
            yield Finding(
                "warn", Problem("was removed, so it holds new code to nothing", _WHY, fix, change.path)
            )
